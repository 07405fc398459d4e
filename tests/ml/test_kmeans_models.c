/* The algorithm `kmeans`, from a table to its answers. */
#include "support/learning.h"

static const char *kmeans_job(const char *params, const char *scale)
{
    return arena_printf(test_arena, "{'algorithm':'kmeans','params':{%s},'scale':'%s'}", params, scale);
}

START_TEST(clusters_are_described_in_the_users_units)
{
    const table *data = typed_table("spend,plan:t,vip:b,seen:d\n"
                                    "0.1,Free,0,10\n0.1,free,0,12\n,pro,1,11\n0.1,,0,\n"
                                    "900,pro,1,400\n1100,PRO,1,402");
    trained m =
        train_model("{'algorithm':'kmeans','params':{'k':2},'features':['spend','plan','vip','seen']}", data);
    const table *clusters;
    assert_ok(ml_model_table(m.model, "clusters", &clusters, &test_error));
    ck_assert_str_eq(rows_text(clusters, 0, 1),
                     "{'cluster':0,'name':'Cluster 0','size':4,'share':0.6666666666666666,"
                     "'center':{'spend':0.1,'plan':'Free','vip':false,'seen':'1970-01-12T00:00:00Z'}}");
    assert_holds(rows_text(clusters, 1, 1), "'center':{'spend':1000,'plan':'pro','vip':true,");
    assert_holds(report_text(m, "warnings"), "3 in all");
}

START_TEST(a_large_offset_blurs_no_distance)
{
    double offset = _i == 0 ? 1e6 : 1.7e9;
    table *data = typed_table("t\n0\n1\n3"), *queries = blob_table(1000, 1, 1, 0);
    queries->columns[0]->name = "t";
    for (size_t row = 0; row < data->rows; row++)
        data->columns[0]->numbers[row] += offset;
    for (size_t row = 0; row < queries->rows; row++)
        queries->columns[0]->numbers[row] = offset + 2.75;
    trained m = train_model(kmeans_job("'k':3", "none"), data);
    const table *answers = predictions(m, queries);
    for (size_t row = 0; row < queries->rows; row += 333) {
        ck_assert_int_eq(table_find(answers, "cluster")->integers[row],
                         model_column(m, "rows", "cluster")->integers[2]);
        ck_assert_float_eq_tol(table_find(answers, "distance")->floats[row], 0.25F, 1e-6F);
    }
}

START_TEST(k_is_lowered_to_the_distinct_rows)
{
    table *data = blob_table(60, 1, 1, 0);
    for (size_t row = 0; row < data->rows; row++)
        data->columns[0]->numbers[row] = (double)(1 + 4 * (row % 3));
    trained m = train_model(kmeans_job("'k':5", "auto"), data);
    assert_holds(report_text(m, "warnings"), "lowered from 5 to 3");
    assert_holds(report_text(m, "params"), "'k':3");
    ck_assert(model_metric(m, "clusters") == 3 && model_metric(m, "inertia") == 0);
    ck_assert_double_nan(model_metric(m, "calinski_harabasz"));
}

START_TEST(a_grid_of_ties_divides_alike_on_any_team)
{
    table *data = blob_table(400, 2, 1, 0);
    for (size_t row = 0; row < data->rows; row++) {
        data->columns[0]->numbers[row] = (double)(row % 20);
        data->columns[1]->numbers[row] = floor((double)row / 20);
    }
    const char *job = kmeans_job("'k':3", "none");
    trained alone = train_model(job, data), many;
    assert_ok(try_training(quoted_json(job), data, team_in(test_arena, 2 + 6 * _i), test_arena, &many,
                           &test_error));
    ck_assert_mem_eq(model_column(alone, "rows", "cluster")->integers,
                     model_column(many, "rows", "cluster")->integers, data->rows * sizeof(int64_t));
}

START_TEST(k_is_chosen_with_a_curve_or_a_warning)
{
    trained m = train_model(kmeans_job("", "auto"), blob_table(1500, 3, 5, 2));
    ck_assert_double_eq(model_metric(m, "clusters"), 5);
    ck_assert_str_eq(report_text(m, "warnings"), "[]");
    assert_holds(report_text(m, "metrics"), "{'k':5,'inertia':");
    m = train_model(kmeans_job("'k_max':8", "auto"), blob_table(1500, 3, 1, 2));
    assert_holds(report_text(m, "warnings"), "no clear clusters");
}

START_TEST(a_category_does_not_split_clusters_by_itself)
{
    static const char *const sexes[] = {"female", "male"};
    table *data = blob_table(600, 2, 1, 4);
    add_category(data, "sex", sexes, COUNT_OF(sexes));
    trained m = train_model("{'algorithm':'kmeans','params':{'k':6}}", data);
    const int64_t *clusters = model_column(m, "rows", "cluster")->integers;
    size_t counts[6][2] = {{0}};
    for (size_t row = 0; row < data->rows; row++)
        counts[clusters[row]][row % 2]++;
    for (size_t c = 0; c < COUNT_OF(counts); c++)
        ck_assert(counts[c][0] < 3 * counts[c][1] && counts[c][1] < 3 * counts[c][0]);
}

START_TEST(cosine_groups_by_direction)
{
    trained m = train_model(kmeans_job("'k':2,'metric':'cosine'", "auto"),
                            typed_table("a,b\n1,0\n500,0\n9,0\n0,2\n0,700"));
    const table *answers = predictions(m, typed_table("a,b\n4,3\n0,0.001"));
    ck_assert_int_eq(table_find(answers, "cluster")->integers[0], 0);
    ck_assert_int_eq(table_find(answers, "cluster")->integers[1], 1);
    ck_assert_float_eq_tol(table_find(answers, "distance")->floats[0], 0.2F, 1e-6F);
}

static err_code predict_body(trained m, const char *text, table **out)
{
    spool body = {};
    assert_ok(spool_append(&body, span_of(text), &test_error));
    read_request request = {.body = &body, .limits = {.rows = 100, .columns = 100, .cell_bytes = 100}};
    table *rows;
    err_code code = table_read(&request, ml_model_inputs(m.model), test_arena, &rows, &test_error);
    if (code == ERR_OK)
        code = ml_predict(m.model, &(ml_question){.rows = rows}, test_arena, out, &test_error);
    spool_destroy(&body);
    return code;
}

START_TEST(requests_bind_by_name_and_may_hold_nulls)
{
    trained m = train_model(kmeans_job("'k':2", "none"), typed_table("id:t,a:i,b\nx,5,1\ny,5,1\nz,2,7"));
    table *answers;
    assert_ok(predict_body(m, "{\"B\":1,\"a\":5.5,\"id\":\"new\"}", &answers));
    ck_assert_str_eq(rows_text(answers, 0, 1), "{'id':'new','cluster':0,'distance':0.5}");
    assert_fails(predict_body(m, "{\"a\":5,\"c\":1}", &answers), ERR_INVALID, "'b'");
    assert_ok(predict_body(m, "{\"a\":5,\"b\":null}", &answers));
    assert_holds(rows_text(answers, 0, 1), "{'cluster':0,'distance':2,'warnings':[''b' was missing");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, clusters_are_described_in_the_users_units);
    tcase_add_loop_test(tests, a_large_offset_blurs_no_distance, 0, 2);
    tcase_add_test(tests, k_is_lowered_to_the_distinct_rows);
    tcase_add_loop_test(tests, a_grid_of_ties_divides_alike_on_any_team, 0, 2);
    tcase_add_test(tests, k_is_chosen_with_a_curve_or_a_warning);
    tcase_add_test(tests, a_category_does_not_split_clusters_by_itself);
    tcase_add_test(tests, cosine_groups_by_direction);
    tcase_add_test(tests, requests_bind_by_name_and_may_hold_nulls);
}
