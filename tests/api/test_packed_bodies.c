/* Bodies as curl and gzip really make them. */
#include "support/service.h"

/* Runs a shell line in the server's folder, where `send` is curl and $U the API. Gives the reply's JSON. */
static json_t *run(service *s, const char *line)
{
    const char *text =
        text_of_command(textf("cd '%s'; U=http://%s/v1; send() { curl -sS --noproxy '*' \"$@\"; }; %s",
                              s->directory, s->address, line));
    json_t *parsed = json_loads(text, 0, nullptr);
    ck_assert_msg(parsed, "%s printed %.500s", line, text);
    return json_in(test_arena, parsed);
}

static void write_files(service *s)
{
    run(s, textf("printf %%s '%s' >a.csv; gzip -k a.csv; iconv -t utf-16 a.csv >wide.csv; echo {}",
                 three_groups(60)));
}

static const char *const packings[] = {
    "-T a.csv.gz",
    "-T - <a.csv",
    "-T - -H 'Content-Encoding: gzip' <a.csv.gz",
    "-T a.csv -H 'Content-Encoding: identity'",
    "-F note=hello -F file=@a.csv",
    "-F data=@a.csv.gz -F note=hello -H 'Transfer-Encoding: chunked'",
};

START_TEST(every_packing_gives_the_same_rows_and_predictions)
{
    service *s = serve();
    write_files(s);
    upload(s, "plain", three_groups(60));
    train(s, "m", "plain", "'params': {'k': 3}");
    json_t *rows = get(s, "/v1/datasets/plain/rows");
    json_t *answers = expect(200, call(s, "POST /v1/models/m/predict", three_groups(60)));
    for (size_t i = 0; i < COUNT_OF(packings); i++) {
        assert_has(run(s, textf("send -X PUT $U/datasets/d%zu %s", i, packings[i])), "{'rows': 60}");
        ck_assert(json_equal(get(s, textf("/v1/datasets/d%zu/rows", i)), rows));
        ck_assert(json_equal(run(s, textf("send -X POST $U/models/m/predict %s", packings[i])), answers));
    }
    ck_assert(json_equal(run(s, "send -F f=@wide.csv $U/models/m/predict?charset=utf-16"), answers));
}
END_TEST

START_TEST(a_refused_body_leaves_the_dataset)
{
    service *s = serve();
    write_files(s);
    upload(s, "d", "a\n1\n2\n");
    assert_has(run(s, "head -c 50 a.csv.gz | send -T - $U/datasets/d"), "{'status': 400}");
    assert_has(run(s, "send -T wide.csv $U/datasets/d"), "{'status': 400, 'line': 1}");
    assert_has(run(s, "send -X PUT -F a=@a.csv -F b=@a.csv $U/datasets/d"), "{'status': 422}");
    assert_problem(call(s, "PUT /v1/datasets/d?charset=klingon", "a\n1\n"), 422, "charset");
    assert_problem(call(s, "PUT /v1/datasets/d", "PK\x03\x04"), 415, "CSV");
    assert_problem(call_with(s, "PUT /v1/datasets/d", "a\n1\n", LIST("Content-Encoding: br")), 415, "gzip");
    assert_has(get(s, "/v1/datasets/d"), "{'rows': 2, 'version': 1}");
}
END_TEST

static const struct {
    const char *flag, *value, *command;
} past_limits[] = {
    {"--max-rows", "100", "echo a; seq 101"},
    {"--max-columns", "10", "seq -s, -f c%g 11; seq -s, 11"},
    {"--max-cell-size", "1024", "echo a; printf x%01024d 1"},
    {"--max-upload-size", "4096", "echo a; yes 1 | head -n 2048"},
};

START_TEST(limits_hold_after_unpacking)
{
    service *s = serve_with(LIST(past_limits[_i].flag, past_limits[_i].value));
    json_t *problem = run(s, textf("(%s) | gzip | send -T - $U/datasets/d", past_limits[_i].command));
    assert_has(problem, "{'status': 413}");
    assert_contains(text_at(problem, "detail"), past_limits[_i].flag);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_packing_gives_the_same_rows_and_predictions);
    tcase_add_test(tests, a_refused_body_leaves_the_dataset);
    tcase_add_loop_test(tests, limits_hold_after_unpacking, 0, COUNT_OF(past_limits));
}
