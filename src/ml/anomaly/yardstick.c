#include "ml/anomaly/yardstick.h"

#include "base/random.h"
#include "base/sort.h"

enum { SAMPLE_ROWS = 4096 };

/* The farthest tenth of the values, and then of the rows, may be anomalies and is left out. */
constexpr double TRIMMED_SHARE = 0.1;

/* The squared distance is the Euclidean one plus this much of the Mahalanobis one. The latter alone would
 * shrink the very directions in which clusters, and clustered anomalies, lie apart. */
constexpr double MAHALANOBIS_SHARE = 0.5;

/* Every direction is taken to have at least this much of the average variance. */
constexpr double VARIANCE_FLOOR = 0.02;

/* A column that is nearly always the same counts as if this share of it varied, or it would drown out the
 * rest. */
constexpr double LEAST_VARYING_SHARE = 0.3;

/* In spreads, of which a normal column's standard deviation is 1.5: where a tail begins, and how far the
 * column's 99th percentile may lie. */
enum { KNEE = 8, TAIL_REACH = 12 };

/* Keeps the weights within the range of a float. */
constexpr double LEAST_SPREAD = 1e-30;

typedef double square[YARDSTICK_BAND][YARDSTICK_BAND];

static size_t untrimmed(size_t count)
{
    return count - (size_t)(TRIMMED_SHARE * (double)count);
}

/* A trimmed mean of the deviations, which is not 0 even where most of them are. */
static double spread_of(const float *deviations, const uint32_t *order, size_t count)
{
    size_t ties = 0;
    while (ties < count && deviations[order[ties]] == 0)
        ties++;
    if (ties == count)
        return 1;
    size_t kept = untrimmed(count - ties);
    double sum = 0, share = (double)(count - ties) / (double)count;
    for (size_t i = ties; i < ties + kept; i++)
        sum += deviations[order[i]];
    return fmax(sum / (double)kept * fmax(share, LEAST_VARYING_SHARE), LEAST_SPREAD);
}

typedef struct {
    matrix sample;
    double *spreads;
    const uint32_t *central; /* The rows of the sample, from the nearest to the medians outwards. */
    size_t central_count;
    yardstick yardstick;
} survey;

static err_code measure_column(survey *s, size_t col, arena *a, err_info *err)
{
    size_t count = s->sample.rows;
    float values[SAMPLE_ROWS] = {};
    for (size_t row = 0; row < count; row++)
        values[row] = matrix_row(s->sample, row)[col];
    const uint32_t *order = sort_order(values, count, a);
    if (!order)
        return err_nomem(err);
    float *axis = matrix_row(s->yardstick.axes, col);
    axis[AXIS_MEDIAN] = values[order[count / 2]];
    for (size_t row = 0; row < count; row++)
        values[row] = fabsf(values[row] - axis[AXIS_MEDIAN]);
    order = sort_order(values, count, a);
    if (!order)
        return err_nomem(err);
    s->spreads[col] = spread_of(values, order, count);
    double reach = values[order[(count - 1) * 99 / 100]] / s->spreads[col];
    axis[AXIS_KNEE] = (float)(KNEE * s->spreads[col]);
    axis[AXIS_TAIL_SLOPE] = (float)((TAIL_REACH - KNEE) / (fmax(reach, TAIL_REACH) - KNEE));
    return ERR_OK;
}

static err_code measure_columns(void *context, slice columns, err_info *err)
{
    arena *a = arena_new();
    err_code code = a ? ERR_OK : err_nomem(err);
    for (size_t col = columns.begin; code == ERR_OK && col < columns.end; col++)
        code = measure_column(context, col, a, err);
    arena_free(a);
    return code;
}

static double scaled(const survey *s, size_t row, size_t col)
{
    return yardstick_deviation(&s->yardstick, col, matrix_row(s->sample, row)[col]) / s->spreads[col];
}

static const uint32_t *order_by_remoteness(const survey *s, arena *a)
{
    float remoteness[SAMPLE_ROWS];
    for (size_t row = 0; row < s->sample.rows; row++) {
        double sum = 0;
        for (size_t col = 0; col < s->sample.cols; col++)
            sum += scaled(s, row, col) * scaled(s, row, col);
        remoteness[row] = (float)log1p(sum);
    }
    return sort_order(remoteness, s->sample.rows, a);
}

/* Of the central rows. Fills the lower triangle of `out`, which comes zeroed. */
static void band_covariance(const survey *s, size_t first, size_t width, square out)
{
    double means[YARDSTICK_BAND] = {}, deltas[YARDSTICK_BAND], count = (double)s->central_count;
    for (size_t k = 0; k < s->central_count; k++)
        for (size_t i = 0; i < width; i++)
            means[i] += scaled(s, s->central[k], first + i) / count;
    for (size_t k = 0; k < s->central_count; k++)
        for (size_t i = 0; i < width; i++) {
            deltas[i] = scaled(s, s->central[k], first + i) - means[i];
            for (size_t j = 0; j <= i; j++)
                out[i][j] += deltas[i] * deltas[j];
        }
}

/* Gives the variances a mean of 1, and then adds the floor. Few rows show correlations that are not there,
 * and that new rows would break, so the floor rises with the pairs of columns per row. */
static void regularize(square m, size_t width, size_t rows)
{
    double trace = 0;
    for (size_t i = 0; i < width; i++)
        trace += m[i][i];
    for (size_t i = 0; i < width; i++) {
        for (size_t j = 0; trace > 0 && j <= i; j++)
            m[i][j] = m[i][j] / trace * (double)width;
        m[i][i] += VARIANCE_FLOOR + (double)(width * (width - 1)) / 2 / (double)rows;
    }
}

/* Replaces the lower triangle of a positive definite matrix by L, such that L L' is that matrix. */
static void cholesky(square m, size_t width)
{
    for (size_t i = 0; i < width; i++)
        for (size_t j = 0; j <= i; j++) {
            double rest = m[i][j];
            for (size_t k = 0; k < j; k++)
                rest -= m[i][k] * m[j][k];
            m[i][j] = i == j ? sqrt(rest) : rest / m[j][j];
        }
}

static void invert_lower_triangle(square m, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        for (size_t j = 0; j < i; j++) {
            double sum = 0;
            for (size_t k = j; k < i; k++)
                sum += m[i][k] * m[k][j];
            m[i][j] = -sum / m[i][i];
        }
        m[i][i] = 1 / m[i][i];
    }
}

/* Turns a covariance C into I + MAHALANOBIS_SHARE * inverse(C), in the lower triangle. */
static void blend_with_inverse(square m, size_t width)
{
    cholesky(m, width);
    invert_lower_triangle(m, width);
    for (size_t i = 0; i < width; i++)
        for (size_t j = 0; j <= i; j++) {
            double inverse = 0;
            for (size_t k = i; k < width; k++)
                inverse += m[k][i] * m[k][j];
            m[i][j] = (i == j) + MAHALANOBIS_SHARE * inverse;
        }
}

static void weigh_band(void *context, slice band)
{
    const survey *s = context;
    size_t width = band.end - band.begin;
    square m = {{0}};
    band_covariance(s, band.begin, width, m);
    regularize(m, width, s->central_count);
    blend_with_inverse(m, width);
    cholesky(m, width);
    for (size_t col = band.begin; col < band.end; col++)
        for (size_t j = 0; j < YARDSTICK_BAND; j++)
            matrix_row(s->yardstick.weights, col)[j] = (float)(m[col - band.begin][j] / s->spreads[col]);
}

err_code yardstick_fit(matrix x, uint64_t seed, team *t, arena *a, yardstick *out, err_info *err)
{
    uint32_t rows[SAMPLE_ROWS];
    size_t count = size_min(x.rows, SAMPLE_ROWS);
    rng random = rng_new(seed, 0);
    rng_sample(&random, x.rows, count, rows);
    *out = (yardstick){matrix_new(a, x.cols, AXIS_VALUES), matrix_new(a, x.cols, YARDSTICK_BAND)};
    survey s = {.sample = matrix_take(a, x, rows, count),
                .spreads = arena_array(a, x.cols, sizeof *s.spreads),
                .central_count = untrimmed(count),
                .yardstick = *out};
    TRY(arena_status(a, err));
    TRY(parallel_try(t, x.cols, 8, measure_columns, &s, err));
    s.central = order_by_remoteness(&s, a);
    if (!s.central)
        return err_nomem(err);
    return parallel_for(t, x.cols, YARDSTICK_BAND, weigh_band, &s, err);
}
