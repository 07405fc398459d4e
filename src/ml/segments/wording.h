/* A feature's values as people read them. */
#ifndef ML_SEGMENTS_WORDING_H
#define ML_SEGMENTS_WORDING_H

#include "base/buffer.h"
#include "ml/segments/bins.h"

/* A value of an ordered feature in full: a date as 2024-03-01. */
void wording_exact(const binned_feature *feature, double value, buffer *out);

/* The same to three significant digits, or to the nearest whole number if that is closer. */
void wording_rounded(const binned_feature *feature, double value, buffer *out);

/* The level in a bin of a feature that is not ordered. */
span wording_level(const binned_feature *feature, size_t bin);

#endif
