/* Exact DBSCAN on a k-d tree, with no lists of neighbours.
 * A point is core if `min_samples` points, itself included, are at most `eps` away. Core points within `eps`
 * of each other share a cluster. Any other point takes that of the nearest core point within `eps`, and of
 * equally near ones the least by its values.
 * Distances are worked out on floats, and again in double precision when rounding could have put one on the
 * wrong side of `eps`. */
#ifndef ML_DBSCAN_DBSCAN_H
#define ML_DBSCAN_DBSCAN_H

#include "ml/cluster/partition.h"
#include "ml/neighbors/tree.h"

typedef struct {
    double eps;
    size_t min_samples;
} dbscan_options;

/* All that it takes to assign a point. */
typedef struct {
    kd_tree tree;
    const float *residues; /* Of the tree's rows, or null. */
    double eps;
    uint64_t *cores; /* For each leaf, a bit for each place that is core. */
    int32_t *labels; /* For each place; CLUSTER_NOISE unless it is core. */
} dbscan_model;

typedef struct {
    dbscan_model model;
    int32_t *labels; /* For each row. Clusters are numbered from the largest down. */
    size_t count;
} dbscan_result;

/* `tree` is that of the points, and the model shares it. */
[[nodiscard]] err_code dbscan_fit(fine_matrix points, const kd_tree *tree, dbscan_options options, team *t,
                                  arena *a, dbscan_result *out, err_info *err);

/* Sets a label for each query. */
[[nodiscard]] err_code dbscan_assign(const dbscan_model *model, fine_matrix queries, team *t, arena *a,
                                     int32_t *labels, err_info *err);

/* Replaces an `eps` of NaN and a `min_samples` of 0 with values that suit the data. */
[[nodiscard]] err_code dbscan_choose(matrix x, team *t, arena *a, dbscan_options *options, err_info *err);

#endif
