/* Makes a rare category suspicious. Distances cannot: all levels are equally far apart, and a forest never
 * splits on a level that its samples lack.
 *
 * A level's factor is the share of rows whose level is as rare, against RARE_SHARE, and at most 1. If a score
 * is among the highest q, the row gets the score that is among the highest q x factor. So a level that was
 * never seen tops the list, unless new levels are everyday events. */
#ifndef ML_ANOMALY_RARITY_H
#define ML_ANOMALY_RARITY_H

#include "ml/anomaly/ranking.h"
#include "ml/features/encoder.h"

typedef struct {
    const column *counts; /* A list for each feature: the rows that have each level, commonest first. */
    double **factors;     /* For each feature, null or one for each level and then one for an unseen level. */
    size_t feature_count;
    ranking plain_scores; /* The detector's own. No scores if there are no categories. */
} rarity;

/* Stores the levels' counts and the detector's scores. `out` is for the training rows, none of which counts
 * toward its own level. */
[[nodiscard]] err_code rarity_fit(ml_training *training, feature_list features, const float *scores,
                                  rarity *out, err_info *err);

[[nodiscard]] err_code rarity_open(const ml_artifact *artifact, const encoder *e, arena *a, rarity *out,
                                   err_info *err);

/* 1 for a number, a common level or a missing one. */
double rarity_factor(const rarity *r, const encoded_rows *rows, size_t feature, size_t row);

/* Gives the final scores: `plain` itself if there are no categories. */
[[nodiscard]] err_code rarity_apply(const rarity *r, const encoded_rows *rows, float *plain, team *t,
                                    arena *a, float **out, err_info *err);

#endif
