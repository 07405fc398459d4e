/* Paging, filtering and export, which every list shares. */
#include "support/service.h"

#define ROWS "/v1/datasets/d/rows"

static service *serve_people()
{
    service *s = serve();
    upload(s, "d", "name,age,city\nAda,36,São Paulo\nBo,25,Oslo\nCy,52,São Paulo\nDi,41,São Paulo\n");
    return s;
}

START_TEST(next_leads_through_every_row_once)
{
    service *s = serve();
    upload(s, "d", three_groups(250));
    size_t seen = 0, pages = 0;
    for (const char *path = ROWS; path; pages++) {
        json_t *page = get(s, path);
        assert_has(page, "{'total': 250}");
        for (size_t i = 0; i < json_array_size(value_at(page, "rows")); i++)
            assert_has(value_at(page, textf("rows.%zu", i)), textf("{'id': %zu}", ++seen));
        path = json_string_value(value_at(page, "next"));
    }
    ck_assert_uint_eq(seen, 250);
    ck_assert_uint_eq(pages, 3);
    assert_has(get(s, ROWS "?offset=250"), "{'rows': [], 'total': 250, 'next': null}");
}
END_TEST

START_TEST(next_keeps_the_query)
{
    service *s = serve_people();
    json_t *page = get(s, ROWS "?where.city=S%C3%A3o%20Paulo&sort=-age&columns=name&limit=2");
    assert_has(page, "{'rows': [{'name': 'Cy'}, {'name': 'Di'}], 'total': 3}");
    page = get(s, text_at(page, "next"));
    assert_has(page, "{'rows': [{'name': 'Ada'}], 'next': null}");
    ck_assert_uint_eq(json_object_size(value_at(page, "rows.0")), 1);
}
END_TEST

START_TEST(bounds_combine)
{
    service *s = serve_people();
    assert_has(get(s, ROWS "?where.age.gte=36&where.age.lt=52"), "{'rows': [{'age': 36}, {'age': 41}]}");
    assert_has(get(s, ROWS "?where.age.gt=36&where.age.lte=52"), "{'rows': [{'age': 52}, {'age': 41}]}");
    assert_has(get(s, ROWS "?where.name=Nobody"), "{'rows': [], 'total': 0}");
}
END_TEST

START_TEST(the_format_comes_from_the_query_or_accept)
{
    service *s = serve_people();
    reply csv = call(s, "GET " ROWS "?format=csv&where.age.lt=30", nullptr);
    assert_contains(header_of(csv, "Content-Type"), "text/csv");
    ck_assert_str_eq(csv.text, "name,age,city\r\nBo,25,Oslo\r\n");
    ck_assert_str_eq(call_with(s, "GET " ROWS "?where.age.lt=30", nullptr, LIST("Accept: text/csv")).text,
                     csv.text);

    reply lines = call(s, "GET " ROWS "?format=ndjson&columns=age&limit=2", nullptr);
    ck_assert_pstr_eq(header_of(lines, "Content-Type"), "application/x-ndjson");
    ck_assert_str_eq(lines.text, quoted("{'age':36}\n{'age':25}\n"));
}
END_TEST

START_TEST(csv_keeps_formulas_from_running)
{
    service *s = serve();
    upload(s, "d", "note,change\n=1+1,-5\n");
    assert_contains(call(s, "GET " ROWS "?format=csv", nullptr).text, "\n'=1+1,-5");
    assert_contains(call(s, "GET " ROWS "?format=csv&raw=true", nullptr).text, "\n=1+1,-5");
}
END_TEST

START_TEST(a_long_export_can_be_uploaded_again)
{
    service *s = serve();
    upload(s, "d", three_groups(60000));
    const char *exported = call(s, "GET " ROWS "?format=csv", nullptr).text;
    assert_has(upload(s, "copy", call(s, "GET " ROWS "?format=ndjson", nullptr).text), "{'rows': 60000}");
    ck_assert(strcmp(call(s, "GET /v1/datasets/copy/rows?format=csv", nullptr).text, exported) == 0);
}
END_TEST

START_TEST(bad_queries_name_the_cure)
{
    static const name_value cases[] = {
        {"limt=5", "limit"},       {"limit=10001", "limit"}, {"limit=many", "limit"},
        {"offset=-1", "offset"},   {"sort=agee", "'age'"},   {"columns=nam", "'name'"},
        {"where.cty=x", "'city'"}, {"where.age=old", "old"}, {"format=cvs", "'csv'"},
    };
    service *s = serve_people();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_problem(call(s, textf("GET " ROWS "?%s", cases[i].name), nullptr), 422, cases[i].value);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, next_leads_through_every_row_once);
    tcase_add_test(tests, next_keeps_the_query);
    tcase_add_test(tests, bounds_combine);
    tcase_add_test(tests, the_format_comes_from_the_query_or_accept);
    tcase_add_test(tests, csv_keeps_formulas_from_running);
    tcase_add_test(tests, a_long_export_can_be_uploaded_again);
    tcase_add_test(tests, bad_queries_name_the_cure);
}
