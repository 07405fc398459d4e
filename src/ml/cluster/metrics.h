/* How good a clustering is. Distances are Euclidean, noise is left out, and what is undefined is NaN. */
#ifndef ML_CLUSTER_METRICS_H
#define ML_CLUSTER_METRICS_H

#include "ml/cluster/partition.h"
#include "ml/matrix.h"

/* Measures that compare every cluster with every other are left undefined for more than this. */
enum { MOST_COMPARED_CLUSTERS = 10000 };

/* All are measured from the clusters' means, whatever centres the algorithm has. */
typedef struct {
    double inertia, between_ratio, calinski_harabasz, davies_bouldin;
} cluster_spread;

[[nodiscard]] err_code cluster_measure_spread(matrix x, const partition *p, team *t, arena *scratch,
                                              cluster_spread *out, err_info *err);

/* The mean silhouette: exact for up to SILHOUETTE_ROWS rows, and otherwise estimated from a sample. */
enum { SILHOUETTE_ROWS = 1000 };
[[nodiscard]] err_code cluster_silhouette(matrix x, const partition *p, uint64_t seed, team *t,
                                          arena *scratch, double *out, err_info *err);

/* The adjusted Rand index against the rows that have a class. Here the noise counts as one more cluster. */
[[nodiscard]] err_code cluster_adjusted_rand(const partition *p, const levels *classes, arena *scratch,
                                             double *out, err_info *err);

#endif
