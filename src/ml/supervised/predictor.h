/* An opened model of any learner. */
#ifndef ML_SUPERVISED_PREDICTOR_H
#define ML_SUPERVISED_PREDICTOR_H

#include "ml/supervised/learner.h"

/* Its column `class` has the classes as the target spelled them, and no rows in a regression. */
#define CLASSES_TABLE "_classes"

typedef struct {
    const learner *learner;
    const void *state;
    encoder encoder;
    const column *classes;
} predictor;

[[nodiscard]] err_code predictor_run(const predictor *p, const table *rows, team *t, arena *a, outcomes *out,
                                     encoded_rows *bound, err_info *err);

/* Adds `prediction` and, for classes, `probabilities`. A failure is left in the table's arena. */
void predictor_add_fields(const predictor *p, const outcomes *predicted, table *fields);

#endif
