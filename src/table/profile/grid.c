#include "table/profile/grid.h"

#include <float.h>
#include <math.h>

#include "base/number.h"

enum { HISTOGRAM_BINS_MAX = 30 };

/* An edge is at most so many widths from zero, which keeps neighbours apart as doubles. */
constexpr double FARTHEST_EDGE = 1e14;

static const double durations[] = {
    1e3,   1e4,   1e5,    1e6,    1e7,    60e6,   600e6,  3600e6, 21600e6, /* 1 ms to 6 hours. */
    864e8, 864e9, 864e10, 864e11, 864e12, 864e13, 864e14,                  /* 1 day and up. */
};

/* The double nearest to `index` widths, so an edge is the same number at every level that has it.
 * The outermost may be infinite. */
static double edge_at(const grid *g, int64_t index)
{
    if (g->is_time)
        return (double)index * durations[g->level];
    double size = number_from_decimal((uint64_t)(index < 0 ? -index : index), g->level);
    return index < 0 ? -size : size;
}

static int64_t index_of(const grid *g, double value)
{
    int64_t index = (int64_t)floor(value / edge_at(g, 1));
    if (value < edge_at(g, index))
        return index - 1;
    return value >= edge_at(g, index + 1) ? index + 1 : index;
}

static int64_t divide_down(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static int last_level(const grid *g)
{
    return g->is_time ? (int)COUNT_OF(durations) - 1 : GRID_LEVEL_MAX;
}

void grid_init(grid *g, bool is_time, bool is_whole)
{
    *g = (grid){.is_time = is_time, .level = is_time || is_whole ? 0 : GRID_LEVEL_MIN};
}

bool grid_restore(grid *g)
{
    if (g->level < (g->is_time ? 0 : GRID_LEVEL_MIN) || g->level > last_level(g) || g->bins > GRID_BINS ||
        fabs((double)g->first) > 2 * FARTHEST_EDGE)
        return false;
    for (size_t i = 0; i <= g->bins; i++)
        g->edges[i] = edge_at(g, g->first + (int64_t)i);
    return true;
}

static bool level_fits(const grid *g, double min, double max)
{
    return fmax(-min, max) / edge_at(g, 1) < FARTHEST_EDGE && index_of(g, max) - index_of(g, min) < GRID_BINS;
}

/* Adds the counts of a grid that is no coarser and is covered. */
static void pour(grid *g, const grid *finer)
{
    size_t bin = 0;
    for (size_t i = 0; i < finer->bins; i++) {
        while (bin + 1 < g->bins && finer->edges[i] >= g->edges[bin + 1])
            bin++;
        g->counts[bin] += finer->counts[i];
    }
}

static void lay_out(grid *g, int least_level, double min, double max)
{
    grid old = *g;
    g->level = least_level;
    if (!g->is_time && (min != 0 || max != 0)) {
        double too_fine = fmax(fmax(-min, max) / FARTHEST_EDGE, max / GRID_BINS - min / GRID_BINS);
        g->level = (int)fmax(least_level, floor(log10(too_fine)));
    }
    while (g->level < last_level(g) && !level_fits(g, min, max))
        g->level++;
    g->first = index_of(g, min);
    g->bins = size_min((size_t)(index_of(g, max) - g->first) + 1, GRID_BINS);
    memset(g->counts, 0, sizeof g->counts);
    grid_restore(g);
    pour(g, &old);
}

void grid_cover(grid *g, double min, double max)
{
    if (g->bins == 0 || min < g->edges[0] || max >= g->edges[g->bins])
        lay_out(g, g->level, min, max);
}

/* The nearest edge is sure in spite of rounding, and a comparison tells the side. */
static inline int64_t bin_of(const grid *g, double value, double bins_per_unit, double origin)
{
    int64_t edge = (int64_t)(value * bins_per_unit - origin);
    return edge - (value < g->edges[edge]);
}

void grid_add(grid *g, const double *values, const uint64_t *weights, size_t count)
{
    double bins_per_unit = 1 / edge_at(g, 1), origin = (double)g->first - 0.5;
    if (weights) {
        for (size_t i = 0; i < count; i++)
            g->counts[bin_of(g, values[i], bins_per_unit, origin)] += weights[i];
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        g->counts[bin_of(g, values[i], bins_per_unit, origin)]++;
}

void grid_merge(grid *g, const grid *more, double min, double max)
{
    if (more->level > g->level)
        lay_out(g, more->level, min, max);
    grid_cover(g, min, max);
    pour(g, more);
}

/* How many fine bins make one of the histogram. */
static int64_t bins_to_join(const grid *g)
{
    static const int64_t decimal[] = {1, 2, 5, 10}, clock[] = {1, 2, 3, 6, 12};
    const int64_t *factor = g->is_time ? clock : decimal;
    int64_t last = g->first + (int64_t)g->bins - 1;
    while (divide_down(last, *factor) - divide_down(g->first, *factor) >= HISTOGRAM_BINS_MAX)
        factor++;
    return *factor;
}

void grid_histogram(const grid *g, double max, histogram *out)
{
    int64_t factor = bins_to_join(g), first = divide_down(g->first, factor);
    *out = (histogram){};
    for (size_t i = 0; i < g->bins; i++) {
        out->bins = (size_t)(divide_down(g->first + (int64_t)i, factor) - first) + 1;
        out->counts[out->bins - 1] += g->counts[i];
    }
    for (size_t i = 0; i <= out->bins; i++)
        out->edges[i] = fmin(fmax(edge_at(g, (first + (int64_t)i) * factor), -DBL_MAX), DBL_MAX);

    /* A last bin for the maximum alone joins the one before, unless each whole number has its own. */
    bool is_one_each = !g->is_time && g->level == 0 && factor == 1;
    if (out->bins > 1 && out->edges[out->bins - 1] == max && !is_one_each) {
        out->bins--;
        out->counts[out->bins - 1] += out->counts[out->bins];
    }
}
