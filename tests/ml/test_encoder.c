#include <stdlib.h>

#include "base/random.h"
#include "ml/features/encoder.h"
#include "support/learning.h"

/* Every column is a feature. */
static err_code try_fitting(const table *data, encoder_options options, encoder *out)
{
    ml_spec spec = {.limits = test_ml_limits};
    ml_training training = {.spec = &spec, .scratch = test_arena, .draft = draft_new(test_arena, "test")};
    feature_profile *profiles = arena_array(test_arena, data->column_count, sizeof *profiles);
    for (size_t i = 0; i < data->column_count; i++)
        assert_ok(profile_column(data->columns[i], SIZE_MAX, nullptr, test_arena, &profiles[i], &test_error));
    return encoder_fit(&training, (feature_list){profiles, data->column_count}, options, out, &test_error);
}

static encoder fitted_on(const char *data, scale_kind scale)
{
    encoder e;
    assert_ok(try_fitting(typed_table(data), (encoder_options){.scale = scale}, &e));
    return e;
}

static encoded_rows encoded(const encoder *e, const table *rows)
{
    encoded_rows out;
    assert_ok(encoder_apply(e, rows, nullptr, test_arena, &out, &test_error));
    return out;
}

/* `expected` is the matrix's values, with spaces between them. */
static void assert_encodes(encoder e, const char *rows, const char *expected)
{
    matrix x = encoded(&e, typed_table(rows)).x;
    char *rest = (char *)expected;
    for (size_t i = 0; i < x.rows * x.cols; i++) {
        double value = strtod(rest, &rest);
        ck_assert_msg(fabs(x.values[i] - value) <= 1e-4 * fmax(1, fabs(value)), "value %zu of '%s' is %g", i,
                      expected, x.values[i]);
    }
    ck_assert_str_eq(rest, "");
}

START_TEST(each_scale_centres_and_fills)
{
    const char *data = "v:i\n0\n2\n4\n\n6\n18", *rows = "v\n6\n\n24";
    assert_encodes(fitted_on(data, SCALE_AUTO), rows, "0 0 2.84605");
    assert_encodes(fitted_on(data, SCALE_STANDARD), rows, "0 0 2.84605");
    assert_encodes(fitted_on(data, SCALE_ROBUST), rows, "0.5 0 5");
    assert_encodes(fitted_on(data, SCALE_MINMAX), rows, "0 0 1");
    assert_encodes(fitted_on(data, SCALE_NONE), rows, "0 0 18");
}

START_TEST(robust_falls_back_on_the_deviation)
{
    assert_encodes(fitted_on("v\n0\n0\n0\n0\n10", SCALE_ROBUST), "v\n0\n10", "0 2.5");
}

START_TEST(extreme_values_keep_their_shape)
{
    const char *datasets[] = {"v\n-1.7e308\n1.7e308", "v\n1e300\n3e300", "v\n1e-300\n3e-300",
                              "v\n1700000000.25\n1700000000.5"};
    for (size_t i = 0; i < COUNT_OF(datasets); i++) {
        assert_encodes(fitted_on(datasets[i], SCALE_STANDARD), datasets[i], "-1 1");
        assert_encodes(fitted_on(datasets[i], SCALE_ROBUST), datasets[i], "-1 1");
        assert_encodes(fitted_on(datasets[i], SCALE_MINMAX), datasets[i], "-0.5 0.5");
        encoder e = fitted_on(datasets[i], SCALE_NONE);
        matrix x = encoded(&e, typed_table(datasets[i])).x;
        ck_assert(x.values[1] > 0.01 && x.values[1] <= 1 && x.values[0] == -x.values[1]);
    }
    assert_encodes(fitted_on("v\n0\n1", SCALE_STANDARD), "v\n1e308\n-1e308", "1e15 -1e15");
}

START_TEST(cosine_only_normalises_rows)
{
    encoder e;
    encoder_options options = {.scale = SCALE_STANDARD, .metric = METRIC_COSINE};
    assert_ok(try_fitting(typed_table("a,b\n3,400\n5,0"), options, &e));
    assert_encodes(e, "a,b\n3,4\n0,0\n,3", "0.6 0.8 0 0 0.8 0.6");
}

START_TEST(categories_match_however_they_are_typed)
{
    encoder e = fitted_on("city:t,vip:b\nOslo,1\nKöln,0\n KÖLN ,0\n ,", SCALE_STANDARD);
    assert_encodes(e, "city:t,vip:b\nko\xcc\x88ln,0\nOSLO,1\nRome,0\n,",
                   "0.5 0 0 0 0.5 0.70711 0 0 0 0.5 0 0");

    const table *rows = typed_table("vip:b,city:t\n0,Oslo\n,Rome\n1,");
    encoded_rows found = encoded(&e, rows);
    table *answers = table_new(test_arena, rows->rows);
    encoder_add_warnings(&e, &found, nullptr, answers);
    ck_assert_str_eq(rows_text(answers, 0, 1), "{}");
    assert_holds(rows_text(answers, 1, 1), "'city' was 'Rome'");
    assert_holds(rows_text(answers, 1, 1), "'vip' was missing");
    assert_holds(rows_text(answers, 2, 1), "'city' was missing");
}

START_TEST(rare_levels_take_no_room)
{
    const char *names[300];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = arena_printf(test_arena, "level %zu", i);
    table *data = table_new(test_arena, 310);
    add_category(data, "c0", names, COUNT_OF(names));
    encoder e;
    assert_ok(try_fitting(data, (encoder_options){}, &e));
    ck_assert_uint_eq(e.width, 64);
    encoded_rows found = encoded(&e, data);
    ck_assert(!found.has_gaps);
    for (size_t j = 0; j < e.width; j++)
        ck_assert(matrix_row(found.x, 299)[j] == 0 && matrix_row(found.x, 305)[j] == (j == 5 ? 0.5 : 0));

    for (size_t i = 1; i < 8; i++)
        add_category(data, arena_printf(test_arena, "c%zu", i), names, COUNT_OF(names));
    assert_fails(try_fitting(data, (encoder_options){}, &e), ERR_INVALID, "--max-features");
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double sorted_quantile(const double *sorted, size_t count, double share)
{
    double position = share * (double)(count - 1);
    double below = sorted[(size_t)floor(position)], above = sorted[(size_t)ceil(position)];
    return below + (above - below) * (position - floor(position));
}

START_TEST(statistics_match_naive_ones)
{
    rng r = rng_new(_i, 0);
    size_t rows = _i == 0 ? 40000 : 1 + rng_below(&r, 50), count = 0;
    column *c = column_new(test_arena, "v", COLUMN_NUMBER, rows);
    double *values = arena_array(test_arena, rows, sizeof *values), mean = 0, squares = 0;
    for (size_t row = 0; row < rows; row++)
        c->numbers[row] = row % 7 == 1 ? NAN : (values[count++] = 1e6 + (double)rng_below(&r, 9));
    qsort(values, count, sizeof *values, ascending);
    for (size_t i = 0; i < count; i++)
        mean += values[i];
    mean /= (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);

    moments m;
    assert_ok(numbers_moments(c, nullptr, test_arena, &m, &test_error));
    ck_assert(m.count == count && m.min == values[0] && m.max == values[count - 1]);
    ck_assert_double_eq_tol(m.mean, mean, 1e-9);
    ck_assert_double_eq_tol(m.spread, sqrt(squares / (double)count), 1e-9);
    quartiles q = numbers_quartiles(c, arena_array(test_arena, rows, sizeof(double)));
    ck_assert_double_eq(q.lower, sorted_quantile(values, count, 0.25));
    ck_assert_double_eq(q.median, sorted_quantile(values, count, 0.5));
    ck_assert_double_eq(q.upper, sorted_quantile(values, count, 0.75));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_scale_centres_and_fills);
    tcase_add_test(tests, robust_falls_back_on_the_deviation);
    tcase_add_test(tests, extreme_values_keep_their_shape);
    tcase_add_test(tests, cosine_only_normalises_rows);
    tcase_add_test(tests, categories_match_however_they_are_typed);
    tcase_add_test(tests, rare_levels_take_no_room);
    tcase_add_loop_test(tests, statistics_match_naive_ones, 0, 20);
}
