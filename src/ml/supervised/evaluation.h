/* The split into a training and a test part, and the measures of a model on each. */
#ifndef ML_SUPERVISED_EVALUATION_H
#define ML_SUPERVISED_EVALUATION_H

#include "ml/supervised/learner.h"

/* Rows in rising order. The training part is never empty. */
typedef struct {
    uint32_t *train, *test;
    size_t train_count, test_count;
} split;

/* With `dates`, the latest rows are tested; otherwise a seeded sample, of the same share of each class. */
[[nodiscard]] err_code evaluation_split(const outcomes *truth, const column *dates, double test_fraction,
                                        uint64_t seed, arena *a, split *out, err_info *err);

/* Adds the metric `part`, and gives a skill that is 1 for a perfect model and about 0 for a blind one. */
[[nodiscard]] err_code evaluation_report(ml_training *training, const char *part, const examples *known,
                                         const outcomes *predicted, double *skill, err_info *err);

/* Adds `diagnosis` and `advice`. The test skill is NaN where it is not known. */
void evaluation_diagnose(ml_draft *draft, double train_skill, double test_skill);

#endif
