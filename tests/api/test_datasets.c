#include "support/service.h"

START_TEST(an_upload_is_typed_and_described)
{
    service *s = serve();
    reply made = call(s, "PUT /v1/datasets/shop",
                      "age,spend,member,city,joined\n"
                      "30,1.5,true,Oslo,2024-03-25\n"
                      "50,,false,\"Rome, IT\",2024-04-01\n");
    assert_has(expect(201, made), "{'name': 'shop', 'version': 1, 'rows': 2, 'warnings': [], 'columns': ["
                                  "{'name': 'age', 'type': 'integer', 'min': 30, 'max': 50, 'mean': 40},"
                                  "{'name': 'spend', 'type': 'number', 'missing': 1},"
                                  "{'name': 'member', 'type': 'boolean'},"
                                  "{'name': 'city', 'type': 'text', 'distinct': 2},"
                                  "{'name': 'joined', 'type': 'datetime'}]}");
    ck_assert_pstr_eq(header_of(made, "Location"), "/v1/datasets/shop");
    ck_assert(json_equal(get(s, "/v1/datasets/shop"), made.json));
    assert_has(
        value_at(get(s, "/v1/datasets/shop/rows"), "rows.1"),
        "{'age': 50, 'spend': null, 'member': false, 'city': 'Rome, IT', 'joined': '2024-04-01T00:00:00Z'}");
}
END_TEST

START_TEST(every_format_gives_the_same_rows)
{
    static const char *const bodies[] = {
        "n,word\n1,a\n2,b\n",
        "n,word\r\n1,a\r\n2,b",
        "[{'n': 1, 'word': 'a'}, {'word': 'b', 'n': 2}]",
        "{'rows': [{'n': 1, 'word': 'a'}, {'n': 2, 'word': 'b'}]}",
        "{'n': 1, 'word': 'a'}\n{'n': 2, 'word': 'b'}\n",
    };
    service *s = serve();
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        upload(s, "d", quoted(bodies[i]));
        assert_has(get(s, "/v1/datasets/d/rows"), "{'rows': [{'n': 1, 'word': 'a'}, {'n': 2, 'word': 'b'}]}");
    }
}
END_TEST

START_TEST(datasets_are_replaced_listed_and_deleted)
{
    service *s = serve();
    upload(s, "b", "x\n1\n");
    upload(s, "a", "x\n1\n");
    assert_has(expect(200, call(s, "PUT /v1/datasets/b", "y,z\n1,2\n3,4\n")), "{'version': 2, 'rows': 2}");
    assert_has(get(s, "/v1/datasets"), "{'rows': [{'name': 'a'}, {'name': 'b', 'rows': 2, 'columns': 2}]}");

    expect(204, call(s, "DELETE /v1/datasets/b", nullptr));
    assert_problem(call(s, "GET /v1/datasets/b", nullptr), 404, "'b'");
    assert_problem(call(s, "GET /v1/datasets/b/rows", nullptr), 404, "'b'");
    assert_problem(call(s, "DELETE /v1/datasets/b", nullptr), 404, "'b'");
    assert_has(get(s, "/v1/datasets"), "{'total': 1}");
}
END_TEST

START_TEST(a_refused_upload_leaves_the_dataset_as_it_was)
{
    service *s = serve_with(
        LIST("--max-upload-size", "1K", "--max-rows", "3", "--max-columns", "2", "--max-cell-size", "8"));
    const char *put = "PUT /v1/datasets/d";
    upload(s, "d", "x\n7\n");
    assert_problem(call(s, put, ""), 422, "");
    assert_problem(call(s, put, "x,y\n"), 422, "rows");
    assert_problem(call(s, put, quoted("[{'x': 1}, {'x':")), 400, "");
    assert_has(assert_problem(call(s, put, "x,y\n1,2\n\"3,4\n"), 400, "quote"), "{'line': 3}");
    assert_problem(call(s, put, three_groups(200)), 413, "--max-upload-size");
    assert_problem(call(s, put, "x\n1\n2\n3\n4\n"), 413, "--max-rows");
    assert_problem(call(s, put, "x,y,z\n1,2,3\n"), 413, "--max-columns");
    assert_problem(call(s, put, "x\nabcdefghi\n"), 413, "--max-cell-size");
    assert_has(get(s, "/v1/datasets/d"), "{'version': 1}");
    assert_has(get(s, "/v1/datasets/d/rows"), "{'rows': [{'x': 7}]}");
}
END_TEST

START_TEST(bad_names_are_refused)
{
    service *s = serve();
    assert_problem(call(s, "PUT /v1/datasets/-d", "x\n1\n"), 422, "name");
    assert_problem(call(s, "PUT /v1/datasets/a%2Fb", "x\n1\n"), 422, "name");
    assert_problem(call(s, textf("PUT /v1/datasets/%065d", 1), "x\n1\n"), 422, "name");
    assert_has(get(s, "/v1/datasets"), "{'rows': [], 'total': 0, 'next': null}");
}
END_TEST

START_TEST(a_late_value_widens_a_large_chunked_upload)
{
    service *s = serve();
    const char *body = textf("%sA-1,1,2\n", three_groups(100000));
    json_t *made = expect(201, call_with(s, "PUT /v1/datasets/d", body, LIST("Transfer-Encoding: chunked")));
    assert_has(made,
               "{'rows': 100001, 'columns': [{'type': 'text'}, {'type': 'number'}, {'type': 'number'}]}");
    assert_has(get(s, "/v1/datasets/d/rows?offset=99999"), "{'rows': [{'id': '100000'}, {'id': 'A-1'}]}");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_upload_is_typed_and_described);
    tcase_add_test(tests, every_format_gives_the_same_rows);
    tcase_add_test(tests, datasets_are_replaced_listed_and_deleted);
    tcase_add_test(tests, a_refused_upload_leaves_the_dataset_as_it_was);
    tcase_add_test(tests, bad_names_are_refused);
    tcase_add_test(tests, a_late_value_widens_a_large_chunked_upload);
}
