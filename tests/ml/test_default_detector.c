#include <math.h>

#include "ml/anomaly/algorithms.h"
#include "ml/anomaly/detector.h"
#include "ml/anomaly/draws.h"
#include "support/points.h"
#include "support/suite.h"

typedef struct {
    const row_draws *draws;
    float *scores; /* Of the training rows. */
} fitted;

static fitted fit(matrix x, uint64_t seed)
{
    const detector *scorer = anomaly_algorithm.variant;
    ml_training training = {
        .spec = &(ml_spec){.seed = seed}, .scratch = test_arena, .draft = draft_new(test_arena, "anomaly")};
    float *scores = arena_array(test_arena, x.rows, sizeof *scores);
    assert_ok(scorer->fit(&training, x, scores, &test_error));
    ml_opening opening = {.artifact = &training.draft.artifact, .arena = test_arena};
    assert_ok(scorer->open(&opening, x.cols, &test_error));
    return (fitted){opening.state, scores};
}

static float *score(fitted model, matrix x)
{
    const detector *scorer = anomaly_algorithm.variant;
    float *scores = arena_array(test_arena, x.rows, sizeof *scores);
    assert_ok(scorer->score(model.draws, x, nullptr, test_arena, scores, &test_error));
    return scores;
}

static matrix part(matrix x, size_t first, size_t count)
{
    return (matrix){matrix_row(x, first), count, x.cols};
}

static float *naive_map(const yardstick *y, const float *row)
{
    float *mapped = arena_array(test_arena, y->axes.rows, sizeof *mapped);
    for (size_t to = 0; to < y->axes.rows; to++) {
        double sum = 0;
        for (size_t col = 0; col < y->axes.rows; col++)
            if (col / YARDSTICK_BAND == to / YARDSTICK_BAND)
                sum +=
                    yardstick_deviation(y, col, row[col]) * matrix_row(y->weights, col)[to % YARDSTICK_BAND];
        mapped[to] = (float)sum;
    }
    return mapped;
}

/* A training row is known here by its distance of next to nothing from itself. */
static double naive_score(const row_draws *draws, const float *row)
{
    size_t cols = draws->yardstick.axes.rows;
    const float *mapped = naive_map(&draws->yardstick, row);
    double total = 0;
    for (size_t draw = 0; draw < DRAWS; draw++)
        for (size_t size = SMALLEST_DRAW; size <= LARGEST_DRAW; size *= 2) {
            double least = INFINITY;
            for (size_t place = 0; place < size; place++) {
                double sum = 0;
                for (size_t col = 0; col < cols; col++)
                    sum += pow(mapped[col] - matrix_row(draws->values, place * cols + col)[draw], 2);
                if (sum > 1e-11)
                    least = fmin(least, sum);
            }
            total += sqrt(least);
        }
    return total / (DRAWS * DRAW_SIZES);
}

static void check_against_naive(size_t rows, size_t cols)
{
    enum { NEW_ROWS = DRAWS_BATCH + 3 };
    matrix x = blob_points(rows + NEW_ROWS, cols, 3, 2, cols);
    fitted model = fit(part(x, 0, rows), rows);
    const float *together = score(model, part(x, rows, NEW_ROWS));
    for (size_t row = 0; row < rows; row += 33)
        ck_assert_double_eq_tol(model.scores[row] / naive_score(model.draws, matrix_row(x, row)), 1, 1e-4);
    for (size_t i = 0; i < NEW_ROWS; i += 17)
        ck_assert_double_eq_tol(together[i] / naive_score(model.draws, matrix_row(x, rows + i)), 1, 1e-4);
    for (size_t i = 0; i < NEW_ROWS; i++)
        ck_assert_float_eq(*score(model, part(x, rows + i, 1)), together[i]);
}

START_TEST(agrees_with_a_naive_reference_in_any_batch)
{
    static const size_t widths[] = {1, 3, 16, YARDSTICK_BAND + 5}, counts[] = {2, 7, 100};
    if (!use_instruction_set(_i))
        return;
    for (size_t w = 0; w < COUNT_OF(widths); w++)
        for (size_t c = 0; c < COUNT_OF(counts); c++)
            check_against_naive(counts[c], widths[w]);
}

/* The first ODD of ROWS training rows are made anomalies. */
enum { ROWS = 2000, ODD = 40, COLS = 6 };

static double roc_auc(matrix x)
{
    const float *scores = fit(x, 1).scores;
    double wins = 0;
    for (size_t odd = 0; odd < ODD; odd++)
        for (size_t row = ODD; row < ROWS; row++)
            wins += scores[odd] > scores[row];
    return wins / (ODD * (ROWS - ODD));
}

START_TEST(finds_a_wild_value_in_any_column)
{
    matrix x = blob_points(ROWS, COLS, 3, 2, 1);
    for (size_t row = 0; row < ODD; row++)
        matrix_row(x, row)[row % COLS] = 15;
    ck_assert_double_gt(roc_auc(x), 0.999);
}

START_TEST(finds_rows_just_outside_their_cluster)
{
    matrix x = blob_points(ROWS, COLS, 4, 10, 2);
    for (size_t row = 0; row < ODD; row++)
        for (size_t col = 0; col < COLS; col++)
            matrix_row(x, row)[col] += (row >> col) & 1 ? 3 : -3;
    ck_assert_double_gt(roc_auc(x), 0.98);
}

START_TEST(a_cluster_of_equal_anomalies_does_not_hide_itself)
{
    matrix x = blob_points(ROWS, COLS, 1, 0, 3);
    for (size_t i = 0; i < (size_t)ODD * COLS; i++)
        x.values[i] = 3;
    ck_assert_double_gt(roc_auc(x), 0.99);
}

START_TEST(finds_a_broken_correlation)
{
    matrix x = blob_points(ROWS, COLS, 1, 0, 4);
    for (size_t row = 0; row < ROWS; row++) {
        float *values = matrix_row(x, row);
        values[1] = values[0] + values[1] / 10;
        if (row < ODD) {
            values[0] = row % 2 ? 1 : -1;
            values[1] = -values[0];
        }
    }
    ck_assert_double_gt(roc_auc(x), 0.97);
}

START_TEST(neither_a_typo_nor_a_rare_flag_drowns_out_other_anomalies)
{
    matrix x = blob_points(ROWS, COLS, 1, 0, 5);
    for (size_t row = 0; row < ROWS; row++)
        matrix_row(x, row)[1] = row % 50 == 49 ? 1 : 0;
    for (size_t row = 0; row < ODD; row++)
        matrix_row(x, row)[0] = row == 0 ? 1e12F : 9;
    ck_assert_double_gt(roc_auc(x), 0.999);
}

START_TEST(a_long_tail_leaves_alerts_for_the_other_columns)
{
    matrix x = blob_points(ROWS, COLS, 1, 0, 8), odd = blob_points(ODD, COLS, 1, 0, 9);
    for (size_t row = 0; row < ROWS; row++)
        matrix_row(x, row)[0] = expf(2 * matrix_row(x, row)[0]);
    for (size_t row = 0; row < ODD; row++)
        matrix_row(odd, row)[1 + row % (COLS - 1)] = 9;
    fitted model = fit(x, 1);
    const float *scores = score(model, odd);
    for (size_t i = 0; i < ODD; i++) {
        size_t higher = 0;
        for (size_t row = 0; row < ROWS; row++)
            higher += model.scores[row] >= scores[i];
        ck_assert_uint_lt(higher, ROWS / 100);
    }
}

START_TEST(the_score_keeps_growing_and_stays_finite)
{
    matrix x = blob_points(300, COLS, 2, 2, 6), row = blob_points(1, COLS, 1, 0, 7);
    fitted model = fit(x, 1);
    float last = 0;
    for (int power = 2; power <= 15; power++) {
        row.values[2] = powf(10, (float)power);
        float next = *score(model, row);
        ck_assert(isfinite(next) && next > last);
        last = next;
    }
    for (size_t i = 0; i < x.rows * COLS; i++)
        x.values[i] *= 1e-38F;
    ck_assert(isfinite(*score(fit(x, 1), row)));
}

START_TEST(one_row_or_equal_rows_score_zero)
{
    matrix x = {arena_zeroed(test_arena, 20, sizeof(float)), 10, 2};
    ck_assert_float_eq(fit(part(x, 0, 1), 1).scores[0], 0);
    fitted model = fit(x, 1);
    ck_assert_float_eq(model.scores[9], 0);
    ck_assert_float_gt(*score(model, blob_points(1, 2, 1, 0, 1)), 0);
}

/* The share of new rows whose p-value is at most a tenth, over many training sets. */
static double alert_share(size_t rows, size_t cols)
{
    enum { SETS = 60, NEW_ROWS = 100 };
    double alerts = 0;
    for (uint64_t seed = 0; seed < SETS; seed++) {
        matrix x = blob_points(rows + NEW_ROWS, cols, 1, 0, seed);
        fitted model = fit(part(x, 0, rows), seed);
        const float *scores = score(model, part(x, rows, NEW_ROWS));
        for (size_t i = 0; i < NEW_ROWS; i++) {
            size_t as_high = 1;
            for (size_t row = 0; row < rows; row++)
                as_high += model.scores[row] >= scores[i];
            alerts += as_high * 10 <= rows + 1;
        }
    }
    return alerts / (SETS * NEW_ROWS);
}

START_TEST(small_training_sets_keep_the_alert_rate)
{
    static const size_t shapes[][2] = {{19, 3}, {49, 4}, {49, 30}, {199, 8}, {199, 60}};
    ck_assert_double_eq_tol(alert_share(shapes[_i][0], shapes[_i][1]), 0.1, 0.03);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, agrees_with_a_naive_reference_in_any_batch, 0, ISA_COUNT);
    tcase_add_test(tests, finds_a_wild_value_in_any_column);
    tcase_add_test(tests, finds_rows_just_outside_their_cluster);
    tcase_add_test(tests, a_cluster_of_equal_anomalies_does_not_hide_itself);
    tcase_add_test(tests, finds_a_broken_correlation);
    tcase_add_test(tests, neither_a_typo_nor_a_rare_flag_drowns_out_other_anomalies);
    tcase_add_test(tests, a_long_tail_leaves_alerts_for_the_other_columns);
    tcase_add_test(tests, the_score_keeps_growing_and_stays_finite);
    tcase_add_test(tests, one_row_or_equal_rows_score_zero);
    tcase_add_loop_test(tests, small_training_sets_keep_the_alert_rate, 0, 5);
}
