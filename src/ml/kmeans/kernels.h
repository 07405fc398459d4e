/* The inner loops of k-means. Every distance here is squared. Both ways of measuring one add the same terms
 * in the same order, so they agree to the bit. */
#ifndef ML_KMEANS_KERNELS_H
#define ML_KMEANS_KERNELS_H

#include "ml/kernels/isa.h"
#include "ml/matrix.h"

/* The most points that any instruction set measures side by side. */
enum { TILE_POINTS = 64 };

/* The label of a row that is in no cluster yet. */
constexpr uint32_t NO_CLUSTER = UINT32_MAX;

/* Some rows of a matrix: those in `picks` or, if that is null, the first `count`. */
typedef struct {
    matrix from;
    const uint32_t *picks;
    size_t count;
} selection;

/* Points stored by column. The stride is a multiple of TILE_POINTS. */
typedef struct {
    float *values;
    size_t count, cols, stride;
} point_columns;

/* What each cluster's rows add up to. */
typedef struct {
    double *sums;  /* Weighted; `stride` for each cluster. */
    size_t stride; /* The columns, rounded up to MATRIX_PADDING. */
    double *weights;
    size_t *sizes;
    uint32_t *labels; /* For each row, the cluster in which it is counted. */
} cluster_totals;

typedef struct {
    /* For the i-th selected row, the first of its nearest centres and the distance, at most FLT_MAX.
     * `tile` has room for tile_floats. */
    void (*find_nearest)(selection rows, selection centers, float *tile, uint32_t *labels, float *distances);

    /* The distances from `point` to the TILE_POINTS of `others` that start at `first`. */
    void (*measure_tile)(const float *point, const point_columns *others, size_t first, float *distances);

    /* Moves each row whose label has changed to its new cluster's totals. null weights are all 1. */
    void (*recount)(matrix x, const float *weights, const uint32_t *labels, const cluster_totals *totals);

    /* The weighted sum of the values, each cut down to `cap`. */
    double (*sum)(const float *values, const float *weights, size_t count, float cap);

    /* Replaces each value with its square root. */
    void (*take_roots)(float *values, size_t count);
} kmeans_kernels;

ISA_DECLARE(kmeans_kernels, kmeans_kernels);

static inline size_t tile_floats(size_t cols)
{
    return size_groups(cols, MATRIX_PADDING) * MATRIX_PADDING * TILE_POINTS;
}

static inline selection select_range(matrix m, size_t begin, size_t end)
{
    return (selection){{matrix_row(m, begin), end - begin, m.cols}, nullptr, end - begin};
}

/* A copy of `points`. The values are null when out of memory. */
point_columns point_columns_new(arena *a, matrix points);

#endif
