/* Arithmetic on blocks of doubles, each of which holds one variable for a run of rows. */
#ifndef ML_SUPERVISED_BLOCKS_H
#define ML_SUPERVISED_BLOCKS_H

#include "base/span.h"
#include "ml/kernels/isa.h"

/* Blocks lie BLOCK_ROWS apart. `cross` and `combine` work on `rows` rounded up to a multiple
 * of BLOCK_STEP. */
enum { BLOCK_ROWS = 128, BLOCK_STEP = 8 };

typedef struct {
    /* out = values * factor - offset. Gives false if any result is NaN or beyond `bound`. */
    bool (*scale)(const double *values, size_t rows, double factor, double offset, double bound, double *out);

    /* Adds the dot product of `one` with each of `count` blocks to `sums`. */
    void (*cross)(const double *one, const double *blocks, size_t count, size_t rows, double *sums);

    /* out = the sum of the blocks, each times its weight. */
    void (*combine)(const double *weights, const double *blocks, size_t count, size_t rows, double *out);
} block_kernels;

ISA_DECLARE(block_kernels, block_kernels);

#endif
