/* A sample of a model's rows on a plane, for a scatter plot. It is worked out by the fit, which has the
 * features. */
#ifndef ML_PROJECTION_H
#define ML_PROJECTION_H

#include "ml/algorithm.h"

#define PROJECTION_TABLE "_projection"

/* Places rows of `x` along its two principal components. Its row i has the id at `id_rows[i]`, or with null
 * at i. */
[[nodiscard]] err_code projection_add(ml_training *training, matrix x, const column *ids,
                                      const uint32_t *id_rows, err_info *err);

/* Places rows at the values that are given for each. */
[[nodiscard]] err_code projection_add_pairs(ml_training *training, const double *across, const double *up,
                                            const column *ids, err_info *err);

#endif
