/* HDBSCAN's condensed tree, and the flat clusters that excess of mass picks from it.
 * A level is a mutual reachability distance, and its inverse is the density. */
#ifndef ML_HDBSCAN_HIERARCHY_H
#define ML_HDBSCAN_HIERARCHY_H

#include "ml/cluster/partition.h"
#include "ml/neighbors/spanning.h"

/* The levels between which a cluster stands by itself. */
typedef struct {
    float formed; /* Above zero, even for a pile of equal rows. */
    float merged;
} cluster_life;

typedef struct {
    int32_t *labels;      /* For each point, a number below `bound`, or CLUSTER_NOISE. */
    float *probabilities; /* For each point; 0 for noise. */
    cluster_life *lives;  /* For each number. Not every number has points. */
    size_t bound;
} flat_clusters;

/* How firmly a row that joins at `level` belongs. */
static inline float cluster_membership(cluster_life life, float level)
{
    return level <= life.formed ? 1 : life.formed / level;
}

/* Each point stands for `counts` rows. Edges of equal weight merge at once, so every minimum spanning tree of
 * the points gives the same clusters. The whole is never a cluster. */
[[nodiscard]] err_code hierarchy_find_clusters(const spanning_tree *tree, const uint32_t *counts,
                                               size_t min_cluster_size, arena *a, flat_clusters *out,
                                               err_info *err);

#endif
