/* Collapses equal rows into one with a count, so that duplicates cost no time and give no zero distances. */
#ifndef ML_NEIGHBORS_DISTINCT_H
#define ML_NEIGHBORS_DISTINCT_H

#include "base/team.h"
#include "ml/matrix.h"

typedef struct {
    matrix points;    /* In the order of first appearance. It is `x` itself if no row repeats. */
    uint32_t *counts; /* For each point. */
    uint32_t *of_row; /* For each row, its point. */
} distinct_rows;

[[nodiscard]] err_code distinct_find(matrix x, team *t, arena *a, distinct_rows *out, err_info *err);

#endif
