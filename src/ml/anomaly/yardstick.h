/* How the default detector measures distance: a linear map, after which it is plain Euclidean. Each column
 * counts in units of its ordinary spread, and directions in which ordinary rows hardly vary count for more,
 * so that a broken correlation is a long way. The anomalies among the training rows shape neither. */
#ifndef ML_ANOMALY_YARDSTICK_H
#define ML_ANOMALY_YARDSTICK_H

#include "base/team.h"
#include "ml/matrix.h"

/* Columns are mixed within bands of this many, which keeps the cost linear in the width of the rows. */
enum { YARDSTICK_BAND = 64 };

typedef struct {
    matrix origin;  /* One row. */
    matrix weights; /* Row c holds what column c adds to each of the YARDSTICK_BAND columns of its band. */
} yardstick;

MUST_CHECK err_code yardstick_fit(matrix x, uint64_t seed, team *t, arena *a, yardstick *out, err_info *err);

#endif
