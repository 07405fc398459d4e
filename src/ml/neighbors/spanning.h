/* The exact minimum spanning tree under mutual reachability, by which two points are as far apart as the
 * greatest of their distance and their two core distances. It is the same at any thread count. */
#ifndef ML_NEIGHBORS_SPANNING_H
#define ML_NEIGHBORS_SPANNING_H

#include "ml/neighbors/neighbors.h"

typedef struct {
    const float *core_distances; /* For each point. */
    uint32_t *from, *to;
    float *weights; /* points - 1 edges, lightest first; not squared. */
    size_t edge_count;
} spanning_tree;

/* The index holds distinct points, and counts[i] rows lie on point i (null for 1 each). A core distance is
 * the distance within which `min_samples` rows lie, counting the point's own, so it may be 0; with too few
 * rows, it is that of the farthest. Reports its progress through team_advance. */
[[nodiscard]] err_code spanning_tree_find(const neighbor_index *index, const uint32_t *counts,
                                          size_t min_samples, team *t, arena *a, spanning_tree *out,
                                          err_info *err);

#endif
