#include "support/service.h"

#define APPEND "POST /v1/datasets/d/rows"

static service *with_orders()
{
    service *s = serve();
    upload(s, "d", "order,day,total\n1,25/03/2024,10\n1,25/03/2024,5\n2,26/03/2024,8\n");
    return s;
}

START_TEST(new_rows_are_matched_by_name_and_read_in_the_datasets_formats)
{
    service *s = with_orders();
    json_t *dataset = expect(200, call(s, APPEND, "Total ,DAY,order,note\n4.5,05/04/2024,C3,gift\n"));
    assert_has(dataset,
               "{'version': 2, 'rows': 4, 'columns': [{'name': 'order', 'type': 'text', 'distinct': 3},"
               "{'type': 'datetime'}, {'name': 'total', 'type': 'number', 'min': 4.5, 'max': 10},"
               "{'name': 'note', 'missing': 3}]}");
    assert_contains(json_text(test_arena, value_at(dataset, "warnings")), "'note' is new");
    assert_has(get(s, "/v1/datasets/d/rows?offset=2"),
               "{'rows': [{'order': '2', 'total': 8, 'note': null},"
               "{'order': 'C3', 'day': '2024-04-05T00:00:00Z', 'total': 4.5}]}");
}
END_TEST

START_TEST(widening_loses_nothing)
{
    service *s = serve();
    upload(s, "d", "big,code,later\n9007199254740993,A7,\n");
    expect(200, call(s, APPEND, "big,code\n1,0071\n"));
    expect(200, call(s, APPEND, "big,code,later\n0.5,1.50,3\n"));
    assert_has(get(s, "/v1/datasets/d/rows"),
               "{'rows': [{'big': '9007199254740993', 'later': null},"
               "{'code': '0071'}, {'big': '0.5', 'code': '1.50', 'later': 3}]}");
}
END_TEST

START_TEST(replace_by_corrects_orders_in_any_chunk)
{
    service *s = serve();
    upload(s, "d", three_groups(200000));
    const char *rows = "id,x,y\n1,1000,0\n100000,1000,0\n200000,1000,0\n200001,1000,0\n,1000,0\n";
    json_t *dataset = expect(200, call(s, APPEND "?replace_by=id", rows));
    assert_has(dataset, "{'rows': 200002, 'columns': [{'min': 1, 'missing': 1}, {'max': 1000}, {}]}");
    assert_contains(text_at(dataset, "warnings.0"), "replaced 3 earlier rows");
    assert_has(get(s, "/v1/datasets/d/rows?where.id=100000"), "{'total': 1, 'rows': [{'x': 1000}]}");
    assert_has(get(s, "/v1/datasets/d/rows?limit=1"), "{'total': 200002, 'rows': [{'id': 2}]}");

    /* What was dropped leaves the profile, and a missing key replaces nothing. */
    dataset = expect(200, call(s, APPEND "?replace_by=x", "id,x\n7,1000\n8,\n"));
    assert_has(dataset, "{'rows': 199999, 'columns': [{'min': 2, 'max': 199999, 'missing': 0}, {}, {}]}");
}
END_TEST

START_TEST(a_retried_append_counts_once_even_after_a_crash)
{
    service *s = with_orders();
    const char *const *key = LIST("Idempotency-Key: night-1");
    const char *rows = "order,day,total\n3,27/03/2024,1\n";
    assert_has(expect(200, call_with(s, APPEND, rows, key)), "{'rows': 4}");
    service_kill(s);
    service_start(s);
    assert_has(expect(200, call_with(s, APPEND, rows, key)), "{'rows': 4, 'version': 2}");
    assert_problem(call_with(s, APPEND, "order,total\n4,1\n", key), 422, "night-1");

    upload(s, "d", "order,day,total\n1,25/03/2024,10\n");
    assert_has(expect(200, call_with(s, APPEND, rows, key)), "{'rows': 2}");
}
END_TEST

START_TEST(a_refused_append_changes_nothing)
{
    service *s = serve_with(LIST("--max-rows", "3"));
    upload(s, "d", "order,total\n1,10\n2,8\n");
    assert_problem(call(s, "POST /v1/datasets/other/rows", "order\n1\n"), 404, "other");
    assert_problem(call(s, APPEND, "name,age\nAda,36\n"), 422, "none of the dataset's columns");
    assert_problem(call(s, APPEND "?replace_by=oder", "order\n1\n"), 422, "'order'");
    assert_problem(call(s, APPEND "?replace_by=order", "total\n1\n"), 422, "no value in 'order'");
    assert_problem(call(s, APPEND, "order,Order\n1,1\n"), 422, "rder'");
    assert_problem(call(s, APPEND "?type.total=boolean", "total\ntrue\n"), 422, "total");
    assert_problem(call(s, APPEND, "order,total\n3,1\n4,1\n"), 413, "--max-rows");
    assert_has(get(s, "/v1/datasets/d"), "{'version': 1, 'rows': 2}");
}
END_TEST

START_TEST(appends_at_the_same_time_all_arrive)
{
    service *s = with_orders();
    text_of_command(textf("curl -sSf --parallel --parallel-immediate -d '[{\"order\":9}]' "
                          "'http://%s/v1/datasets/d/rows?date_order={dmy,dmy,dmy,dmy,dmy,dmy,dmy,dmy}'",
                          s->address));
    assert_has(get(s, "/v1/datasets/d/rows?where.order=9"), "{'total': 8}");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, new_rows_are_matched_by_name_and_read_in_the_datasets_formats);
    tcase_add_test(tests, widening_loses_nothing);
    tcase_add_test(tests, replace_by_corrects_orders_in_any_chunk);
    tcase_add_test(tests, a_retried_append_counts_once_even_after_a_crash);
    tcase_add_test(tests, a_refused_append_changes_nothing);
    tcase_add_test(tests, appends_at_the_same_time_all_arrive);
}
