#include <unistd.h>

#include "base/random.h"
#include "server/http/url.h"
#include "support/loopback.h"

static err_code describe(http_call *call, [[maybe_unused]] err_info *err)
{
    for (size_t i = 0; i < HTTP_MAX_CAPTURES && call->captures[i]; i++)
        buffer_printf(&call->reply, "<%s>", call->captures[i]);
    for (size_t i = 0; i < call->option_count; i++)
        buffer_printf(&call->reply, "[%s=%s]", call->options[i].name, call->options[i].value);
    return ERR_OK;
}

static err_code no_content(http_call *call, [[maybe_unused]] err_info *err)
{
    call->status = 204;
    return ERR_OK;
}

static err_code give_error(http_call *call, err_info *err)
{
    buffer_append_string(&call->reply, "half a reply");
    http_add_header(call, "Location", "/nowhere");
    err_code code = ERR_MALFORMED;
    while (strcmp(err_name(code), call->captures[0]) != 0)
        code++;
    err_set(err, code, "It went \"wrong\".");
    err->line = 3;
    return err_at_column(err, "age");
}

static err_code own_problem(http_call *call, [[maybe_unused]] err_info *err)
{
    call->status = 503;
    buffer_append_string(&call->reply, "{\"status\":503,\"detail\":\"My own.\"}");
    return ERR_OK;
}

static err_code defer_once(http_call *call, [[maybe_unused]] err_info *err)
{
    buffer_append_string(&call->reply, call->state ? call->state : "first");
    http_add_header(call, "Where", call->is_inline ? "inline" : "pool");
    call->state = "second";
    return call->is_inline ? http_defer(call) : ERR_OK;
}

static const char *const options[] = {"limit", "sort", "where.*", nullptr};

static const http_route routes[] = {
    {"GET", "/", describe, .try_inline = true},
    {"GET", "/things/all", no_content, .try_inline = true},
    {"GET", "/things/{id}", describe, .options = options, .try_inline = true},
    {"DELETE", "/things/{id}", no_content, .try_inline = false},
    {"GET", "/things/{id}/{part}", describe, .try_inline = false},
    {"GET", "/fail/{code}", give_error, .try_inline = true},
    {"GET", "/own", own_problem, .try_inline = false},
    {"GET", "/defer", defer_once, .try_inline = true},
};

static void start()
{
    loopback_start(loopback_config(), routes, COUNT_OF(routes));
}

START_TEST(the_first_matching_pattern_wins)
{
    start();
    assert_wire_ok(wire_get("/"), "");
    ck_assert_int_eq(wire_get("/things/all").status, 204);
    assert_wire_ok(wire_get("/things/al"), "<al>");
    assert_wire_ok(wire_get("/things/alls"), "<alls>");
    wire_reply r = wire_get("/things/a/b");
    assert_wire_ok(r, "<a><b>");
    assert_wire_header(r, "Content-Type: application/json");
    assert_wire_header(r, "X-Content-Type-Options: nosniff");
}
END_TEST

START_TEST(other_paths_and_methods_are_problems)
{
    static const char *const missing[] = {"/thing/a",   "/things",       "/things/",
                                          "/things//b", "/things/a/b/c", "/things%2Fall",
                                          "//",         "things/a",      "/a/a/a/a/a/a/a/a/a/a/a/a/a/a"};
    start();
    for (size_t i = 0; i < COUNT_OF(missing); i++)
        assert_wire_problem(wire_get(missing[i]), 404, missing[i]);
    wire_reply r = wire_call("PUT /things/a", "", "body");
    assert_wire_problem(r, 405, "PUT");
    assert_wire_header(r, "Allow: GET, HEAD, DELETE");
    assert_wire_header(wire_call("DELETE /things/all", "", ""), "Allow: GET, HEAD");
}
END_TEST

START_TEST(segments_are_decoded_after_splitting)
{
    static const char *const unreadable[] = {
        "/things/a%00b", "/things/%",    "/things/%4",     "/things/%zz",
        "/things/%C3",   "/things/\xff", "/things/a?%00=", "/things/a?sort=%ED%A0%80"};
    start();
    assert_wire_ok(wire_get("/things/a%2Fb/c+d%20%c3%A9%2525"), "<a/b><c+d é%25>");
    for (size_t i = 0; i < COUNT_OF(unreadable); i++)
        assert_wire_problem(wire_get(unreadable[i]), 400, "in the URL");
}
END_TEST

START_TEST(decoding_undoes_any_encoding)
{
    rng r = rng_new(1, 0);
    for (size_t round = 0; round < 500; round++) {
        char plain[32] = "";
        char encoded[3 * sizeof plain] = "";
        size_t size = 0;
        for (size_t i = 0, length = rng_below(&r, sizeof plain); i < length; i++) {
            plain[i] = (char)(1 + rng_below(&r, 127));
            bool escapes = plain[i] == '%' || rng_below(&r, 2);
            size += (size_t)snprintf(encoded + size, 4, escapes ? "%%%02x" : "%c", plain[i]);
        }
        span decoded;
        assert_ok(url_decode((span){encoded, size}, test_arena, &decoded, &test_error));
        ck_assert_str_eq(decoded.data, plain);
    }
}
END_TEST

START_TEST(options_are_decoded_and_checked)
{
    start();
    assert_wire_ok(wire_get("/things/a?limit&&sort=a+b%2B%26&"), "<a>[limit=][sort=a b+&]");
    assert_wire_ok(wire_get("/things/a?where.x%3D=1&where.x%3D=2"), "<a>[where.x==1][where.x==2]");
    assert_wire_problem(wire_get("/things/a?limt=1"), 422, "'limit'");
    assert_wire_problem(wire_get("/things/a?limit=1&%6Cimit=1"), 422, "twice");
    assert_wire_problem(wire_get("/things/a?where.=1"), 422, "where.");
    assert_wire_problem(wire_get("/?limit=1"), 422, "limit");
}
END_TEST

START_TEST(one_connection_outlives_heads_refusals_and_the_pool)
{
    start();
    int client = wire_open();
    wire_ask(client, "HEAD /things/abc", "", "");
    wire_ask(client, "POST /nothing", "", "ignored");
    wire_ask(client, "DELETE /things/a", "", "{}");
    wire_ask(client, "GET /things/a/b", "", "");
    assert_wire_header(wire_read_head(client), "Content-Length: 5");
    ck_assert_int_eq(wire_read(client).status, 404);
    ck_assert_int_eq(wire_read(client).status, 204);
    assert_wire_ok(wire_read(client), "<a><b>");
    close(client);
}
END_TEST

START_TEST(an_error_replaces_the_reply)
{
    start();
    wire_reply r = wire_get("/fail/invalid");
    ck_assert_str_eq(r.body, "{\"status\":422,\"title\":\"Unprocessable Content\",\"code\":\"invalid\","
                             "\"detail\":\"It went \\\"wrong\\\".\",\"column\":\"age\",\"line\":3}\n");
    ck_assert_ptr_null(strstr(r.head, "Location"));
    assert_wire_problem(wire_get("/fail/canceled"), 409, "wrong");
    assert_wire_problem(wire_get("/fail/disk_full"), 507, "wrong");
    assert_wire_problem(wire_get("/fail/corrupt"), 500, "wrong");
    assert_wire_header(wire_get("/fail/out_of_memory"), "Retry-After: 1");
    r = wire_get("/own");
    assert_wire_problem(r, 503, "My own.");
    assert_wire_header(r, "Retry-After: 1");
}
END_TEST

START_TEST(a_deferred_handler_starts_over_with_its_state)
{
    start();
    wire_reply r = wire_get("/defer");
    assert_wire_ok(r, "second");
    assert_wire_header(r, "Where: pool");
    ck_assert_ptr_null(strstr(r.head, "inline"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_first_matching_pattern_wins);
    tcase_add_test(tests, other_paths_and_methods_are_problems);
    tcase_add_test(tests, segments_are_decoded_after_splitting);
    tcase_add_test(tests, decoding_undoes_any_encoding);
    tcase_add_test(tests, options_are_decoded_and_checked);
    tcase_add_test(tests, one_connection_outlives_heads_refusals_and_the_pool);
    tcase_add_test(tests, an_error_replaces_the_reply);
    tcase_add_test(tests, a_deferred_handler_starts_over_with_its_state);
}
