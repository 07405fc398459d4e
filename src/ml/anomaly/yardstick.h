/* How the default detector measures distance: it maps the rows, and is then Euclidean. Each column counts in
 * units of its ordinary spread, and a long tail is shortened, so that one column cannot take all the alerts.
 * Directions in which ordinary rows hardly vary count for more, so that a broken correlation is a
 * long way. */
#ifndef ML_ANOMALY_YARDSTICK_H
#define ML_ANOMALY_YARDSTICK_H

#include <math.h>

#include "base/team.h"
#include "ml/matrix.h"

/* Columns are mixed within bands of this many, which keeps the cost linear in the width of the rows. */
enum { YARDSTICK_BAND = 64 };

/* Beyond its knee, a deviation from the median counts at the tail's slope. */
enum { AXIS_MEDIAN, AXIS_KNEE, AXIS_TAIL_SLOPE, AXIS_VALUES };

typedef struct {
    matrix axes;    /* Row c holds the AXIS_VALUES of column c. */
    matrix weights; /* Row c holds what its deviation adds to each column of its band. */
} yardstick;

static inline double yardstick_deviation(const yardstick *y, size_t col, float value)
{
    const float *axis = matrix_row(y->axes, col);
    double deviation = (double)value - axis[AXIS_MEDIAN], tail = fabs(deviation) - axis[AXIS_KNEE];
    return tail > 0 ? copysign(axis[AXIS_KNEE] + tail * axis[AXIS_TAIL_SLOPE], deviation) : deviation;
}

[[nodiscard]] err_code yardstick_fit(matrix x, uint64_t seed, team *t, arena *a, yardstick *out,
                                     err_info *err);

#endif
