/* Points in time, as microseconds since 1970 in UTC. */
#ifndef BASE_INSTANT_H
#define BASE_INSTANT_H

#include "base/span.h"

constexpr int64_t MICROS_PER_SECOND = INT64_C(1000000);
constexpr int64_t MICROS_PER_DAY = 86400 * MICROS_PER_SECOND;

enum { INSTANT_TEXT_MAX = 32 };

int64_t instant_now();

/* Seconds on a clock that never jumps, for deadlines and durations. */
double monotonic_seconds();

/* Midnight of a Gregorian date in the years 1 to 9999; false if there is no such date. */
[[nodiscard]] bool instant_from_date(int year, int month, int day, int64_t *out);

/* Whole days since 1970, rounded down. */
int64_t instant_day(int64_t instant);

/* Writes RFC 3339, with a fraction only where there is one and no NUL, and gives the length. */
size_t instant_format(int64_t instant, char *out);

#endif
