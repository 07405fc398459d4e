#include <math.h>
#include <pthread.h>
#include <unistd.h>

#include "base/instant.h"
#include "base/random.h"
#include "ml/kmeans/kmeans.h"
#include "support/points.h"
#include "support/suite.h"

/* Enough rows that the search runs on a sample. */
enum { SAMPLED_ROWS = 30000 };

static kmeans_options options_for(size_t k, uint64_t seed)
{
    return (kmeans_options){.k = k, .max_iter = 300, .seed = seed};
}

/* Fits, and checks what kmeans.h promises of every result. */
static kmeans_result fit(matrix x, kmeans_options options, size_t threads)
{
    kmeans_result found;
    assert_ok(kmeans_fit(x, options, team_in(test_arena, threads), test_arena, &found, &test_error));
    uint32_t *labels = arena_array(test_arena, x.rows, sizeof *labels);
    float *distances = arena_array(test_arena, x.rows, sizeof *distances);
    const center_set *centers = centers_prepare(test_arena, found.centers);
    assert_ok(centers_assign(centers, x, nullptr, test_arena, labels, distances, &test_error));
    ck_assert_mem_eq(labels, found.labels, x.rows * sizeof *labels);
    ck_assert_mem_eq(distances, found.distances, x.rows * sizeof *distances);

    size_t *sizes = arena_zeroed(test_arena, found.centers.rows, sizeof *sizes);
    for (size_t row = 0; row < x.rows; row++)
        sizes[labels[row]]++;
    for (size_t c = 0; c < found.centers.rows; c++)
        ck_assert(sizes[c] > 0 && (c == 0 || sizes[c] <= sizes[c - 1]));
    return found;
}

static matrix means_of(matrix x, const uint32_t *labels, size_t k)
{
    double *sums = arena_zeroed(test_arena, k * x.cols, sizeof *sums);
    double *sizes = arena_zeroed(test_arena, k, sizeof *sizes);
    for (size_t row = 0; row < x.rows; row++) {
        sizes[labels[row]]++;
        for (size_t col = 0; col < x.cols; col++)
            sums[labels[row] * x.cols + col] += matrix_row(x, row)[col];
    }
    matrix means = matrix_new(test_arena, k, x.cols);
    for (size_t i = 0; i < k * x.cols; i++)
        means.values[i] = (float)(sums[i] / sizes[i / x.cols]);
    return means;
}

static double inertia_of(matrix x, const uint32_t *labels, size_t k)
{
    matrix means = means_of(x, labels, k);
    double sum = 0;
    for (size_t row = 0; row < x.rows; row++)
        sum += naive_square(matrix_row(x, row), matrix_row(means, labels[row]), x.cols);
    return sum;
}

static double inertia_of_blobs(matrix x, size_t blobs)
{
    uint32_t *labels = arena_array(test_arena, x.rows, sizeof *labels);
    for (size_t row = 0; row < x.rows; row++)
        labels[row] = (uint32_t)(row % blobs);
    return inertia_of(x, labels, blobs);
}

START_TEST(ends_with_each_centre_at_its_mean)
{
    if (!use_instruction_set(_i))
        return;
    for (size_t cols = 1; cols < 40; cols += 9) {
        matrix x = blob_points(700, cols, 5, 1, cols);
        kmeans_result found = fit(x, options_for(9, 0), 1);
        matrix means = means_of(x, found.labels, 9);
        ck_assert(found.converged);
        ck_assert_double_lt(naive_square(means.values, found.centers.values, 9 * cols), 1e-10);
    }
}

START_TEST(finds_the_planted_optimum)
{
    static const struct {
        size_t rows, cols, blobs;
        double spread;
    } cases[] = {{2000, 2, 40, 30}, {SAMPLED_ROWS, 3, 25, 10}, {1500, 60, 30, 1}, {600, 1, 6, 100}};
    for (uint64_t seed = 0; seed < 4; seed++) {
        size_t k = cases[_i].blobs;
        matrix x = blob_points(cases[_i].rows, cases[_i].cols, k, cases[_i].spread, seed);
        kmeans_result found = fit(x, options_for(k, seed), 1);
        ck_assert_double_le(inertia_of(x, found.labels, k), 1.001 * inertia_of_blobs(x, k));
    }
}

START_TEST(keeps_a_tiny_far_cluster_even_beside_a_wild_outlier)
{
    matrix x = blob_points(4 * SAMPLED_ROWS, 2, 3, 20, 1);
    matrix_row(x, 77)[0] = 1e9f;
    matrix_row(x, 5000)[1] = matrix_row(x, 90000)[1] = 3000;
    for (uint64_t seed = 0; seed < 5; seed++) {
        kmeans_result found = fit(x, options_for(5, seed), 1);
        ck_assert(found.labels[5000] == 3 && found.labels[90000] == 3 && found.labels[77] == 4);
    }
}

START_TEST(separates_tight_clusters_far_from_the_origin)
{
    matrix x = blob_points(900, 2, 1, 0, 0);
    for (size_t row = 0; row < x.rows; row++)
        matrix_row(x, row)[0] += (row % 2 ? 1e6f : -1e6f) + 20 * (float)(row % 3);
    kmeans_result found = fit(x, options_for(6, 0), 1);
    for (size_t row = 6; row < x.rows; row++)
        ck_assert_uint_eq(found.labels[row], found.labels[row % 6]);
}

START_TEST(stops_at_the_distinct_rows)
{
    static const size_t rows[] = {1, 3, 60, SAMPLED_ROWS};
    matrix x = matrix_new(test_arena, rows[_i], 1);
    for (size_t distinct = 1; distinct <= 3; distinct++) {
        for (size_t row = 0; row < x.rows; row++)
            x.values[row] = 1.1f + 4 * (float)(row % distinct);
        kmeans_result found = fit(x, options_for(5, 0), 1);
        ck_assert_uint_eq(found.centers.rows, size_min(distinct, x.rows));
        ck_assert(found.converged && found.distances[0] == 0);
    }
}

/* Small integers give duplicates and ties, and k runs up to and past the number of rows. */
START_TEST(keeps_its_promises_on_ties)
{
    rng random = rng_new(0, 0);
    for (uint64_t seed = 0; seed < 200; seed++) {
        size_t rows = 1 + rng_below(&random, 80), distinct = 0;
        matrix x = matrix_new(test_arena, rows, 2);
        bool seen[36] = {};
        for (size_t row = 0; row < rows; row++) {
            size_t cell = rng_below(&random, COUNT_OF(seen)), line = cell / 6;
            matrix_row(x, row)[0] = (float)line;
            matrix_row(x, row)[1] = (float)(cell % 6);
            distinct += !seen[cell];
            seen[cell] = true;
        }
        size_t k = 1 + rng_below(&random, 40);
        ck_assert_uint_eq(fit(x, options_for(k, seed), 1).centers.rows, size_min(k, distinct));
    }
}

static matrix grid_points(size_t side)
{
    matrix x = matrix_new(test_arena, side * side, 2);
    for (size_t row = 0; row < x.rows; row++) {
        size_t line = row / side;
        matrix_row(x, row)[0] = (float)line;
        matrix_row(x, row)[1] = (float)(row % side);
    }
    return x;
}

START_TEST(gives_the_same_bytes_on_any_number_of_threads)
{
    matrix x = _i == 0 ? grid_points(20) : blob_points(SAMPLED_ROWS, 6, 30, 1, 0);
    kmeans_options options = options_for(_i == 0 ? 3 : 12, 7);
    kmeans_result alone = fit(x, options, 1);
    for (size_t threads = 2; threads <= 8; threads *= 4)
        ck_assert_mem_eq(fit(x, options, threads).centers.values, alone.centers.values,
                         options.k * x.cols * sizeof(float));
}

START_TEST(keeps_spherical_centres_at_unit_length)
{
    static const float origin[20];
    matrix x = blob_points(600, COUNT_OF(origin), 6, 3, 0);
    for (size_t row = 0; row < x.rows; row++) {
        float length = (float)sqrt(naive_square(matrix_row(x, row), origin, x.cols));
        for (size_t col = 0; col < x.cols; col++)
            matrix_row(x, row)[col] /= length;
    }
    memset(matrix_row(x, x.rows - 1), 0, sizeof origin);
    kmeans_result found = fit(x, (kmeans_options){.k = 6, .max_iter = 300, .spherical = true}, 1);
    for (size_t c = 0; c < 6; c++)
        ck_assert_double_eq_tol(naive_square(matrix_row(found.centers, c), origin, x.cols), 1, 1e-5);
    for (size_t row = 6; row < x.rows - 1; row++)
        ck_assert_uint_eq(found.labels[row], found.labels[row % 6]);
}

START_TEST(says_when_max_iter_cut_it_short)
{
    kmeans_result found =
        fit(blob_points(SAMPLED_ROWS, 4, 1, 0, 0), (kmeans_options){.k = 10, .max_iter = 1}, 1);
    ck_assert(!found.converged && found.iterations == 1);
}

static err_code attempt_fit(void *x, arena *a, err_info *err)
{
    kmeans_result found;
    return kmeans_fit(*(matrix *)x, options_for(2, 0), nullptr, a, &found, err);
}

START_TEST(survives_each_failed_allocation)
{
    matrix x = blob_points(SAMPLED_ROWS, 1, 2, 50, 0);
    fail_each_allocation(attempt_fit, &x);
}

static void *cancel_soon(void *t)
{
    usleep(30000);
    team_cancel(t);
    return nullptr;
}

START_TEST(stops_soon_after_a_cancel)
{
    matrix x = blob_points(40000, 24, 1, 0, 0);
    team *t = team_in(test_arena, 2);
    pthread_t canceler;
    kmeans_result found;
    double start = monotonic_seconds();
    ck_assert_int_eq(pthread_create(&canceler, nullptr, cancel_soon, t), 0);
    assert_fails(kmeans_fit(x, options_for(4000, 0), t, test_arena, &found, &test_error), ERR_CANCELED,
                 "canceled");
    ck_assert_double_lt(monotonic_seconds() - start, 1);
    pthread_join(canceler, nullptr);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, ends_with_each_centre_at_its_mean, 0, ISA_COUNT);
    tcase_add_loop_test(tests, finds_the_planted_optimum, 0, 4);
    tcase_add_test(tests, keeps_a_tiny_far_cluster_even_beside_a_wild_outlier);
    tcase_add_test(tests, separates_tight_clusters_far_from_the_origin);
    tcase_add_loop_test(tests, stops_at_the_distinct_rows, 0, 4);
    tcase_add_test(tests, keeps_its_promises_on_ties);
    tcase_add_loop_test(tests, gives_the_same_bytes_on_any_number_of_threads, 0, 2);
    tcase_add_test(tests, keeps_spherical_centres_at_unit_length);
    tcase_add_test(tests, says_when_max_iter_cut_it_short);
    tcase_add_test(tests, survives_each_failed_allocation);
    tcase_add_test(tests, stops_soon_after_a_cancel);
}
