/* Models that give a row the cluster of its nearest centre, and the distance to it. */
#ifndef ML_CLUSTER_NEAREST_H
#define ML_CLUSTER_NEAREST_H

#include "ml/algorithm.h"

/* A centre for each cluster, in their order. */
void nearest_store(ml_draft *draft, matrix centers);

/* Adds `cluster` and `distance`. It takes over the Euclidean `distances`. */
[[nodiscard]] err_code nearest_add_fields(const uint32_t *labels, float *distances, bool cosine, team *t,
                                          table *fields, err_info *err);

[[nodiscard]] err_code nearest_open(ml_opening *opening, err_info *err);
[[nodiscard]] err_code nearest_predict(const void *state, const ml_question *question, table *answers,
                                       err_info *err);

#endif
