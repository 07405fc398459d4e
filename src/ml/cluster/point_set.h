/* Points laid out for measuring the distance from a few points to all of them. */
#ifndef ML_CLUSTER_POINT_SET_H
#define ML_CLUSTER_POINT_SET_H

#include "base/team.h"
#include "ml/kernels/isa.h"
#include "ml/matrix.h"

/* Measuring from several points at once loads each block once for all of them. */
enum { POINT_BLOCK = 32, POINT_QUERIES = 4 };

typedef struct {
    float *blocks; /* Each holds POINT_BLOCK points, a coordinate at a time. */
    size_t block_count, cols;
    float *distances; /* Room for each worker's answer. */
} point_set;

/* Copies the given rows of `x`, or its first `count` if `rows` is null. */
[[nodiscard]] err_code point_set_init(point_set *set, matrix x, const uint32_t *rows, size_t count,
                                      const team *t, arena *a, err_info *err);

/* For each row of `from` in the slice, of POINT_QUERIES at most, a row of the Euclidean distances to the
 * points. They are valid until that worker's next call. */
matrix point_set_distances(const point_set *set, matrix from, slice s);

typedef struct {
    void (*measure)(const point_set *set, const float *const from[POINT_QUERIES], matrix out);
} point_set_kernels;

ISA_DECLARE(point_set_kernels, point_set_kernels);

#endif
