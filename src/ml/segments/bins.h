/* A feature cut into a few bins at round values, so that a condition on it is a set of bins: one word. */
#ifndef ML_SEGMENTS_BINS_H
#define ML_SEGMENTS_BINS_H

#include "ml/cluster/partition.h"
#include "ml/features/profile.h"

enum { BIN_COUNT = 64, BIN_MISSING = BIN_COUNT - 1, BIN_RARE_LEVELS = BIN_MISSING - 1 };

typedef uint64_t bin_set;

typedef struct {
    double value; /* A date counts days, and is a whole one. */
    int digits;   /* The significant ones. */
} bin_edge;

typedef struct {
    const feature_profile *profile;

    /* Amounts and dates are ordered: bin b is from edges[b], included, to edges[b + 1]; the first and the
     * last are open. Otherwise a bin is a level (the rarest share BIN_RARE_LEVELS), or false and then true.
     */
    bool is_ordered;
    size_t count; /* Without BIN_MISSING. */
    bin_edge edges[BIN_COUNT];

    uint8_t *of_row;
    uint32_t (*sizes)[BIN_COUNT]; /* For each segment, and then for all customers. */
} binned_feature;

typedef struct {
    const binned_feature *features;
    size_t feature_count;
    const partition *segments;
} binned_customers;

/* Draws up to `most` rows from all along a segment, the same each time, and gives their number. */
size_t bins_sample(const partition *segments, size_t segment, size_t most, uint32_t *rows);

/* Bins each feature, with edges closest where the segments are. */
[[nodiscard]] err_code bins_find(feature_list features, const partition *segments, team *t, arena *a,
                                 binned_customers *out, err_info *err);

/* The bins below `end`, which is at most BIN_MISSING. */
static inline bin_set bins_below(size_t end)
{
    return ((bin_set)1 << end) - 1;
}

static inline bin_set bins_only(size_t bin)
{
    return (bin_set)1 << bin;
}

static inline bool bins_have(bin_set bins, size_t bin)
{
    return (bins >> bin) & 1;
}

/* Each of a set that is not empty. */
static inline size_t bins_first(bin_set bins)
{
    return (size_t)__builtin_ctzll(bins);
}

static inline size_t bins_end(bin_set bins)
{
    return BIN_COUNT - (size_t)__builtin_clzll(bins);
}

static inline size_t bins_size(bin_set bins)
{
    return (size_t)__builtin_popcountll(bins);
}

#endif
