/* Who may call, and what is said to calls that match no route. */
#include "server/routes/routes.h"
#include "support/service.h"

#define KEY "a-key-for-tests-only"

static service *serve_with_key()
{
    service *s = service_new();
    s->key = KEY;
    service_start(s);
    return s;
}

static const char *sample_request(const http_route *route)
{
    buffer request = {};
    buffer_printf(&request, "%s ", route->method);
    for (const char *c = route->pattern; *c; c++)
        if (*c != '{' && *c != '}')
            buffer_append_char(&request, *c);
    return text_of_buffer(&request);
}

START_TEST(all_of_v1_and_the_metrics_need_the_key)
{
    service *s = serve_with_key();
    for (const http_route *route = routes; route < routes + route_count; route++) {
        const char *request = sample_request(route);
        if (!strstr(request, " /v1/") && !strstr(request, " /metrics")) {
            expect(200, call(s, strstr(request, "/console/") ? "GET /console/main.js" : request, nullptr));
            continue;
        }
        reply bare = call(s, request, nullptr);
        assert_problem(bare, 401, "Bearer");
        assert_contains(header_of(bare, "WWW-Authenticate"), "Bearer");
        assert_problem(call_with(s, request, nullptr, LIST("Authorization: Bearer " KEY "x")), 401, "wrong");
        ck_assert_int_ne(call_with(s, request, nullptr, LIST("Authorization: Bearer " KEY)).status, 401);
    }
    ck_assert_ptr_null(strstr(service_log(s), KEY));
}
END_TEST

START_TEST(with_a_key_a_proxy_may_stand_in_front)
{
    const char *bearer = "Authorization: Bearer " KEY;
    const char *const *headers = LIST(bearer, "Host: kindred.example", "X-Forwarded-Proto: https");
    expect(200, call_with(serve_with_key(), "GET /v1/datasets", nullptr, headers));
}
END_TEST

START_TEST(without_a_key_only_local_programs_are_served)
{
    static const char *const foreign[] = {
        "Host: shop.example",           "Host: localhost.shop.example",
        "Origin: https://shop.example", "Origin: null",
        "Sec-Fetch-Site: cross-site",   "X-Forwarded-For: 192.0.2.1",
        "Forwarded: for=192.0.2.1",
    };
    service *s = serve();
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        assert_problem(call_with(s, "PUT /v1/datasets/d", "x\n1\n", LIST(foreign[i])), 403,
                       "KINDRED_API_KEY");
    assert_has(expect(200, call_with(s, "GET /v1/datasets", nullptr, LIST("Host: localhost:8080"))),
               "{'total': 0}");
    expect(200, call_with(s, "GET /v1/datasets", nullptr, LIST(textf("Origin: http://%s", s->address))));
}
END_TEST

START_TEST(an_unsafe_start_is_refused)
{
    service *s = service_new();
    s->key = "short";
    assert_contains(service_refusal(s), "at least 16");
    s->key = nullptr;
    s->flags = LIST("--listen", "0.0.0.0:0");
    assert_contains(service_refusal(s), "KINDRED_API_KEY");
}
END_TEST

START_TEST(calls_that_match_no_route_are_problems)
{
    service *s = serve();
    assert_problem(call(s, "GET /v1/models/m/predict", nullptr), 405, "POST");
    assert_has(assert_problem(call(s, "GET /v1/nothing", nullptr), 404, ""), "{'code': 'not_found'}");
    reply wrong_method = call(s, "DELETE /v1/jobs", nullptr);
    assert_problem(wrong_method, 405, "");
    assert_contains(header_of(wrong_method, "Allow"), "POST");
    assert_problem(call(s, "GET /v1/datasets/%FF", nullptr), 400, "");
    assert_problem(call(s, "POST /v1/jobs", textf("%2000000s", "{}")), 413, "--max-spec-size");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, all_of_v1_and_the_metrics_need_the_key);
    tcase_add_test(tests, with_a_key_a_proxy_may_stand_in_front);
    tcase_add_test(tests, without_a_key_only_local_programs_are_served);
    tcase_add_test(tests, an_unsafe_start_is_refused);
    tcase_add_test(tests, calls_that_match_no_route_are_problems);
}
