/* Exact counts of numbers in fine bins of one round width. Each width is a multiple of the one before, so
 * when the range grows, bins join without loss. A bin holds its lower edge and not its upper. */
#ifndef TABLE_PROFILE_GRID_H
#define TABLE_PROFILE_GRID_H

#include "base/span.h"

enum { GRID_BINS = 256, GRID_LEVEL_MIN = -300, GRID_LEVEL_MAX = 308 };

typedef struct {
    bool is_time;
    int level;     /* The width is 10^level, or for times the level-th of some round durations. */
    int64_t first; /* The first bin starts at so many widths. */
    size_t bins;   /* 0 until it covers something. */
    uint64_t counts[GRID_BINS];
    double edges[GRID_BINS + 1];
} grid;

/* Bins are no finer than 1 for whole numbers. */
void grid_init(grid *g, bool is_time, bool is_whole);

/* Makes the bins reach from `min` to `max`, which enclose all that was covered before. */
void grid_cover(grid *g, double min, double max);

/* Counts values that are covered, each as often as its weight, or once if `weights` is null. */
void grid_add(grid *g, const double *values, const uint64_t *weights, size_t count);

/* `min` and `max` enclose the values of both. */
void grid_merge(grid *g, const grid *more, double min, double max);

/* Works out `edges` from the other fields. False if those are none that a grid can have. */
bool grid_restore(grid *g);

/* About 20 bins with round edges. The last also holds its upper edge, which is `max` or above. */
typedef struct {
    size_t bins;
    uint64_t counts[GRID_BINS];
    double edges[GRID_BINS + 1];
} histogram;
void grid_histogram(const grid *g, double max, histogram *out);

#endif
