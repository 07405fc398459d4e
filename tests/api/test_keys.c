/* Scoped keys, and web apps on other origins. */
#include "server/routes/routes.h"
#include "support/service.h"

#define KEY "a-key-for-tests-only"
#define APP "https://shop.example"

static const char *const scopes[] = {"public", "predict", "lookup", "read", "write", "admin"};

/* The calls that each of `scopes` adds, as the manual has it. */
static const char *const *const added_calls[] = {
    LIST("GET /v1/models/{model}/markers", "GET /v1/models/{model}/tiles/{z}/{x}/{y}",
         "GET /v1/models/{model}/markers/{cluster_id}/leaves", "POST /v1/models/{model}/recommendations"),
    LIST("POST /v1/models/{model}/predict", "POST /v1/images/quantize"),
    LIST("GET /v1/models/{model}/{table}/{id}", "GET /v1/models/{model}/{table}/{id}/{view}"),
    LIST("GET /metrics", "GET /v1/datasets/{name}/guesses", "GET /v1/models/{model}/projection",
         "GET /v1/algorithms", "GET /v1/datasets", "GET /v1/datasets/{name}", "GET /v1/datasets/{name}/rows",
         "GET /v1/jobs", "GET /v1/jobs/{id}", "GET /v1/models", "GET /v1/models/{model}",
         "GET /v1/models/{model}/versions", "GET /v1/models/{model}/{table}"),
    LIST("PUT /v1/datasets/{name}", "DELETE /v1/datasets/{name}", "POST /v1/datasets/{name}/rows",
         "POST /v1/jobs", "POST /v1/jobs/{id}/cancel", "DELETE /v1/models/{model}",
         "POST /v1/models/{model}/promote", "POST /v1/models/{model}/retrain",
         "PATCH /v1/models/{model}/{table}/{id}"),
    LIST("POST /v1/keys", "GET /v1/keys", "DELETE /v1/keys/{id}", "POST /v1/erasures", "GET /v1/backup",
         "POST /v1/webhooks", "GET /v1/webhooks", "GET /v1/webhooks/{id}", "DELETE /v1/webhooks/{id}",
         "GET /v1/webhooks/{id}/deliveries"),
};
static const char *const *const open_calls =
    LIST("GET /healthz", "GET /readyz", "GET /openapi.yaml", "GET /", "GET /console/{file}");

static service *serve_with_key(const char *key)
{
    static const char *const flags[] = {"--cors-origin", "http://other.example:3000," APP, nullptr};
    service *s = service_new();
    s->key = key;
    s->flags = flags;
    service_start(s);
    return s;
}

static reply call_as(service *s, const char *key, const char *request, const char *body)
{
    return call_with(s, request, body, LIST(textf("Authorization: Bearer %s", key)));
}

static json_t *make_key(service *s, const char *scope, const char *models)
{
    const char *fields = quoted(textf("{'name': 'till', 'scope': '%s', 'models': %s}", scope, models));
    return expect(201, call_as(s, KEY, "POST /v1/keys", fields));
}

static bool is_listed(const char *const *list, const char *text)
{
    while (*list && strcmp(*list, text) != 0)
        list++;
    return *list;
}

static size_t least_scope(const char *call)
{
    size_t scope = 0;
    while (scope < COUNT_OF(scopes) && !is_listed(added_calls[scope], call))
        scope++;
    ck_assert_msg(scope < COUNT_OF(scopes), "no scope is expected for %s", call);
    return scope;
}

static void assert_reach(service *s, const char *key, const char *call, const char *model, bool reaches)
{
    buffer request = {};
    for (const char *c = call; *c; c++) {
        if (*c == '{') {
            buffer_append_string(&request, strncmp(c, "{model}", strlen("{model}")) == 0 ? model : "1");
            c = strchr(c, '}');
        } else {
            buffer_append_char(&request, *c);
        }
    }
    reply r = call_as(s, key, text_of_buffer(&request), nullptr);
    ck_assert_msg(r.status != 401 && r.status < 500 && (r.status != 403) == reaches, "%s gave %ld: %s",
                  r.request, r.status, r.text);
}

START_TEST(each_scope_reaches_its_routes_and_no_others)
{
    service *s = serve_with_key(KEY);
    bool is_admin = strcmp(scopes[_i], "admin") == 0;
    const char *key = text_at(make_key(s, scopes[_i], "null"), "key");
    const char *limited = is_admin ? nullptr : text_at(make_key(s, scopes[_i], "['other', 'shop']"), "key");
    for (const http_route *route = routes; route < routes + route_count; route++) {
        const char *call = textf("%s %s", route->method, route->pattern);
        bool is_open = is_listed(open_calls, call);
        bool is_in_scope = is_open || least_scope(call) <= (size_t)_i;
        assert_reach(s, key, call, "shop", is_in_scope);
        if (!limited)
            continue;
        for (const char *const *own = LIST("shop", "shop@2", "%73hop%402"); *own; own++)
            assert_reach(s, limited, call, *own, is_open || (is_in_scope && strstr(call, "{model}")));
        for (const char *const *foreign = LIST("sho", "shop2", "Shop", "x@shop"); *foreign; foreign++)
            assert_reach(s, limited, call, *foreign, is_open);
    }
}
END_TEST

START_TEST(a_key_lasts_until_it_is_revoked)
{
    service *s = serve_with_key(KEY);
    json_t *revoked = make_key(s, "read", "null"), *kept = make_key(s, "read", "['shop']");
    const char *revocation = textf("DELETE /v1/keys/%s", text_at(revoked, "id"));
    expect(200, call_as(s, text_at(revoked, "key"), "GET /v1/jobs", nullptr));
    expect(204, call_as(s, KEY, revocation, nullptr));
    expect(404, call_as(s, KEY, revocation, nullptr));
    for (size_t start = 0; start < 2; start++) {
        assert_problem(call_as(s, text_at(revoked, "key"), "GET /v1/jobs", nullptr), 401, "revoked");
        assert_problem(call_as(s, text_at(kept, "key"), "GET /v1/jobs", nullptr), 403, "only the models");
        expect(404, call_as(s, text_at(kept, "key"), "GET /v1/models/shop", nullptr));
        assert_has(expect(200, call_as(s, KEY, "GET /v1/keys", nullptr)),
                   "{'rows': [{'name': 'till', 'scope': 'read', 'models': ['shop']}]}");
        service_kill(s);
        service_start(s);
    }
    service_stop(s);
    s->key = nullptr;
    assert_contains(service_refusal(s), "has keys");
}
END_TEST

START_TEST(a_key_is_shown_once_and_written_nowhere)
{
    service *s = serve_with_key(KEY);
    json_t *made = make_key(s, "admin", "null");
    const char *key = text_at(made, "key");
    ck_assert_ptr_null(strstr(call_as(s, key, "GET /v1/keys", nullptr).text, key));
    text_of_command(textf("curl -sSf --noproxy '*' -H 'Authorization: Bearer %s' %s/v1/backup -o '%s/copy'",
                          key, s->address, s->directory));
    ck_assert_ptr_null(strstr(service_log(s), key));
    assert_contains(text_of_command(textf("grep -rlF -e %s '%s'", text_at(made, "id"), s->directory)),
                    "/copy");
    text_of_command(textf("! grep -rlF -e %s -e " KEY " '%s'", key, s->directory));
}
END_TEST

START_TEST(unfit_keys_are_not_made)
{
    static const char *const cases[][2] = {
        {"{'scope': 'read'}", "'name'"},
        {"{'name': 'n'}", "'scope'"},
        {"{'name': 'n', 'scope': 'reed'}", "read"},
        {"{'name': 'n', 'scope': 'open'}", "open"},
        {"{'name': 'n', 'scope': 'read', 'model': ['m']}", "models"},
        {"{'name': 'n', 'scope': 'read', 'models': []}", "list"},
        {"{'name': 'n', 'scope': 'read', 'models': 'm'}", "list"},
        {"{'name': 'n', 'scope': 'read', 'models': ['']}", "cannot name"},
        {"{'name': 'n', 'scope': 'admin', 'models': ['m']}", "cannot be limited"},
    };
    service *s = serve_with_key(KEY);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_problem(call_as(s, KEY, "POST /v1/keys", quoted(cases[i][0])), 422, cases[i][1]);
    assert_problem(call(serve(), "POST /v1/keys", quoted("{'name': 'n', 'scope': 'read'}")), 409,
                   "KINDRED_API_KEY");
}
END_TEST

static void assert_readable(reply r, long status, const char *origin)
{
    expect(status, r);
    ck_assert_pstr_eq(header_of(r, "Access-Control-Allow-Origin"), origin);
    ck_assert_pstr_eq(header_of(r, "Vary"), "Origin");
}

START_TEST(only_named_origins_read_replies)
{
    bool has_key = _i == 1;
    service *s = serve_with_key(has_key ? KEY : nullptr);
    const char *asks = "Access-Control-Request-Method: DELETE", *bearer = "Authorization: Bearer " KEY;
    const char *named = "Origin: " APP;
    reply preflight = call_with(s, "OPTIONS /v1/datasets/d", nullptr, LIST(named, asks));
    assert_readable(preflight, 204, APP);
    assert_contains(header_of(preflight, "Access-Control-Allow-Methods"), "DELETE");
    assert_contains(header_of(preflight, "Access-Control-Allow-Headers"), "Authorization");

    const char *const *headers = LIST(named, bearer, "Sec-Fetch-Site: cross-site");
    reply made = call_with(s, "PUT /v1/datasets/d", "x\n1\n", headers);
    assert_readable(made, 201, APP);
    assert_contains(header_of(made, "Access-Control-Expose-Headers"), "Location");
    assert_readable(call_with(s, "GET /v1/datasets/d/rows?format=csv", nullptr, headers), 200, APP);
    assert_readable(call_with(s, "GET /nothing", nullptr, headers), 404, APP);
    assert_readable(call_with(s, "POST /v1/jobs", "{}", headers), 422, APP);
    assert_readable(call_with(s, "GET /v1/jobs", nullptr, LIST(named, asks)), has_key ? 401 : 200, APP);

    for (const char *const *other = LIST("https://shop.example.net", "http://shop.example", "null"); *other;
         other++) {
        const char *origin = textf("Origin: %s", *other);
        assert_readable(call_with(s, "OPTIONS /v1/jobs", nullptr, LIST(origin, asks)), 403, nullptr);
        assert_readable(call_with(s, "GET /v1/jobs", nullptr, LIST(origin, bearer)), has_key ? 200 : 403,
                        nullptr);
    }
}
END_TEST

START_TEST(an_origin_must_be_exact)
{
    service *s = service_new();
    for (const char *const *origin = LIST("*", "shop.example", "https://a.example/", "https://*.example");
         *origin; origin++) {
        s->flags = LIST("--cors-origin", *origin);
        assert_contains(service_refusal(s), "one origin with no path");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_scope_reaches_its_routes_and_no_others, 0, COUNT_OF(scopes));
    tcase_add_test(tests, a_key_lasts_until_it_is_revoked);
    add_sqlite_test(tests, a_key_is_shown_once_and_written_nowhere);
    tcase_add_test(tests, unfit_keys_are_not_made);
    tcase_add_loop_test(tests, only_named_origins_read_replies, 0, 2);
    tcase_add_test(tests, an_origin_must_be_exact);
}
