/* Says why a row is strange, in the same way for every detector: by how it differs from the ordinary rows
 * that are most like it. A feature's share is its part of the squared distance to their median, and a rare
 * category gets a part of its own. */
#ifndef ML_ANOMALY_REASONS_H
#define ML_ANOMALY_REASONS_H

#include "ml/anomaly/rarity.h"
#include "ml/neighbors/neighbors.h"

/* A sample of ordinary rows. */
typedef struct {
    matrix rows;
    const neighbor_index *index;
} exemplars;

/* Stores a sample of the `count` rows that `ordinary` lists. */
[[nodiscard]] err_code exemplars_store(ml_training *training, matrix x, const uint32_t *ordinary,
                                       size_t count, err_info *err);

[[nodiscard]] err_code exemplars_open(const ml_artifact *artifact, size_t cols, team *t, arena *a,
                                      exemplars *out, err_info *err);

typedef struct {
    const encoder *encoder;
    const rarity *rarity;
    exemplars exemplars;
    const encoded_rows *rows;
    const float *plain_scores;
    const int8_t *wanted; /* Whether to explain each row; null for all. */
} explanation;

/* Adds the optional list `reasons`, of `feature`, `value`, `typical` and `share`. */
[[nodiscard]] err_code reasons_add(const explanation *subject, team *t, arena *scratch, table *answers,
                                   err_info *err);

[[nodiscard]] err_code exemplars_erase(ml_erasing *erasing, matrix x, err_info *err);

#endif
