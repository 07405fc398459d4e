/* What a job is to predict. */
#ifndef ML_SUPERVISED_TARGET_H
#define ML_SUPERVISED_TARGET_H

#include "ml/supervised/learner.h"

/* Sets the examples' `truth`, `class_names` and `positive` from a column with no gaps, and settles
 * the task. */
[[nodiscard]] err_code target_read(ml_training *training, const column *target, examples *out, err_info *err);

/* The truth of some of the rows. A failure is left in the arena. */
outcomes target_take(const outcomes *truth, const uint32_t *rows, size_t count, arena *a);

#endif
