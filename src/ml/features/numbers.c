#include "ml/features/numbers.h"

#include "base/instant.h"
#include "base/random.h"

enum { ROWS_PER_SLICE = 16384 };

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

/* The sums are of value * unit - origin. The origin is one of the values, so little cancels. */
typedef struct {
    size_t count;
    double min, max, sum, squares;
} sums;

typedef struct {
    const column *column;
    double unit, origin;
    sums *by_slice;
} summing;

static const sums no_sums = {.min = INFINITY, .max = -INFINITY};

static void merge(sums *total, sums part)
{
    total->count += part.count;
    total->min = total->min < part.min ? total->min : part.min;
    total->max = total->max > part.max ? total->max : part.max;
    total->sum += part.sum;
    total->squares += part.squares;
}

static sums sums_of(double value, const summing *job)
{
    double shifted = value * job->unit - job->origin;
    return (sums){1, value, value, shifted, shifted * shifted};
}

/* Values are merged in fours first, so that few steps must wait for the one before. A gap makes the sum NaN.
 */
static sums sum_values(const double *values, size_t count, const summing *job)
{
    sums total = no_sums;
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        sums four = sums_of(values[i], job);
        merge(&four, sums_of(values[i + 1], job));
        merge(&four, sums_of(values[i + 2], job));
        merge(&four, sums_of(values[i + 3], job));
        merge(&total, four);
    }
    for (; i < count; i++)
        merge(&total, sums_of(values[i], job));
    return total;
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

static void sum_slice(void *context, slice s)
{
    const summing *job = context;
    sums total = no_sums;
    for (size_t first = s.begin; first < s.end; first += NUMBERS_BLOCK) {
        double scratch[NUMBERS_BLOCK];
        size_t count = size_min(NUMBERS_BLOCK, s.end - first);
        const double *values = numbers_view(job->column, first, count, scratch);
        sums block = sum_values(values, count, job);
        if (isnan(block.sum))
            block = sum_values(scratch, drop_gaps(values, count, scratch), job);
        merge(&total, block);
    }
    job->by_slice[s.index] = total;
}

static err_code sum_column(summing *job, team *t, moments *out, err_info *err)
{
    TRY(parallel_for(t, job->column->rows, ROWS_PER_SLICE, sum_slice, job, err));
    sums total = no_sums;
    for (size_t i = 0; i < size_groups(job->column->rows, ROWS_PER_SLICE); i++)
        merge(&total, job->by_slice[i]);
    double shift = total.sum / (double)total.count;
    double variance = fmax(0, total.squares / (double)total.count - shift * shift);
    *out = (moments){total.count, total.min, total.max, (job->origin + shift) / job->unit,
                     sqrt(variance) / job->unit};
    return ERR_OK;
}

static double first_value(const column *c)
{
    double value = NAN, scratch;
    for (size_t row = 0; row < c->rows && isnan(value); row++)
        value = *numbers_view(c, row, 1, &scratch);
    return value;
}

err_code numbers_moments(const column *c, team *t, arena *scratch, moments *out, err_info *err)
{
    sums *by_slice = arena_array(scratch, size_groups(c->rows, ROWS_PER_SLICE), sizeof *by_slice);
    if (!by_slice)
        return err_nomem(err);
    summing job = {.column = c, .unit = 1, .origin = first_value(c), .by_slice = by_slice};
    TRY(sum_column(&job, t, out, err));

    double largest = fmax(fabs(out->min), fabs(out->max));
    if (out->count == 0 || largest == 0 || (largest > 0x1p-400 && largest < 0x1p400))
        return ERR_OK;
    /* The squares may have overflowed or vanished: sum again in a unit where they do not. */
    job.unit = largest > 1 ? 0x1p-700 : 0x1p700;
    job.origin *= job.unit;
    return sum_column(&job, t, out, err);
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

static double quantile(double *values, size_t count, double share)
{
    double position = share * (double)(count - 1), fraction = position - floor(position);
    size_t rank = (size_t)position;
    double below = select_rank(values, count, rank);
    if (fraction == 0)
        return below;
    double above = select_rank(values + rank + 1, count - rank - 1, 0);
    return below == above ? below : below * (1 - fraction) + above * fraction;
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
