/* Scores in order, for telling how rare a score is. */
#ifndef ML_ANOMALY_RANKING_H
#define ML_ANOMALY_RANKING_H

#include "ml/artifact.h"

typedef struct {
    const float *scores; /* Rising. */
    size_t count;        /* At least 1. */
} ranking;

/* Stores the scores in `order`, less those that are `left_out` (which may be null), as a private table. */
[[nodiscard]] err_code ranking_store(ml_draft *draft, const char *name, const float *scores,
                                     const uint32_t *order, const bool *left_out, size_t rows, ranking *out,
                                     err_info *err);

[[nodiscard]] err_code ranking_open(const ml_artifact *artifact, const char *name, ranking *out,
                                    err_info *err);

/* How many of the scores are at least `score`. */
size_t ranking_count_from(ranking r, float score);

/* The chance that a new row like the ranked ones is among the `higher` + 1 highest (a conformal p-value). */
static inline double ranking_p_value(ranking r, size_t higher)
{
    return (1 + (double)higher) / (1 + (double)r.count);
}

#endif
