/* What an HDBSCAN model keeps, and how it places new rows. */
#ifndef ML_HDBSCAN_MODEL_H
#define ML_HDBSCAN_MODEL_H

#include "ml/algorithm.h"
#include "ml/hdbscan/hierarchy.h"

enum { HDBSCAN_MOST_SAMPLES = 1000 };

/* The distinct training rows. Every number below `clusters.bound` has points. */
typedef struct {
    matrix points;
    const uint32_t *tree_order; /* They are stored in it, so that opening sorts nothing. */
    const uint32_t *counts;
    const float *core_distances;
    flat_clusters clusters;
} hdbscan_fitted;

[[nodiscard]] err_code hdbscan_store(const hdbscan_fitted *fitted, arena *scratch, ml_draft *draft,
                                     err_info *err);

/* Adds the predict fields. `probabilities` is shared, not copied. */
[[nodiscard]] err_code hdbscan_add_fields(const int32_t *labels, float *probabilities, team *t, table *fields,
                                          err_info *err);

[[nodiscard]] err_code hdbscan_open(ml_opening *opening, err_info *err);
[[nodiscard]] err_code hdbscan_predict(const void *state, const ml_question *question, table *answers,
                                       err_info *err);

[[nodiscard]] err_code hdbscan_erase(ml_erasing *erasing, err_info *err);

#endif
