#include "base/random.h"
#include "ml/algorithm.h"
#include "ml/kernels/isa.h"
#include "ml/meanshift/modes.h"
#include "support/documents.h"
#include "support/learning.h"

static size_t naive_window(matrix x, const float *center, double radius, double *shift)
{
    size_t count = 0;
    for (size_t row = 0; row < x.rows; row++) {
        double square = 0;
        for (size_t j = 0; j < x.cols; j++)
            square += pow((double)matrix_row(x, row)[j] - center[j], 2);
        for (size_t j = 0; square <= radius * radius && j < x.cols; j++)
            shift[j] += matrix_row(x, row)[j] - center[j];
        count += square <= radius * radius;
    }
    return count;
}

/* Whole numbers, so that distances are exact and many lie on the window's edge. */
START_TEST(a_window_holds_what_a_scan_finds)
{
    enum { ROWS = 1500, MOST_COLS = 128 };
    static const size_t widths[] = {1, 2, 5, MOST_COLS};
    static float lanes[MOST_COLS * WINDOW_SCRATCH];
    const char *chosen;
    if (ml_choose_instruction_set((const char *[]){"base", "avx2", "avx512"}[_i], &chosen, &test_error) !=
        ERR_OK)
        return;
    for (size_t w = 0; w < COUNT_OF(widths); w++) {
        matrix x = matrix_new(test_arena, ROWS, widths[w]);
        for (size_t i = 0; i < ROWS * x.cols; i++)
            x.values[i] = (float)(i * i * 2654435761U % 10007 % 13);
        terrain land;
        assert_ok(terrain_survey(x, nullptr, nullptr, test_arena, &land, &test_error));
        for (size_t row = 0; row < 80; row++) {
            double expected[MOST_COLS] = {}, got[MOST_COLS];
            size_t count = ISA_PICK(window_kernels)
                               ->sum_window(&land.summed, matrix_row(x, row), (float)row, lanes, got);
            ck_assert_uint_eq(count, naive_window(x, matrix_row(x, row), (double)row, expected));
            ck_assert_mem_eq(got, expected, x.cols * sizeof *got);
        }
    }
}

START_TEST(repeated_values_get_a_bandwidth_that_parts_them)
{
    trained m = train_model("{'algorithm':'meanshift','scale':'none'}",
                            typed_table("v\n4\n4\n4\n4\n4\n9\n9\n9\n9\n9"));
    ck_assert_double_eq(model_metric(m, "clusters"), 2);
    assert_holds(report_text(m, "params"), "'bandwidth':2.5");
}

START_TEST(groups_are_found_with_no_parameters)
{
    static const struct {
        size_t cols, groups;
        const char *metric;
    } cases[] = {{2, 3, "euclidean"}, {3, 9, "euclidean"}, {128, 4, "euclidean"}, {16, 3, "cosine"}};
    size_t groups = cases[_i].groups;
    trained m = train_model(textf("{'algorithm':'meanshift','params':{'metric':'%s'}}", cases[_i].metric),
                            blob_table(1800, cases[_i].cols, groups, 3));
    const int64_t *clusters = model_column(m, "rows", "cluster")->integers;
    size_t agreeing = 0;
    for (size_t row = groups; row < 1800; row++)
        agreeing += clusters[row] == clusters[row - groups] && clusters[row] != clusters[row - 1];
    ck_assert_uint_gt(agreeing, 1700);
}

START_TEST(the_order_of_the_rows_changes_nothing)
{
    enum { ROWS = 2000 };
    const char *job = "{'algorithm':'meanshift','params':{'bandwidth':0.05}}";
    const table *data = blob_table(ROWS, 2, 4, 5);
    uint32_t reversed[ROWS];
    for (uint32_t row = 0; row < ROWS; row++)
        reversed[row] = ROWS - 1 - row;
    const int64_t *forth = model_column(train_model(job, data), "rows", "cluster")->integers;
    const int64_t *back =
        model_column(train_model(job, table_take(test_arena, data, reversed, ROWS)), "rows", "cluster")
            ->integers;
    for (size_t row = 0; row < ROWS; row++)
        ck_assert_int_eq(forth[row], back[reversed[row]]);
}

/* So many rows are scouted on a sample, which holds only a row or two of the small group. */
START_TEST(scouting_keeps_the_peaks_of_large_and_small_groups)
{
    enum { ROWS = 200000, COLS = 4, SMALL = 8 };
    matrix x = matrix_new(test_arena, ROWS, COLS);
    rng random = rng_new(1, 0);
    for (size_t row = 0; row < ROWS; row++) {
        double center = row < SMALL ? 40 : 20 * (double)(row % 2), spread = row < SMALL ? 0.1 : 1;
        for (size_t j = 0; j < COLS; j++)
            matrix_row(x, row)[j] = (float)(center + spread * rng_normal(&random));
    }
    terrain land;
    modes found;
    assert_ok(terrain_survey(x, (double[COLS]){}, nullptr, test_arena, &land, &test_error));
    assert_ok(modes_find(&land, 4, nullptr, test_arena, &found, &test_error));
    ck_assert_uint_eq(found.peaks.rows, 3);
    for (size_t i = 0; i < found.peaks.rows; i++) {
        double shift[COLS] = {};
        size_t count = naive_window(x, matrix_row(found.peaks, i), 4, shift);
        ck_assert(i == 2 ? count == SMALL : count > ROWS / 3);
        ck_assert_double_lt(fabs(shift[0]) / (double)count, 0.004);
    }
}

START_TEST(one_bell_is_one_cluster_with_a_warning)
{
    assert_holds(report_text(train_model("{'algorithm':'meanshift'}", blob_table(3000, 2, 1, 1)), "warnings"),
                 "One cluster");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_window_holds_what_a_scan_finds, 0, ISA_COUNT);
    tcase_add_test(tests, repeated_values_get_a_bandwidth_that_parts_them);
    tcase_add_loop_test(tests, groups_are_found_with_no_parameters, 0, 4);
    tcase_add_test(tests, the_order_of_the_rows_changes_nothing);
    tcase_add_test(tests, scouting_keeps_the_peaks_of_large_and_small_groups);
    tcase_add_test(tests, one_bell_is_one_cluster_with_a_warning);
}
