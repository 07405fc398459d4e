/* A detector only scores rows of a matrix. The code behind this header does the rest for all of them:
 * encoding, rare categories, p-values, reasons and the rating against labels. */
#ifndef ML_ANOMALY_DETECTOR_H
#define ML_ANOMALY_DETECTOR_H

#include "ml/algorithm.h"

/* Scores are finite, and higher is stranger. */
typedef struct {
    /* Stores what `open` needs and scores the training rows, taking the team through its current stage.
     * Thresholds come from these scores, so a row must score as a new one like it would: without itself. */
    err_code (*fit)(ml_training *training, matrix x, float *scores, err_info *err);

    /* Sets the opening's `state` and `row_cost`. Rows will have `cols` columns. */
    err_code (*open)(ml_opening *opening, size_t cols, err_info *err);

    /* No row's score depends on the others. */
    err_code (*score)(const void *state, matrix x, team *t, arena *scratch, float *scores, err_info *err);

    /* Takes the rows of `x` out of what it stored. Null if that holds no rows. */
    err_code (*erase)(ml_erasing *erasing, matrix x, err_info *err);
} detector;

/* The first member of every detector's parameters, and the first rows of its specs. */
typedef struct {
    double alert_rate;
    const json_t *positive;
} detection_params;

#define DETECTION_PARAM_SPECS                                                                                \
    {PARAM_FIELD(detection_params, alert_rate),    .kind = PARAM_REAL, .min = 0, .max = 1, .fallback = 0.01, \
     .help = "The share of ordinary rows to flag."},                                                         \
        {PARAM_FIELD(detection_params, positive), .kind = PARAM_VALUE,                                       \
         .help = "The value of the target that marks a known anomaly. By default 1, true or yes."}

/* The members of an ml_algorithm that are alike for all detectors. */
#define DETECTION_BY(a_detector)                                                                   \
    .variant = (a_detector), .plan = detection_plan, .fit = detection_fit, .open = detection_open, \
    .predict = detection_predict, .erase = detection_erase, .predict_options = detection_options

[[nodiscard]] err_code detection_plan(ml_spec *spec, err_info *err);
[[nodiscard]] err_code detection_fit(ml_training *training, err_info *err);
[[nodiscard]] err_code detection_open(ml_opening *opening, err_info *err);
[[nodiscard]] err_code detection_predict(const void *state, const ml_question *question, table *answers,
                                         err_info *err);
[[nodiscard]] err_code detection_erase(ml_erasing *erasing, err_info *err);
extern const char *const detection_options[];

#endif
