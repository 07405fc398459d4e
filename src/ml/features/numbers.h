/* Columns of numbers, booleans and dates, all seen as doubles: a date counts days, and a gap is NaN. */
#ifndef ML_FEATURES_NUMBERS_H
#define ML_FEATURES_NUMBERS_H

#include "base/team.h"
#include "table/profile/moments.h"
#include "table/table.h"

enum { NUMBERS_BLOCK = 256 };

/* The values of `count` rows from `first`, in place or written to `scratch`, which has room for them. */
const double *numbers_view(const column *c, size_t first, size_t count, double *scratch);

/* Of the values that are present. Whatever their size, all is finite if there are any. */
[[nodiscard]] err_code numbers_moments(const column *c, team *t, arena *scratch, moments *out, err_info *err);

/* The value at `position` in rising order, from 0 and interpolated. Reorders `values`, which have no gaps. */
double numbers_at_rank(double *values, size_t count, double position);

typedef struct {
    double lower, median, upper;
} quartiles;

/* Interpolated between ranks. The column has a value, and `scratch` has room for all of its rows. */
quartiles numbers_quartiles(const column *c, double *scratch);

#endif
