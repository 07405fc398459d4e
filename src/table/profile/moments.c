#include "table/profile/moments.h"

#include <float.h>
#include <math.h>

/* Sums are kept in lanes, so that no step waits for the one before. */
enum { LANES = 4 };

static void find_range(const double *values, size_t count, moments *m)
{
    double min[LANES], max[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        min[lane] = max[lane] = values[0];
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++) {
            min[lane] = min[lane] < values[i + lane] ? min[lane] : values[i + lane];
            max[lane] = max[lane] > values[i + lane] ? max[lane] : values[i + lane];
        }
    }
    m->min = fmin(fmin(min[0], min[1]), fmin(min[2], min[3]));
    m->max = fmax(fmax(max[0], max[1]), fmax(max[2], max[3]));
    for (; i < count; i++) {
        m->min = fmin(m->min, values[i]);
        m->max = fmax(m->max, values[i]);
    }
}

typedef struct {
    double weight, distances, squares;
} sums;

/* Of the distances of value * scale from `origin`. */
static sums sum_up(const double *values, const uint64_t *weights, size_t count, double scale, double origin)
{
    double distances[LANES] = {}, squares[LANES] = {};
    size_t i = 0;
    for (; !weights && i + LANES <= count; i += LANES) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++) {
            double distance = values[i + lane] * scale - origin;
            distances[lane] += distance;
            squares[lane] += distance * distance;
        }
    }
    sums s = {.weight = (double)i};
    for (size_t lane = 0; lane < LANES; lane++) {
        s.distances += distances[lane];
        s.squares += squares[lane];
    }
    for (; i < count; i++) {
        double weight = weights ? (double)weights[i] : 1, distance = values[i] * scale - origin;
        s.weight += weight;
        s.distances += weight * distance;
        s.squares += weight * distance * distance;
    }
    return s;
}

moments moments_of(const double *values, const uint64_t *weights, size_t count)
{
    moments m;
    find_range(values, count, &m);

    /* A power of two brings the values near 1 without rounding, so that their squares are in range. */
    double scale = ldexp(1, -ilogb(fmax(fmax(-m.min, m.max), DBL_MIN)));

    /* Weights can make any one value untypical, and distances from it would then cancel. */
    double origin = values[0] * scale;
    if (weights) {
        sums rough = sum_up(values, weights, count, scale, 0);
        origin = rough.distances / rough.weight;
    }
    sums s = sum_up(values, weights, count, scale, origin);
    double shift = s.distances / s.weight;
    m.count = (uint64_t)s.weight;
    m.mean = fmin(fmax((origin + shift) / scale, m.min), m.max);
    m.spread = sqrt(fmax(s.squares / s.weight - shift * shift, 0)) / scale;
    return m;
}

void moments_merge(moments *m, const moments *more)
{
    if (m->count == 0) {
        *m = *more;
        return;
    }
    double total = (double)(m->count + more->count);
    double old_share = (double)m->count / total, new_share = (double)more->count / total;
    double half_gap = more->mean / 2 - m->mean / 2; /* The whole gap could overflow. */
    double within = hypot(sqrt(old_share) * m->spread, sqrt(new_share) * more->spread);
    m->spread = hypot(within, half_gap * (2 * sqrt(old_share * new_share)));
    m->mean = 2 * (m->mean / 2 + half_gap * new_share);
    m->min = fmin(m->min, more->min);
    m->max = fmax(m->max, more->max);
    m->count += more->count;
}

double moments_deviation(const moments *m)
{
    return m->count > 1 ? m->spread * sqrt((double)m->count / (double)(m->count - 1)) : NAN;
}
