#include <unistd.h>

#include "server/http/access.h"
#include "support/loopback.h"

#define KEY "0123456789abcdef"

static err_code greet(http_call *call, [[maybe_unused]] err_info *err)
{
    buffer_append_string(&call->reply, "hello");
    return ERR_OK;
}

static const http_route routes[] = {
    {"GET", "/open", greet, SCOPE_OPEN, .try_inline = true},
    {"GET", "/locked", greet, SCOPE_ADMIN, .try_inline = true},
};

static http_server *start(const char *listen, const char *key)
{
    config settings = loopback_config();
    settings.listen = listen;
    settings.api_key = key;
    return loopback_start(settings, routes, COUNT_OF(routes));
}

static wire_reply get_with(const char *header)
{
    return wire_call("GET /locked", arena_printf(test_arena, "%s\r\n", header), "");
}

START_TEST(only_the_whole_key_opens)
{
    static const char *const wrong[] = {"Accept: */*",
                                        "Authorization: Bearer",
                                        "Authorization: " KEY,
                                        "Authorization: Basic " KEY,
                                        "Authorization: Bearer " KEY "0",
                                        "Authorization: Bearer 0123456789abcde",
                                        "Authorization: Bearer 0123456789ABCDEF"};
    start("localhost:0", KEY);
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        wire_reply r = get_with(wrong[i]);
        assert_wire_problem(r, 401, "key");
        assert_wire_header(r, "WWW-Authenticate: Bearer");
    }
    assert_wire_ok(get_with("authorization: bearer  " KEY " "), "hello");
    assert_wire_ok(get_with("Host: shop.example\r\nVia: proxy\r\nAuthorization: Bearer " KEY), "hello");
    assert_wire_ok(wire_get("/open"), "hello");
    assert_wire_problem(wire_get("/missing"), 401, "key");
}
END_TEST

START_TEST(without_a_key_local_programs_are_served)
{
    static const char *const local[] = {"Host: LOCALHOST:9",    "Host: 127.0.0.1",
                                        "Host: 127.8.9.1:80",   "Host: [::1]",
                                        "Host: [::1]:80",       "Origin: http://localhost",
                                        "Sec-Fetch-Site: none", "Sec-Fetch-Site: same-origin"};
    start("127.0.0.1:0", nullptr);
    for (size_t i = 0; i < COUNT_OF(local); i++)
        assert_wire_ok(get_with(local[i]), "hello");
}
END_TEST

START_TEST(without_a_key_pages_and_proxies_are_not)
{
    static const char *const foreign[] = {"Host: shop.example",
                                          "Host: localhost.shop.example",
                                          "Host: 127.0.0.1.shop.example:80",
                                          "Host: [::2]",
                                          "Host:",
                                          "Origin: http://localhost:3000",
                                          "Origin: null",
                                          "Sec-Fetch-Site: cross-site",
                                          "Sec-Fetch-Site: same-site",
                                          "Forwarded: for=unknown",
                                          "x-forwarded-for: unknown",
                                          "X-Real-IP: unknown",
                                          "Via: 1.1 proxy"};
    start("127.0.0.1:0", nullptr);
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        assert_wire_problem(get_with(foreign[i]), 403, "KINDRED_API_KEY");
    assert_wire_problem(get_with("Host: localhost\r\nHost: shop.example"), 400, "Host");
}
END_TEST

/* Asks the rules alone, so that no socket is opened beyond loopback even if they are wrong. */
START_TEST(other_addresses_need_a_key)
{
    static const char *const everywhere[] = {"0.0.0.0:80", "[::]:80"};
    for (size_t i = 0; i < COUNT_OF(everywhere); i++) {
        config settings = {.listen = everywhere[i]};
        address listen;
        access_rules rules;
        ck_assert(address_parse(span_of(settings.listen), true, &listen));
        assert_fails(access_init(&(http_setup){.config = &settings}, &listen, &rules, &test_error),
                     ERR_INVALID, "KINDRED_API_KEY");
        settings.api_key = KEY;
        assert_ok(access_init(&(http_setup){.config = &settings}, &listen, &rules, &test_error));
    }
}
END_TEST

START_TEST(an_address_needs_a_host_and_a_port)
{
    static const char *const wrong[] = {"8080",   ":8080", "localhost", "localhost:", "localhost:65536",
                                        "::1:80", "[::1]"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        config settings = loopback_config();
        settings.listen = wrong[i];
        http_server *server;
        assert_fails(loopback_try_start(settings, routes, COUNT_OF(routes), &server, &test_error),
                     ERR_INVALID, "--listen");
    }
}
END_TEST

START_TEST(a_port_in_use_is_named)
{
    config settings = loopback_config();
    settings.listen = arena_printf(test_arena, "127.0.0.1:%u", http_port(start("127.0.0.1:0", nullptr)));
    http_server *second;
    assert_fails(http_start(&(http_setup){.config = &settings}, &second, &test_error), ERR_UNAVAILABLE,
                 settings.listen);
}
END_TEST

/* Many containers have no IPv6; there the refusal must say so. */
START_TEST(ipv6_loopback_is_served)
{
    config settings = loopback_config();
    settings.listen = "[::1]:0";
    http_server *server;
    err_code code = loopback_try_start(settings, routes, COUNT_OF(routes), &server, &test_error);
    if (access("/proc/net/if_inet6", F_OK) != 0 || strstr(test_error.detail, "assign requested address"))
        assert_fails(code, ERR_UNAVAILABLE, "[::1]:0");
    else
        assert_wire_ok(get_with("Host: [::1]"), "hello");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, only_the_whole_key_opens);
    tcase_add_test(tests, without_a_key_local_programs_are_served);
    tcase_add_test(tests, without_a_key_pages_and_proxies_are_not);
    tcase_add_test(tests, other_addresses_need_a_key);
    tcase_add_test(tests, an_address_needs_a_host_and_a_port);
    tcase_add_test(tests, a_port_in_use_is_named);
    tcase_add_test(tests, ipv6_loopback_is_served);
}
