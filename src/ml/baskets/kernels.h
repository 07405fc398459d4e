/* The inner loop of mining, compiled for each instruction set. */
#ifndef ML_BASKETS_KERNELS_H
#define ML_BASKETS_KERNELS_H

#include "base/span.h"
#include "ml/kernels/isa.h"

typedef struct {
    /* Writes the bits that `a` and `b` share, and counts them. */
    uint32_t (*intersect)(const uint64_t *a, const uint64_t *b, size_t words, uint64_t *shared);
} bitset_kernels;

ISA_DECLARE(bitset_kernels, bitset_kernels);

#endif
