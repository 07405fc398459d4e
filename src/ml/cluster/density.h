/* What the algorithms share that find the number of clusters by themselves, and may leave rows as noise. */
#ifndef ML_CLUSTER_DENSITY_H
#define ML_CLUSTER_DENSITY_H

#include "ml/cluster/clustering.h"

/* Renumbers `labels`, which are CLUSTER_NOISE or any numbers below `bound`, as 0, 1... from the largest
 * cluster down. Equal sizes go by each cluster's least row of `x`, so the order of the rows does not matter.
 * `renumbered` maps the old numbers, to CLUSTER_NOISE for one with no rows. */
[[nodiscard]] err_code density_number_clusters(matrix x, int32_t *labels, size_t bound, arena *a,
                                               size_t *count, const int32_t **renumbered, err_info *err);

/* As clustering_report, with a warning when nearly all is noise or one cluster. `knob` is the parameter that
 * makes clusters larger as it grows. */
[[nodiscard]] err_code density_report(ml_training *training, const clustering_input *input,
                                      clustering_result result, const char *knob, err_info *err);

/* For `open`: the encoder, whose inputs it adds, and the number of clusters, which may be 0. */
[[nodiscard]] err_code density_open(ml_opening *opening, encoder *e, size_t *cluster_count, err_info *err);

#endif
