/* Tests for clusters as the gap statistic does (Tibshirani, Walther and Hastie, 2001): by clustering data
 * that has none. The rows must beat two such references. One is a single bell with their covariance, since
 * correlated columns divide well; the other is an even box with their variances, which divides better than
 * a bell. Each costs one quick search on as many rows. */
#include <math.h>

#include "ml/kmeans/search.h"

enum { MIXED_ROWS = 12 };

/* The logarithm of the inertia must be lower than the reference's by this share of what clustering takes
 * off it there, and by this many times its sampling error. */
constexpr double MARGIN_SHARE = 0.03;
constexpr size_t MARGIN_ERRORS = 3;

static const search_effort effort = {.failures = 1, .passes = 10};

/* The rows less their mean, each scaled so that their plain covariance is the weighted one. */
static matrix deviations_of(weighted_rows rows, arena *a)
{
    matrix x = rows.x, deviations = matrix_new(a, x.rows, x.cols);
    double *sums = arena_zeroed(a, x.cols, sizeof *sums), total = 0;
    if (!deviations.values || !sums)
        return deviations;
    for (size_t row = 0; row < x.rows; row++) {
        double weight = rows.weights ? rows.weights[row] : 1;
        total += weight;
        for (size_t col = 0; col < x.cols; col++)
            sums[col] += weight * matrix_row(x, row)[col];
    }
    for (size_t row = 0; row < x.rows; row++) {
        double scale = sqrt((rows.weights ? rows.weights[row] : 1) * (double)x.rows / total);
        for (size_t col = 0; col < x.cols; col++)
            matrix_row(deviations, row)[col] = (float)(scale * (matrix_row(x, row)[col] - sums[col] / total));
    }
    return deviations;
}

/* A sum of random rows with random factors is close to normal, and needs no covariance matrix. */
static void fill_bell(matrix deviations, rng *random, matrix out)
{
    memset(out.values, 0, out.rows * out.cols * sizeof(float));
    for (size_t row = 0; row < out.rows; row++) {
        float *sum = matrix_row(out, row);
        for (size_t i = 0; i < MIXED_ROWS; i++) {
            const float *term = matrix_row(deviations, rng_below(random, deviations.rows));
            float factor = (float)(rng_uniform(random) - 0.5);
            for (size_t col = 0; col < out.cols; col++)
                sum[col] += factor * term[col];
        }
    }
}

static void fill_box(matrix deviations, rng *random, matrix out)
{
    for (size_t col = 0; col < out.cols; col++) {
        double squares = 0;
        for (size_t row = 0; row < out.rows; row++)
            squares += pow(matrix_row(deviations, row)[col], 2);
        double width = sqrt(12 * squares / (double)out.rows);
        for (size_t row = 0; row < out.rows; row++)
            matrix_row(out, row)[col] = (float)(width * (rng_uniform(random) - 0.5));
    }
}

static err_code beats_reference(kmeans_run *run, matrix reference, size_t k, double within, arena *a,
                                bool *out, err_info *err)
{
    kmeans_run flat = {run->kernels, run->team, rng_new(rng_next(&run->random), 0), false};
    lloyd l;
    TRY(search_centers(&flat, (weighted_rows){reference, nullptr}, k, effort, a, &l, err));
    double clustered = l.inertia;
    TRY(merge_clusters(&l, 1, err));
    double drop = log(l.inertia / clustered);
    /* In d dimensions the inertia falls as k^(-2/d), which tells how many of them really count. */
    double dimensions = fmin(2 * log((double)k) / drop, (double)reference.cols);
    double error = 1 / sqrt((double)reference.rows * dimensions);
    *out = -log(within) > drop * (1 + MARGIN_SHARE) + MARGIN_ERRORS * error;
    return ERR_OK;
}

err_code beats_noise(kmeans_run *run, weighted_rows rows, size_t k, double within, arena *a, bool *out,
                     err_info *err)
{
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    matrix deviations = deviations_of(rows, scratch);
    matrix reference = matrix_new(scratch, rows.x.rows, rows.x.cols);
    TRY(arena_status(scratch, err));
    fill_box(deviations, &run->random, reference);
    TRY(beats_reference(run, reference, k, within, scratch, out, err));
    if (*out) {
        fill_bell(deviations, &run->random, reference);
        TRY(beats_reference(run, reference, k, within, scratch, out, err));
    }
    arena_free(scratch);
    return ERR_OK;
}
