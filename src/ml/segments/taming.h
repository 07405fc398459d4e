/* Tames the long tails of customers' numbers before they are scaled. Otherwise the few who spend a hundred
 * times the usual would get segments of their own, and everyone else would share one. */
#ifndef ML_SEGMENTS_TAMING_H
#define ML_SEGMENTS_TAMING_H

#include "ml/algorithm.h"
#include "ml/features/profile.h"

/* For each feature. A value is held between `lows` and `highs` and then, if its knee is not 0, becomes
 * asinh(value / knee): a logarithm that is also defined at zero and below. */
typedef struct {
    const column *names, *knees, *lows, *highs;
} taming;

/* Stores the taming in the draft. With any scale but auto it changes nothing. `tamed` are the features as
 * the encoder should see them. */
[[nodiscard]] err_code taming_fit(ml_training *training, feature_list features, table **tamed_rows,
                                  feature_list *tamed, err_info *err);

[[nodiscard]] err_code taming_open(const ml_artifact *artifact, taming *out, err_info *err);

/* The features of `rows`, tamed. */
[[nodiscard]] err_code taming_apply(const taming *rules, const table *rows, team *t, arena *a, table **out,
                                    err_info *err);

#endif
