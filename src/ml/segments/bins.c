#include "ml/segments/bins.h"

#include <stdlib.h>

#include "base/random.h"

enum { EDGE_SAMPLE = 512, SAMPLE_SEED = 1, MOST_DIGITS = 15 };

typedef struct {
    const partition *segments;
    binned_feature *features;
    uint32_t *sample; /* About as many rows of each segment, so that a small one gets edges too. */
    size_t sample_size;
} binning;

static bin_edge edge_of(int64_t mantissa, int exponent)
{
    uint64_t magnitude = (uint64_t)llabs(mantissa);
    bin_edge edge = {.value = copysign(number_from_decimal(magnitude, exponent), (double)mantissa)};
    while (magnitude > 0 && magnitude % 10 == 0)
        magnitude /= 10;
    for (; magnitude > 0; magnitude /= 10)
        edge.digits++;
    return edge;
}

/* The roundest number above `low` and at most `high`: 50 before 45, and 45 before 47. */
static bool roundest_between(double low, double high, bin_edge *out)
{
    if (low < 0 && high >= 0) {
        *out = (bin_edge){};
        return true;
    }
    int top = (int)floor(log10(fmax(fabs(low), fabs(high))));
    for (int exponent = top; exponent > top - MOST_DIGITS; exponent--) {
        double unit = number_from_decimal(1, exponent);
        if (!isnormal(unit))
            return false;
        int64_t most = (int64_t)floor(high / unit + 1e-9);
        int64_t mantissas[] = {most - (most % 5 + 5) % 5, most};
        for (size_t i = 0; i < COUNT_OF(mantissas); i++) {
            *out = edge_of(mantissas[i], exponent);
            if (out->value > low && out->value <= high)
                return true;
        }
    }
    return false;
}

static bool edge_between(column_type type, double low, double high, bin_edge *out)
{
    if (type != COLUMN_DATETIME)
        return low < high && roundest_between(low, high, out);
    *out = (bin_edge){.value = floor(high)};
    return out->value > low;
}

static int rising(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Puts an edge between each two quantiles of the sample that differ. */
static void place_edges(const binning *job, binned_feature *feature)
{
    const column *c = feature->profile->column;
    double values[EDGE_SAMPLE];
    size_t count = 0;
    for (size_t i = 0; i < job->sample_size; i++) {
        values[count] = *numbers_view(c, job->sample[i], 1, &values[count]);
        count += isfinite(values[count]) != 0;
    }
    qsort(values, count, sizeof *values, rising);

    size_t steps = BIN_MISSING - 1;
    feature->count = 1;
    for (size_t step = 0; count > 0 && step < steps; step++) {
        double low = values[step * (count - 1) / steps], high = values[(step + 1) * (count - 1) / steps];
        feature->count += edge_between(c->type, low, high, &feature->edges[feature->count]);
    }
}

/* `limits` has the edges from position 1, and then infinities. The search has no branch to mispredict. */
static uint8_t bin_of(const double limits[BIN_COUNT], double value)
{
    size_t bin = 0;
#pragma GCC unroll 6
    for (size_t step = BIN_COUNT / 2; step > 0; step /= 2)
        bin += step * (size_t)(value >= limits[bin + step]);
    return isnan(value) ? BIN_MISSING : (uint8_t)bin;
}

static void bin_numbers(binned_feature *feature)
{
    const column *c = feature->profile->column;
    double limits[BIN_COUNT], scratch[NUMBERS_BLOCK];
    for (size_t bin = 0; bin < BIN_COUNT; bin++) {
        double edge = bin < feature->count ? feature->edges[bin].value : INFINITY;
        limits[bin] = c->type == COLUMN_FLOAT ? (float)edge : edge; /* The float 0.7 is exported as 0.7. */
    }
    for (size_t first = 0; first < c->rows; first += NUMBERS_BLOCK) {
        size_t count = size_min(NUMBERS_BLOCK, c->rows - first);
        const double *values = numbers_view(c, first, count, scratch);
        uint8_t *bins = feature->of_row + first;
        for (size_t i = 0; i < count; i++)
            bins[i] = bin_of(limits, values[i]);
    }
}

static void bin_levels(binned_feature *feature)
{
    const levels *found = &feature->profile->levels;
    feature->count = found->of_row ? size_min(found->count, BIN_MISSING) : 0;
    for (size_t row = 0; row < feature->profile->column->rows; row++) {
        uint32_t level = found->of_row ? found->of_row[row] : LEVEL_MISSING;
        feature->of_row[row] =
            level == LEVEL_MISSING ? BIN_MISSING : (uint8_t)size_min(level, BIN_RARE_LEVELS);
    }
}

static void count_sizes(binned_feature *feature, const partition *segments)
{
    for (size_t row = 0; row < segments->rows; row++)
        feature->sizes[segments->labels[row]][feature->of_row[row]]++;
    for (size_t segment = 0; segment < segments->count; segment++)
        for (size_t bin = 0; bin < BIN_COUNT; bin++)
            feature->sizes[segments->count][bin] += feature->sizes[segment][bin];
}

static void bin_feature(void *context, slice s)
{
    const binning *job = context;
    binned_feature *feature = &job->features[s.index];
    if (profile_is_category(feature->profile)) {
        bin_levels(feature);
    } else if (feature->profile->column->type == COLUMN_BOOLEAN) {
        feature->count = 2;
        feature->edges[1].value = 1;
        bin_numbers(feature);
    } else {
        feature->is_ordered = true;
        place_edges(job, feature);
        bin_numbers(feature);
    }
    count_sizes(feature, job->segments);
}

size_t bins_sample(const partition *segments, size_t segment, size_t most, uint32_t *rows)
{
    size_t size = partition_size(segments, segment), count = size_min(size, most);
    rng r = rng_new(SAMPLE_SEED, segment);
    for (size_t i = 0; i < count; i++) {
        size_t first = i * size / count, end = (i + 1) * size / count;
        rows[i] = partition_members(segments, segment)[first + rng_below(&r, end - first)];
    }
    return count;
}

err_code bins_find(feature_list features, const partition *segments, team *t, arena *a, binned_customers *out,
                   err_info *err)
{
    uint32_t sample[EDGE_SAMPLE];
    binning job = {segments, arena_zeroed(a, features.count, sizeof *job.features), sample, 0};
    if (!job.features)
        return err_nomem(err);
    for (size_t segment = 0; segment < segments->count; segment++) {
        size_t share = (EDGE_SAMPLE - job.sample_size) / (segments->count - segment);
        job.sample_size += bins_sample(segments, segment, share, sample + job.sample_size);
    }
    for (size_t i = 0; i < features.count; i++) {
        binned_feature *feature = &job.features[i];
        feature->profile = &features.items[i];
        feature->of_row = arena_array(a, segments->rows, sizeof *feature->of_row);
        feature->sizes = arena_zeroed(a, segments->count + 1, sizeof *feature->sizes);
    }
    TRY(arena_status(a, err));
    *out = (binned_customers){job.features, features.count, segments};
    return parallel_for(t, features.count, 1, bin_feature, &job, err);
}
