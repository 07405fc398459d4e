/* What every clustering algorithm does before and after it divides the rows. */
#ifndef ML_CLUSTER_CLUSTERING_H
#define ML_CLUSTER_CLUSTERING_H

#include "ml/cluster/partition.h"
#include "ml/features/encoder.h"
#include "ml/roles.h"

/* The tables `rows` and `clusters`. */
extern const ml_grouping cluster_grouping;

/* The algorithm's own stages take the progress between these. */
constexpr double CLUSTERING_PREPARED = 0.15;
constexpr double CLUSTERING_DIVIDED = 0.85;

typedef struct {
    column_roles roles;
    matrix x;
    float *residues;
} clustering_input;

/* Assigns the columns' roles, fits the encoder at the job's scale and encodes the rows. */
[[nodiscard]] err_code clustering_prepare(ml_training *training, encoder_options options,
                                          clustering_input *out, err_info *err);

/* Adds the predict field `cluster`. */
[[nodiscard]] err_code clustering_add_labels(const int32_t *labels, team *t, table *fields, err_info *err);

typedef struct {
    const int32_t *labels; /* A cluster below `count`, or CLUSTER_NOISE. */
    size_t count;          /* No cluster is empty. */
    const table *fields;   /* The rows' predict fields, in the draft's arena. */
} clustering_result;

/* Adds the tables `rows` and `clusters`, and the metrics. */
[[nodiscard]] err_code clustering_report(ml_training *training, const clustering_input *input,
                                         clustering_result result, err_info *err);

/* Its parts, for an algorithm that lays out its rows in another way. */

/* Adds the table of the algorithm's groups. Their names are left for the caller to push. */
[[nodiscard]] err_code clustering_add_groups(ml_training *training, feature_list features, const partition *p,
                                             table **out, err_info *err);

/* `target` may be null. */
[[nodiscard]] err_code clustering_add_metrics(ml_training *training, matrix x, const partition *p,
                                              const column *target, err_info *err);

#endif
