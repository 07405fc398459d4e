#include "ml/supervised/blocks.h"

#include <math.h>

#include "ml/kernels/vec.h"

enum { TOGETHER = 4 };

typedef int64_t dmask __attribute__((vector_size(VEC_BYTES)));

static bool scale(const double *values, size_t rows, double factor, double offset, double bound, double *out)
{
    dmask within = ~(dmask){};
    size_t row = 0;
    for (; row + DOUBLE_LANES <= rows; row += DOUBLE_LANES) {
        __builtin_prefetch(values + row + BLOCK_ROWS); /* Too many columns for the processor to follow. */
        dvec scaled = dvec_load(values + row) * factor - offset;
        within &= (dmask)(scaled * scaled <= bound * bound);
        dvec_store(out + row, scaled);
    }
    bool is_sound = true;
    for (size_t lane = 0; lane < DOUBLE_LANES; lane++)
        is_sound &= within[lane] != 0;
    for (; row < rows; row++) {
        out[row] = values[row] * factor - offset;
        is_sound &= fabs(out[row]) <= bound;
    }
    return is_sound;
}

VEC_INLINE double sum_lanes(dvec v)
{
    double sum = 0;
    UNROLLED
    for (size_t lane = 0; lane < DOUBLE_LANES; lane += 2)
        sum += v[lane] + v[lane + 1];
    return sum;
}

/* `count` is a constant. */
VEC_INLINE void cross_few(const double *one, const double *blocks, size_t count, size_t rows, double *sums)
{
    dvec products[TOGETHER] = {};
    for (size_t row = 0; row < rows; row += DOUBLE_LANES) {
        dvec left = dvec_load(one + row);
        UNROLLED
        for (size_t i = 0; i < count; i++)
            products[i] += left * dvec_load(blocks + i * BLOCK_ROWS + row);
    }
    UNROLLED
    for (size_t i = 0; i < count; i++)
        sums[i] += sum_lanes(products[i]);
}

static void cross(const double *one, const double *blocks, size_t count, size_t rows, double *sums)
{
    size_t i = 0;
    for (; i + TOGETHER <= count; i += TOGETHER)
        cross_few(one, blocks + i * BLOCK_ROWS, TOGETHER, rows, sums + i);
    for (; i < count; i++)
        cross_few(one, blocks + i * BLOCK_ROWS, 1, rows, sums + i);
}

static void combine(const double *weights, const double *blocks, size_t count, size_t rows, double *out)
{
    for (size_t row = 0; row < rows; row += DOUBLE_LANES) {
        dvec sum = {};
        for (size_t i = 0; i < count; i++)
            sum += weights[i] * dvec_load(blocks + i * BLOCK_ROWS + row);
        dvec_store(out + row, sum);
    }
}

const block_kernels ISA_NAME(block_kernels) = {scale, cross, combine};
