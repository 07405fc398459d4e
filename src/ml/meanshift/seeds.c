#include <math.h>

#include "base/hash.h"
#include "base/sort.h"
#include "ml/meanshift/modes.h"
#include "ml/neighbors/distinct.h"

/* A seed may have to look at every value, so the more values, the fewer seeds. */
constexpr double SEED_WORK = 4e9;
enum { FEWEST_SEEDS = 1000, MOST_SEEDS = 20000, ROWS_PER_SLICE = 16384 };

typedef struct {
    const terrain *land;
    double bandwidth;
    matrix middles;
} binning;

static void bin_rows(void *context, slice s)
{
    const binning *job = context;
    const double *offsets = job->land->grid_offsets;
    for (size_t row = s.begin; row < s.end; row++) {
        const float *values = matrix_row(job->land->x, row);
        for (size_t j = 0; j < job->middles.cols; j++) {
            double middle = rint((values[j] + offsets[j]) / job->bandwidth) * job->bandwidth - offsets[j];
            matrix_row(job->middles, row)[j] = isfinite(middle) ? (float)middle + 0.0F : values[j];
        }
    }
}

static matrix bin_means(matrix x, const distinct_rows *bins, arena *a)
{
    matrix means = matrix_new(a, bins->points.rows, x.cols);
    double *sums = arena_zeroed(a, means.rows * x.cols, sizeof *sums);
    if (!means.values || !sums)
        return (matrix){};
    for (size_t row = 0; row < x.rows; row++)
        for (size_t j = 0; j < x.cols; j++)
            sums[bins->of_row[row] * x.cols + j] += matrix_row(x, row)[j];
    for (size_t bin = 0; bin < means.rows; bin++)
        for (size_t j = 0; j < x.cols; j++)
            matrix_row(means, bin)[j] = (float)(sums[bin * x.cols + j] / bins->counts[bin]);
    return means;
}

/* Equally full bins are ranked by a hash of their place, which the order of the rows cannot change. */
static const uint32_t *fullest_first(const distinct_rows *bins, arena *a)
{
    matrix middles = bins->points;
    float *keys = arena_array(a, middles.rows, sizeof *keys);
    for (size_t i = 0; keys && i < middles.rows; i++) {
        uint64_t hash =
            hash_stable((span){(const char *)matrix_row(middles, i), middles.cols * sizeof(float)});
        keys[i] = -(float)bins->counts[i] - (float)(hash >> 41) * 0x1p-23F;
    }
    return keys ? sort_order(keys, middles.rows, a) : nullptr;
}

err_code seeds_find(const terrain *land, double bandwidth, team *t, arena *a, seed_bins *out, err_info *err)
{
    matrix x = land->x;
    arena *scratch = arena_child(a);
    binning job = {land, bandwidth, scratch ? matrix_new(scratch, x.rows, x.cols) : (matrix){}};
    if (!job.middles.values)
        return err_nomem(err);
    distinct_rows bins;
    TRY(parallel_for(t, x.rows, ROWS_PER_SLICE, bin_rows, &job, err));
    TRY(distinct_find(job.middles, t, scratch, &bins, err));
    matrix means = bin_means(x, &bins, scratch);
    const uint32_t *order = fullest_first(&bins, scratch);
    if (!means.values || !order)
        return err_nomem(err);

    size_t affordable = (size_t)(SEED_WORK / (double)(x.rows * x.cols));
    size_t count = size_min(bins.points.rows, size_min(size_max(affordable, FEWEST_SEEDS), MOST_SEEDS));
    bool gathers_nothing = bins.points.rows == x.rows; /* The rows themselves are then the better seeds. */
    *out = (seed_bins){matrix_take(a, gathers_nothing ? means : bins.points, order, count),
                       matrix_take(a, means, order, count), bins.points.rows - count};
    arena_free(scratch);
    return arena_status(a, err);
}
