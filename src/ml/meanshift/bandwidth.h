#ifndef ML_MEANSHIFT_BANDWIDTH_H
#define ML_MEANSHIFT_BANDWIDTH_H

#include "ml/meanshift/modes.h"

/* A bandwidth above 0 that suits the points. */
[[nodiscard]] err_code bandwidth_choose(const terrain *land, team *t, arena *a, double *out, err_info *err);

#endif
