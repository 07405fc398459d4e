#include <math.h>

#include "base/random.h"
#include "ml/kmeans/kmeans.h"
#include "support/points.h"
#include "support/suite.h"

static kmeans_choice choose(matrix x, size_t k_min, size_t k_max, size_t threads)
{
    kmeans_choice choice;
    kmeans_options options = {.k = k_max, .max_iter = 300};
    assert_ok(
        kmeans_choose(x, k_min, options, team_in(test_arena, threads), test_arena, &choice, &test_error));
    return choice;
}

START_TEST(recovers_separate_blobs)
{
    static const size_t shapes[][3] = {{60, 3, 3}, {1000, 4, 7}, {40000, 5, 12}, {500, 80, 5}};
    kmeans_choice choice = choose(blob_points(shapes[_i][0], shapes[_i][1], shapes[_i][2], 15, 1), 2, 20, 1);
    ck_assert_uint_eq(choice.k, shapes[_i][2]);
    ck_assert(choice.has_clusters);
}

START_TEST(recovers_groups_along_one_column)
{
    matrix x = matrix_new(test_arena, 900, 1);
    rng random = rng_new(0, 0);
    for (size_t row = 0; row < x.rows; row++)
        x.values[row] = (float)(8 * (double)(row % 3) + rng_uniform(&random));
    ck_assert_uint_eq(choose(x, 2, 20, 1).k, 3);
}

START_TEST(finds_no_clusters_in_noise)
{
    size_t cols = (size_t[]){1, 2, 3, 20}[_i];
    matrix x = blob_points(1500, cols, 1, 0, 0);
    ck_assert_msg(!choose(x, 2, 20, 1).has_clusters, "a bell");
    for (size_t row = 0; row < x.rows; row++)
        for (size_t col = 1; col < cols; col++)
            matrix_row(x, row)[col] += 3 * matrix_row(x, row)[0];
    ck_assert_msg(!choose(x, 2, 20, 1).has_clusters, "correlated columns");
    rng random = rng_new(0, 0);
    for (size_t i = 0; i < x.rows * cols; i++)
        x.values[i] = (float)rng_uniform(&random);
    ck_assert_msg(!choose(x, 2, 20, 1).has_clusters, "a box");
}

START_TEST(reports_the_curve_for_all_rows)
{
    matrix x = blob_points(40000, 3, 4, 15, 1);
    kmeans_choice choice = choose(x, 3, 9, 1);
    ck_assert_uint_eq(choice.curve_count, 7);
    for (size_t i = 0; i < choice.curve_count; i++) {
        kmeans_curve_point p = choice.curve[i];
        double ratio = p.between_ratio / (1 - p.between_ratio) * (double)(x.rows - p.k) / (double)(p.k - 1);
        ck_assert_uint_eq(p.k, 3 + i);
        ck_assert_double_eq_tol(p.score / ratio, 1, 1e-9);
    }
    ck_assert_double_eq_tol(choice.curve[1].inertia / (double)(x.rows * x.cols), 1, 0.05);
    ck_assert_mem_eq(choose(x, 3, 9, 8).curve, choice.curve, 7 * sizeof *choice.curve);
}

START_TEST(stops_at_the_distinct_rows)
{
    matrix x = matrix_new(test_arena, 60, 1);
    for (size_t distinct = 1; distinct <= 4; distinct++) {
        for (size_t row = 0; row < x.rows; row++)
            x.values[row] = (float)(row % distinct);
        kmeans_choice choice = choose(x, 3, 20, 1);
        ck_assert_uint_eq(choice.k, distinct);
        ck_assert(isnan(choice.curve[choice.curve_count - 1].score));
    }
    ck_assert_uint_eq(choose((matrix){x.values, 1, 1}, 2, 20, 1).k, 1);
}

static err_code attempt_choice(void *x, arena *a, err_info *err)
{
    kmeans_choice choice;
    return kmeans_choose(*(matrix *)x, 2, (kmeans_options){.k = 3, .max_iter = 300}, nullptr, a, &choice,
                         err);
}

START_TEST(survives_each_failed_allocation)
{
    matrix x = blob_points(7000, 2, 2, 50, 0);
    fail_each_allocation(attempt_choice, &x);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, recovers_separate_blobs, 0, 4);
    tcase_add_test(tests, recovers_groups_along_one_column);
    tcase_add_loop_test(tests, finds_no_clusters_in_noise, 0, 4);
    tcase_add_test(tests, reports_the_curve_for_all_rows);
    tcase_add_test(tests, stops_at_the_distinct_rows);
    tcase_add_test(tests, survives_each_failed_allocation);
}
