/* The range, mean and spread of finite numbers, with no overflow and no loss to a large common offset. */
#ifndef TABLE_PROFILE_MOMENTS_H
#define TABLE_PROFILE_MOMENTS_H

#include "base/span.h"

/* Zeroed, they are those of no numbers. */
typedef struct {
    uint64_t count;
    double min, max, mean;
    double spread; /* The root of the mean squared distance from the mean. */
} moments;

/* `count` is not 0. Each value counts as often as its weight, or once if `weights` is null. */
moments moments_of(const double *values, const uint64_t *weights, size_t count);

void moments_merge(moments *m, const moments *more);

/* The sample standard deviation; NaN for a single number. */
double moments_deviation(const moments *m);

#endif
