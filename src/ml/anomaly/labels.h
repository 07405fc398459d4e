/* Known anomalies: they rate a detector and are kept out of its thresholds, but never shape a score. */
#ifndef ML_ANOMALY_LABELS_H
#define ML_ANOMALY_LABELS_H

#include "ml/algorithm.h"

/* Marks the rows whose target is `positive`; with null, those with 1, true or yes. */
[[nodiscard]] err_code labels_mark(ml_training *training, const column *target, const json_t *positive,
                                   bool **out, err_info *err);

typedef struct {
    size_t rows;
    const bool *is_positive;
    const float *scores;
    const uint32_t *order; /* By rising score. */
    const double *p_values;
} labelled_scores;

/* Adds `roc_auc`, `average_precision` and the table `thresholds`, which has a row for `alert_rate` too. */
void labels_report(const labelled_scores *rated, double alert_rate, ml_draft *draft);

#endif
