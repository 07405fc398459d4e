/* DBSCAN against a naive reference, and the algorithm from a table to its answers. */
#include "ml/dbscan/dbscan.h"
#include "support/learning.h"
#include "support/points.h"

static dbscan_result fit_points(matrix x, dbscan_options options, size_t threads)
{
    kd_tree tree;
    dbscan_result found;
    team *t = team_in(test_arena, threads);
    assert_ok(kd_build(x, t, test_arena, &tree, &test_error));
    assert_ok(dbscan_fit((fine_matrix){.x = x}, &tree, options, t, test_arena, &found, &test_error));
    return found;
}

/* Whole numbers: every distance is exact, and ties and duplicates abound. */
static matrix whole_points(size_t rows, size_t cols, uint64_t seed)
{
    matrix x = blob_points(rows, cols, 5, 4, seed);
    for (size_t i = 0; i < rows * cols; i++)
        x.values[i] = roundf(x.values[i] * (cols == 1 ? 30.0F : 4.0F));
    return x;
}

static double square_between(matrix x, size_t one, size_t other)
{
    return naive_square(matrix_row(x, one), matrix_row(x, other), x.cols);
}

static bool is_less(matrix x, size_t one, size_t other)
{
    size_t j = 0;
    while (j + 1 < x.cols && matrix_row(x, one)[j] == matrix_row(x, other)[j])
        j++;
    return matrix_row(x, one)[j] < matrix_row(x, other)[j];
}

static void flood(const double *squares, size_t rows, double limit, const bool *core, size_t row,
                  int32_t *labels)
{
    for (size_t other = 0; other < rows; other++) {
        if (core[other] && labels[other] == CLUSTER_NOISE && squares[row * rows + other] <= limit) {
            labels[other] = labels[row];
            flood(squares, rows, limit, core, other, labels);
        }
    }
}

/* Each cluster is numbered by one of its rows. */
static int32_t *naive_labels(matrix x, const double *squares, double limit, size_t min_samples)
{
    bool *core = arena_array(test_arena, x.rows, sizeof *core);
    int32_t *labels = arena_array(test_arena, x.rows, sizeof *labels);
    for (size_t row = 0; row < x.rows; row++) {
        size_t count = 0;
        for (size_t other = 0; other < x.rows; other++)
            count += squares[row * x.rows + other] <= limit;
        core[row] = count >= min_samples;
        labels[row] = CLUSTER_NOISE;
    }
    for (size_t row = 0; row < x.rows; row++) {
        if (core[row] && labels[row] == CLUSTER_NOISE) {
            labels[row] = (int32_t)row;
            flood(squares, x.rows, limit, core, row, labels);
        }
    }
    for (size_t row = 0; row < x.rows; row++) {
        const double *to = squares + row * x.rows;
        size_t best = SIZE_MAX;
        for (size_t other = 0; other < x.rows; other++)
            if (core[other] && to[other] <= limit &&
                (best == SIZE_MAX || to[other] < to[best] ||
                 (to[other] == to[best] && is_less(x, other, best))))
                best = other;
        labels[row] = best == SIZE_MAX ? CLUSTER_NOISE : labels[best];
    }
    return labels;
}

static void check_against_naive(matrix x, const double *squares, double limit, size_t min_samples)
{
    dbscan_result found = fit_points(x, (dbscan_options){sqrt(limit), min_samples}, 3);
    const int32_t *expected = naive_labels(x, squares, limit, min_samples);
    size_t count = 0, wrong = 0;
    for (size_t row = 0; row < x.rows; row++) {
        count += expected[row] == (int32_t)row;
        if (expected[row] == CLUSTER_NOISE)
            wrong += found.labels[row] != CLUSTER_NOISE;
        else
            wrong += found.labels[row] == CLUSTER_NOISE || found.labels[row] != found.labels[expected[row]];
    }
    ck_assert_msg(wrong == 0 && count == found.count, "%zu columns, limit %g: %zu wrong", x.cols, limit,
                  wrong);
    int32_t *assigned = arena_array(test_arena, x.rows, sizeof *assigned);
    assert_ok(dbscan_assign(&found.model, (fine_matrix){.x = x}, nullptr, test_arena, assigned, &test_error));
    ck_assert_mem_eq(assigned, found.labels, x.rows * sizeof *assigned);
}

START_TEST(agrees_with_a_naive_reference)
{
    if (!use_instruction_set(_i))
        return;
    static const size_t widths[] = {1, 2, 3, 8, 17, 128}, min_samples[] = {1, 5, 12, 90};
    for (size_t w = 0; w < COUNT_OF(widths); w++) {
        matrix x = whole_points(613, widths[w], w);
        double *squares = arena_array(test_arena, x.rows * x.rows, sizeof *squares);
        for (size_t i = 0; i < x.rows * x.rows; i++)
            squares[i] = square_between(x, i / x.rows, i % x.rows);
        double cols = (double)x.cols, usual = 32 * cols * pow(0.03, 1 / sqrt(cols));
        for (size_t m = 0; m < COUNT_OF(min_samples); m++) {
            check_against_naive(x, squares, ceil(usual), min_samples[m]);
            check_against_naive(x, squares, ceil(usual * (double)(1 + m * m)), min_samples[m]);
        }
    }
}

START_TEST(the_order_of_the_rows_changes_nothing)
{
    matrix x = whole_points(5000, 3, 9);
    uint32_t *order = arena_array(test_arena, x.rows, sizeof *order);
    for (size_t row = 0; row < x.rows; row++)
        order[row] = (uint32_t)(row * 1237 % x.rows);
    matrix shuffled = matrix_take(test_arena, x, order, x.rows);
    dbscan_options options = {_i ? NAN : 1, 4}, again = options;
    assert_ok(dbscan_choose(x, nullptr, test_arena, &options, &test_error));
    assert_ok(dbscan_choose(shuffled, nullptr, test_arena, &again, &test_error));
    dbscan_result one = fit_points(x, options, 1), other = fit_points(shuffled, again, 4);
    ck_assert_uint_gt(one.count, 1);
    for (size_t row = 0; row < x.rows; row++)
        ck_assert_int_eq(other.labels[row], one.labels[order[row]]);
}

START_TEST(ten_billion_pairs_are_one_cluster)
{
    ck_assert_uint_eq(
        fit_points(blob_points(100000, 2, 1, 0, 1), (dbscan_options){50, _i ? 90000 : 5}, 2).count, 1);
}

static const char *job(const char *params)
{
    return arena_printf(test_arena, "{'algorithm':'dbscan','params':{%s},'scale':'none'}", params);
}

static const char *labels_text(const column *labels)
{
    const char *text = "";
    for (size_t row = 0; row < labels->rows; row++)
        text = arena_printf(test_arena, "%s%s%d", text, row ? " " : "", (int)labels->integers[row]);
    return text;
}

#define assert_fitted(m, expected) ck_assert_str_eq(labels_text(model_column(m, "rows", "cluster")), expected)
#define assert_predicts(m, rows, expected) \
    ck_assert_str_eq(labels_text(table_find(predictions(m, typed_table(rows)), "cluster")), expected)

START_TEST(a_border_point_joins_no_clusters)
{
    trained m =
        train_model(job("'eps':1,'min_samples':4"), typed_table("x\n4\n3.75\n3.5\n3\n2\n1\n0.5\n0.25\n0"));
    assert_fitted(m, "1 1 1 1 0 0 0 0 0");
    assert_predicts(m, "x\n2\n2.01\n5\n5.01\n-1e30", "0 1 1 -1 -1");
}

START_TEST(eps_is_inclusive_whatever_the_mean)
{
    trained m =
        train_model(job("'eps':1,'min_samples':2"), typed_table("x\n0\n1\n2\n3\n4\n9\n10\n11\n12\n13\n40"));
    assert_fitted(m, "0 0 0 0 0 1 1 1 1 1 -1");
}

START_TEST(pairs_closer_to_eps_than_a_float_can_tell_are_judged_exactly)
{
    /* Floats are 2 apart out there. */
    const char *rows = "x\n-3e7\n-30000000.99\n-30000002\n3e7\n30000001.01\n30000002.01";
    trained m = train_model(job("'eps':1,'min_samples':2"), typed_table(rows));
    assert_fitted(m, "0 0 -1 -1 1 1");
    assert_predicts(m, rows, "0 0 -1 -1 1 1");
    assert_predicts(m, "x\n30000003\n30000003.02", "1 -1");
}

START_TEST(duplicates_need_no_parameters)
{
    table *data = blob_table(60000, 2, 1, 0);
    for (size_t row = 0; row < data->rows; row++)
        data->columns[0]->numbers[row] = data->columns[1]->numbers[row] = (double)(row % 2 * 8);
    trained m = train_model(job(""), data);
    ck_assert(model_metric(m, "clusters") == 2 && model_metric(m, "noise") == 0);
    assert_predicts(m, "x0,x1\n8,8.001\n0,0\n4,4", "1 0 -1");
}

START_TEST(chosen_parameters_find_the_groups_and_can_be_given_back)
{
    const table *data = blob_table(_i ? 40000 : 600, 3, 4, 2);
    trained m = train_model(job(""), data);
    ck_assert(model_metric(m, "clusters") == 4 && model_metric(m, "noise") < 0.02 * (double)data->rows);
    const char *same = arena_printf(test_arena, "{'algorithm':'dbscan','params':%s,'scale':'none'}",
                                    report_text(m, "params"));
    ck_assert_mem_eq(model_column(m, "rows", "cluster")->integers,
                     model_column(train_model(same, data), "rows", "cluster")->integers,
                     data->rows * sizeof(int64_t));
}

START_TEST(all_may_be_noise)
{
    trained m = train_model(job("'eps':0.5,'min_samples':2"), typed_table("x\n1\n2\n3"));
    assert_fitted(m, "-1 -1 -1");
    assert_predicts(m, "x\n1", "-1");
    assert_holds(report_text(m, "warnings"), "Nearly all rows are noise");
}

START_TEST(cosine_compares_directions)
{
    /* 1 - cos is 0.005 from (1, 0) to (10, 1), and 0.019 to (10, 2). */
    trained m = train_model("{'algorithm':'dbscan','params':{'metric':'cosine','eps':0.01,'min_samples':2}}",
                            typed_table("a,b\n1,0\n500,0\n10,1\n0,3\n0,70\n-4,-4"));
    assert_fitted(m, "0 0 0 1 1 -1");
    assert_predicts(m, "a,b\n10,-1\n10,-2", "0 -1");
}

static const char globe_job[] =
    "{'algorithm':'dbscan','params':{'metric':'haversine','eps':112,'min_samples':2}}";

START_TEST(haversine_crosses_the_antimeridian)
{
    /* At 60 degrees north, 0.002 degrees of longitude are 111.2 m. */
    static const char *const tables[] = {
        "lat,lon\n60,179.999\n60,-179.999\n60,-179.997\n60,179.9969\n90,0\n90,135",
        "lon,lat\n179.999,60\n-179.999,60\n-179.997,60\n179.9969,60\n0,90\n135,90",
    };
    trained m = train_model(globe_job, typed_table(tables[_i]));
    assert_fitted(m, "0 0 0 -1 1 1");
    assert_predicts(m, "lat,lon\n60,180\n60,-180\n60,180.002\n60,0", "0 0 0 -1");
}

START_TEST(haversine_is_exact_all_over_the_globe)
{
    /* 112 m are 0.00100724 degrees of latitude: these pairs are 5 mm nearer or farther. */
    const char *rows = "lat,lon\n10,0\n10.0010072,0\n-40,170\n-40.0010073,170\n55,-90\n55.0010072,-90\n"
                       "-70,80\n-70.0010073,80";
    trained m = train_model(globe_job, typed_table(rows));
    ck_assert(model_metric(m, "clusters") == 2 && model_metric(m, "noise") == 4);
    assert_predicts(m, "lat,lon\n-40,170\n-70,80\n9.9989927,0\n54.9989927,-90", "-1 -1 -1 -1");
}

START_TEST(degrees_out_of_range_are_refused)
{
    assert_fails(training_error(globe_job, typed_table("lat,lon\n91,0\n1,1")), ERR_INVALID, "latitude");
    assert_fails(training_error(globe_job, typed_table("lat,lon\n0,0\n1,-400")), ERR_INVALID, "longitude");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, agrees_with_a_naive_reference, 0, ISA_COUNT);
    tcase_add_loop_test(tests, the_order_of_the_rows_changes_nothing, 0, 2);
    tcase_add_loop_test(tests, ten_billion_pairs_are_one_cluster, 0, 2);
    tcase_add_test(tests, a_border_point_joins_no_clusters);
    tcase_add_test(tests, eps_is_inclusive_whatever_the_mean);
    tcase_add_test(tests, pairs_closer_to_eps_than_a_float_can_tell_are_judged_exactly);
    tcase_add_test(tests, duplicates_need_no_parameters);
    tcase_add_loop_test(tests, chosen_parameters_find_the_groups_and_can_be_given_back, 0, 2);
    tcase_add_test(tests, all_may_be_noise);
    tcase_add_test(tests, cosine_compares_directions);
    tcase_add_loop_test(tests, haversine_crosses_the_antimeridian, 0, 2);
    tcase_add_test(tests, haversine_is_exact_all_over_the_globe);
    tcase_add_test(tests, degrees_out_of_range_are_refused);
}
