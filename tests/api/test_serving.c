/* Predictions and lookups. */
#include "support/service.h"

#define PREDICT "POST /v1/models/m/predict"

static service *serve_shop(const char *const *flags)
{
    service *s = serve_with(flags);
    upload(s, "d",
           "customer_id,spend,plan,email\n"
           "0042,10,free,a@example.com\n42,11,free,b@example.com\n7,12,free,c@example.com\n"
           "a/b c,500,pro,d@example.com\n9007199254740993,510,pro,e@example.com\n");
    train(s, "m", "d", "'params': {'k': 2}, 'keep': ['email']");
    return s;
}

static json_t *predict_one(service *s, const char *row)
{
    return value_at(expect(200, call(s, PREDICT, quoted(row))), "rows.0");
}

START_TEST(training_rows_are_predicted_as_they_were_trained)
{
    service *s = serve();
    const char *csv = three_groups(20000);
    upload(s, "d", csv);
    train(s, "m", "d", "'params': {'k': 7}");
    const json_t *predicted = value_at(expect(200, call(s, PREDICT, csv)), "rows");
    const json_t *stored = value_at(get(s, "/v1/models/m/rows?offset=10000&limit=10000"), "rows");
    ck_assert_uint_eq(json_array_size(predicted), 20000);
    for (size_t i = 0; i < 10000; i++)
        if (!json_equal(json_array_get(predicted, 10000 + i), json_array_get(stored, i)))
            ck_abort_msg("row %zu differs", 10000 + i);
}
END_TEST

START_TEST(every_form_of_a_row_gets_the_same_answer)
{
    static const char *const forms[] = {
        "[{'plan': 'pro', 'spend': 480}, {'plan': 'free', 'spend': 1}]",
        "{'rows': [{'spend': 480, 'plan': 'pro'}]}",
        "{'spend': 480, 'plan': 'pro'}\n{'spend': 2, 'plan': 'free'}\n",
        "{' Spend ': 480, 'PLAN': 'pro', 'other': [1]}",
        "plan,spend\npro,480\n",
    };
    service *s = serve_shop(nullptr);
    json_t *answer = predict_one(s, "{'spend': 480, 'plan': 'pro'}");
    ck_assert(number_at(answer, "cluster") == number_at(get(s, "/v1/models/m/rows/a%2Fb%20c"), "cluster"));
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        ck_assert_msg(json_equal(predict_one(s, forms[i]), answer), "%s", forms[i]);

    service_stop(s);
    service_start(s);
    ck_assert(json_equal(predict_one(s, forms[0]), answer));
}
END_TEST

START_TEST(the_id_is_echoed_in_every_format)
{
    service *s = serve_shop(nullptr);
    const char *body = "customer_id,spend,plan\n007,10,free\n";
    assert_has(expect(200, call(s, PREDICT, body)), "{'model': 'm', 'version': 1, 'rows': [{'id': '007'}]}");
    assert_has(expect(200, call(s, PREDICT "?format=ndjson", body)), "{'id': '007'}");
    const char *csv = call(s, PREDICT "?format=csv", body).text;
    assert_contains(csv, "id,cluster,distance");
    assert_contains(csv, "\n007,");
}
END_TEST

START_TEST(gaps_and_new_categories_are_answered_with_a_warning)
{
    service *s = serve_shop(nullptr);
    assert_contains(text_at(predict_one(s, "{'spend': null, 'plan': 'pro'}"), "warnings.0"), "spend");
    assert_contains(text_at(predict_one(s, "{'spend': 5, 'plan': 'gold'}"), "warnings.0"), "plan");
}
END_TEST

START_TEST(a_prediction_guesses_nothing)
{
    service *s = serve_shop(LIST("--max-predict-rows", "2", "--max-predict-size", "1K"));
    assert_problem(call(s, PREDICT, quoted("{'plan': 'pro'}")), 422, "spend");
    assert_has(assert_problem(call(s, PREDICT, "spend,plan\n1,pro\nlots,pro\n"), 422, "spend"), "{'row': 2}");
    assert_problem(call(s, PREDICT, quoted("{'spend': 1,")), 400, "");
    assert_problem(call(s, PREDICT, "spend,plan\n1,pro\n2,pro\n3,pro\n"), 413, "--max-predict-rows");
    assert_problem(call(s, PREDICT, three_groups(200)), 413, "--max-predict-size");
}
END_TEST

START_TEST(ids_keep_their_spelling)
{
    service *s = serve_shop(nullptr);
    assert_has(get(s, "/v1/models/m/rows/0042"), "{'model': 'm', 'id': '0042', 'email': 'a@example.com'}");
    assert_has(get(s, "/v1/models/m/rows/42"), "{'id': '42', 'email': 'b@example.com'}");
    assert_has(get(s, "/v1/models/m/rows/9007199254740993"), "{'id': '9007199254740993'}");
    assert_problem(call(s, "GET /v1/models/m/rows/042", nullptr), 404, "042");
}
END_TEST

START_TEST(clusters_are_in_the_users_units)
{
    service *s = serve_shop(nullptr);
    json_t *largest = get(s, "/v1/models/m/clusters/0");
    assert_has(largest, "{'cluster': 0, 'size': 3, 'share': 0.6}");
    ck_assert_double_eq_tol(number_at(largest, "center.spend"), 11, 1e-3);
    assert_has(get(s, "/v1/models/m/rows?where.cluster=0"), "{'total': 3}");
    assert_problem(call(s, "GET /v1/models/m/cluster", nullptr), 404, "clusters");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, training_rows_are_predicted_as_they_were_trained);
    tcase_add_test(tests, every_form_of_a_row_gets_the_same_answer);
    tcase_add_test(tests, the_id_is_echoed_in_every_format);
    tcase_add_test(tests, gaps_and_new_categories_are_answered_with_a_warning);
    tcase_add_test(tests, a_prediction_guesses_nothing);
    tcase_add_test(tests, ids_keep_their_spelling);
    tcase_add_test(tests, clusters_are_in_the_users_units);
}
