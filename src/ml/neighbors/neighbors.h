/* Exact nearest neighbours by Euclidean distance: the one engine behind every algorithm that needs them.
 * Of equally near points the lowest row comes first, so no answer depends on the batch or the threads. */
#ifndef ML_NEIGHBORS_NEIGHBORS_H
#define ML_NEIGHBORS_NEIGHBORS_H

#include "ml/neighbors/tree.h"

typedef struct neighbor_index neighbor_index;

/* Copies the points, of which there is at least one. Threads may share the index. */
[[nodiscard]] err_code neighbors_build(matrix points, team *t, arena *a, const neighbor_index **out,
                                       err_info *err);

/* The same, in linear time, for points that are in the order of an earlier index's tree. */
[[nodiscard]] err_code neighbors_restore(matrix points, team *t, arena *a, const neighbor_index **out,
                                         err_info *err);

/* For algorithms that also walk the tree themselves. */
const kd_tree *neighbors_tree(const neighbor_index *index);

/* `k` entries for each query in turn, nearest first. */
typedef struct {
    size_t k;
    uint32_t *rows;
    float *distances; /* Not squared. */
} neighbor_lists;

/* `k` is lowered to the number of points. Both report their progress through team_advance. */
[[nodiscard]] err_code neighbors_search(const neighbor_index *index, matrix queries, size_t k, team *t,
                                        arena *a, neighbor_lists *out, err_info *err);

/* The same for the points themselves, each without itself. `k` is lowered to the number of others. */
[[nodiscard]] err_code neighbors_of_points(const neighbor_index *index, size_t k, team *t, arena *a,
                                           neighbor_lists *out, err_info *err);

/* A copy of one of the points, as a matrix of one row. */
matrix neighbors_point(const neighbor_index *index, size_t row, arena *a);

/* Roughly the nanoseconds that a search for one query takes. */
double neighbors_query_cost(const neighbor_index *index, size_t k);

#endif
