/* A learner only fits and predicts. The code behind this header does the rest for all of them: the target,
 * the encoder, the split, the metrics and the reply. It fits twice: on the training part, and then on all
 * rows. */
#ifndef ML_SUPERVISED_LEARNER_H
#define ML_SUPERVISED_LEARNER_H

#include "ml/features/encoder.h"

enum { MOST_CLASSES = 100 };

/* What is known of some rows, or predicted for them. */
typedef struct {
    size_t rows;
    size_t class_count; /* 0 in a regression, which has `values` alone. */
    double *values;
    uint32_t *classes;
    float *probabilities; /* Predicted ones: all rows' for class 0, then for class 1 and so on. */
} outcomes;

typedef struct {
    const table *rows;
    outcomes truth;
    const encoder *encoder;    /* Fitted on these rows. */
    const column *class_names; /* A row for each class. */
    size_t positive;           /* A class, or NOT_FOUND. */
    bool is_trial;             /* The model is only for testing, and its draft is thrown away. */
} examples;

typedef enum { TASK_AUTO, TASK_CLASSIFICATION, TASK_REGRESSION } task_kind;

typedef struct {
    task_kind task; /* With TASK_AUTO, the job's `task` or else the target decides. */
    err_code (*fit)(ml_training *training, const examples *known, err_info *err);

    /* Sets the opening's `state` and `row_cost`. The encoder lasts as long as the state. */
    err_code (*open)(ml_opening *opening, const encoder *e, size_t class_count, err_info *err);

    /* Fills in `out`, and gives the rows as the encoder bound them. */
    err_code (*predict)(const void *state, const table *rows, team *t, arena *a, outcomes *out,
                        encoded_rows *bound, err_info *err);

    /* For a learner that keeps rows; otherwise null. */
    err_code (*erase)(ml_erasing *erasing, err_info *err);
} learner;

/* The first member of every learner's parameters. */
typedef struct {
    double test_fraction;
    const json_t *positive;
    size_t task; /* A task_kind. */
} learning_params;

#define TEST_FRACTION_SPEC                                                                             \
    {PARAM_FIELD(learning_params, test_fraction), .kind = PARAM_REAL, .max = 0.9, .fallback = 1.0 / 3, \
     .help = "The share of the rows that is held back for testing; 0 for none."}

#define POSITIVE_SPEC                                             \
    {PARAM_FIELD(learning_params, positive), .kind = PARAM_VALUE, \
     .help = "The class that precision and recall are about. Of " \
             "two, by default 1, true or yes, or else the rarer."}

/* The members of an ml_algorithm that are alike for all learners. */
#define LEARNING_BY(a_learner)                                                                 \
    .variant = (a_learner), .plan = learning_plan, .fit = learning_fit, .open = learning_open, \
    .predict = learning_predict, .erase = learning_erase

[[nodiscard]] err_code learning_plan(ml_spec *spec, err_info *err);
[[nodiscard]] err_code learning_fit(ml_training *training, err_info *err);
[[nodiscard]] err_code learning_open(ml_opening *opening, err_info *err);
[[nodiscard]] err_code learning_predict(const void *state, const ml_question *question, table *answers,
                                        err_info *err);
[[nodiscard]] err_code learning_erase(ml_erasing *erasing, err_info *err);

#endif
