#include "ml/features/numbers.h"

#include "base/instant.h"
#include "base/random.h"

enum { ROWS_PER_SLICE = 4096 };

const double *numbers_view(const column *c, size_t first, size_t count, double *scratch)
{
    if (c->type == COLUMN_NUMBER)
        return c->numbers + first;
    if (c->type == COLUMN_INTEGER) {
        const int64_t *integers = c->integers + first;
        for (size_t i = 0; i < count; i++)
            scratch[i] = integers[i] == MISSING_INTEGER ? NAN : (double)integers[i];
        return scratch;
    }
    double unit = c->type == COLUMN_DATETIME ? (double)MICROS_PER_DAY : 1;
    for (size_t i = 0; i < count; i++)
        scratch[i] = column_number(c, first + i) / unit;
    return scratch;
}

/* Gives how many are left. `out` may be `values`. */
static size_t drop_gaps(const double *values, size_t count, double *out)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        out[kept] = values[i];
        kept += !isnan(values[i]);
    }
    return kept;
}

typedef struct {
    const column *column;
    moments *by_slice;
} measuring;

static bool has_gaps(const double *values, size_t count)
{
    size_t gaps = 0;
    for (size_t i = 0; i < count; i++)
        gaps += isnan(values[i]) != 0;
    return gaps > 0;
}

static void measure_slice(void *context, slice s)
{
    const measuring *job = context;
    double scratch[ROWS_PER_SLICE];
    size_t count = s.end - s.begin;
    const double *values = numbers_view(job->column, s.begin, count, scratch);
    if (has_gaps(values, count)) {
        count = drop_gaps(values, count, scratch);
        values = scratch;
    }
    job->by_slice[s.index] = count > 0 ? moments_of(values, nullptr, count) : (moments){};
}

err_code numbers_moments(const column *c, team *t, arena *scratch, moments *out, err_info *err)
{
    size_t slices = size_groups(c->rows, ROWS_PER_SLICE);
    measuring job = {c, arena_array(scratch, slices, sizeof(moments))};
    if (!job.by_slice)
        return err_nomem(err);
    TRY(parallel_for(t, c->rows, ROWS_PER_SLICE, measure_slice, &job, err));
    *out = (moments){};
    for (size_t i = 0; i < slices; i++)
        if (job.by_slice[i].count > 0)
            moments_merge(out, &job.by_slice[i]);
    return ERR_OK;
}

/* Hoare's selection: puts the value of that rank in its place, with none larger before it. */
static double select_rank(double *values, size_t count, size_t rank)
{
    rng pivots = rng_new(0, rank);
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1;
    while (low < high) {
        double pivot = values[low + rng_below(&pivots, high - low + 1)];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        if (right < (ptrdiff_t)rank)
            low = left;
        if (left > (ptrdiff_t)rank)
            high = right;
    }
    return values[rank];
}

double numbers_at_rank(double *values, size_t count, double position)
{
    double fraction = position - floor(position);
    size_t rank = (size_t)position;
    double below = select_rank(values, count, rank);
    if (fraction == 0)
        return below;
    double above = select_rank(values + rank + 1, count - rank - 1, 0);
    return below == above ? below : below * (1 - fraction) + above * fraction;
}

static double quantile(double *values, size_t count, double share)
{
    return numbers_at_rank(values, count, share * (double)(count - 1));
}

quartiles numbers_quartiles(const column *c, double *scratch)
{
    size_t count = drop_gaps(numbers_view(c, 0, c->rows, scratch), c->rows, scratch);
    quartiles found;
    found.median = quantile(scratch, count, 0.5);
    found.lower = quantile(scratch, count, 0.25);
    found.upper = quantile(scratch, count, 0.75);
    return found;
}
