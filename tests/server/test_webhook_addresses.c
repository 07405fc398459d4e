/* The rules as pure functions: nothing here opens a socket or looks up a name. */
#include <stdlib.h>

#include "server/app/webhooks/addresses.h"
#include "server/config.h"
#include "support/documents.h"

static config settings;

static err_code parse(const char *line)
{
    char *argv[8];
    int argc = 0;
    char *rest = arena_string(test_arena, span_of(line));
    for (char *word; (word = strtok_r(rest, " ", &rest));)
        argv[argc++] = word;
    return config_parse(argc, argv, &settings, &test_error);
}

static void start_with(const char *flags)
{
    clearenv();
    assert_ok(parse(flags));
}

static err_code check_url(const char *url)
{
    return webhook_url_check(url, &settings.webhook_allow, &test_error);
}

/* `hosts` are separated by spaces. */
static void assert_hosts(err_code expected, const char *hosts)
{
    char *rest = arena_string(test_arena, span_of(hosts));
    for (char *host; (host = strtok_r(rest, " ", &rest));) {
        ck_assert_msg(check_url(textf("http://%s/hook", host)) == expected, "%s is misjudged", host);
        if (expected != ERR_OK)
            assert_contains(test_error.detail, "--webhook-allow");
    }
}

START_TEST(special_ipv4_ranges_are_refused_from_end_to_end)
{
    start_with("");
    assert_hosts(ERR_INVALID,
                 "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 "
                 "127.0.0.0 127.255.255.255 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 "
                 "192.0.0.0 192.0.0.255 192.0.2.0 192.0.2.255 192.88.99.0 192.88.99.255 "
                 "192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255 198.51.100.0 "
                 "198.51.100.255 203.0.113.0 203.0.113.255 224.0.0.0 239.255.255.255 240.0.0.0 "
                 "255.255.255.255");
    ck_assert_str_eq(test_error.field, "url");
}
END_TEST

START_TEST(their_public_neighbours_pass)
{
    start_with("");
    assert_hosts(ERR_OK,
                 "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 "
                 "169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 192.0.3.0 "
                 "192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 "
                 "[2001:200::] [2001:db7::1] [2001:db9::] [2a00::1]:8443");
}
END_TEST

START_TEST(special_ipv6_ranges_are_refused)
{
    start_with("");
    assert_hosts(ERR_INVALID, "[::] [::1] [::11.0.0.1] [64:ff9b:1::1] [100::1] [2001::1] [2001:1ff::1] "
                              "[2001:db8::1] [3fff:fff::1] [5f00::1] [fc00::] [fdff::1] [fe80::1] "
                              "[fe80::1%25eth0] [fec0::1] [ff02::1]");
}
END_TEST

START_TEST(wrapped_ipv4_is_judged_as_itself)
{
    start_with("");
    assert_hosts(ERR_INVALID, "[::ffff:10.0.0.1] [::ffff:7f00:1] [64:ff9b::a00:1] [2002:c0a8:101::1]");
    assert_hosts(ERR_OK, "[::ffff:11.0.0.1] [64:ff9b::b00:1] [2002:b00:1::1]");
}
END_TEST

START_TEST(no_spelling_hides_loopback)
{
    start_with("");
    assert_hosts(ERR_INVALID, "2130706433 0x7f000001 0x7f.1 0177.0.0.1 127.1 127.0.0.1. 0 %31%32%37.0.0.1 "
                              "localhost LocalHost:81 localhost. app.localhost example.com@127.0.0.1");
    assert_hosts(ERR_OK, "example.com localhost.example.com notlocalhost 127.0.0.1@example.com");
}
END_TEST

START_TEST(only_whole_http_urls_pass)
{
    start_with("");
    assert_ok(check_url("HTTPS://example.com:8443/a?b=c"));
    assert_fails(check_url("ftp://example.com/"), ERR_INVALID, "https://");
    assert_fails(check_url("file:///tmp/hook"), ERR_INVALID, "https://");
    assert_fails(check_url("example.com/hook"), ERR_INVALID, "https://");
    assert_fails(check_url(""), ERR_INVALID, "https://");
    assert_fails(check_url("http://"), ERR_INVALID, "cannot be read");
    assert_fails(check_url("http://example.com:99999/"), ERR_INVALID, "cannot be read");
    assert_fails(check_url("http://example.com/a\r\nX: y"), ERR_INVALID, "cannot be read");
    assert_fails(check_url(textf("http://example.com/%03000d", 0)), ERR_INVALID, "2048");
}
END_TEST

START_TEST(an_allowance_opens_just_its_ranges)
{
    start_with("--webhook-allow 10.2.0.0/15,127.0.0.1 --webhook-allow=fd00::/9");
    assert_hosts(ERR_OK, "10.2.0.0 10.3.255.255 [::ffff:10.2.0.1] 127.0.0.1 localhost [fd7f::1]");
    assert_hosts(ERR_INVALID, "10.1.255.255 10.4.0.0 127.0.0.2 [::1] [fd80::]");
    start_with("--webhook-allow ::/0");
    assert_hosts(ERR_OK, "[::1] [fd00::1]");
    assert_hosts(ERR_INVALID, "10.0.0.1 [::ffff:10.0.0.1]");
}
END_TEST

START_TEST(flags_replace_the_variable)
{
    clearenv();
    setenv("KINDRED_WEBHOOK_ALLOW", "10.0.0.0/8, 192.168.0.0/16", true);
    assert_ok(parse(""));
    assert_hosts(ERR_OK, "10.0.0.1 192.168.0.1");
    assert_ok(parse("--webhook-allow 172.16.0.0/12"));
    assert_hosts(ERR_OK, "172.16.0.1");
    assert_hosts(ERR_INVALID, "10.0.0.1 192.168.0.1");
}
END_TEST

START_TEST(a_bad_range_is_refused)
{
    static const char *const bad[] = {"10.0.0.0/33", "10.0.0.0/", "10.0.0.0/-1",
                                      "10/8",        "::/129",    "localhost"};
    clearenv();
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_fails(parse(textf("--webhook-allow %s", bad[i])), ERR_INVALID, bad[i]);
    const char *many = "--webhook-allow ::1";
    for (size_t i = 0; i < MAX_IP_RANGES; i++)
        many = textf("%s,::1", many);
    assert_fails(parse(many), ERR_INVALID, "at most 64");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, special_ipv4_ranges_are_refused_from_end_to_end);
    tcase_add_test(tests, their_public_neighbours_pass);
    tcase_add_test(tests, special_ipv6_ranges_are_refused);
    tcase_add_test(tests, wrapped_ipv4_is_judged_as_itself);
    tcase_add_test(tests, no_spelling_hides_loopback);
    tcase_add_test(tests, only_whole_http_urls_pass);
    tcase_add_test(tests, an_allowance_opens_just_its_ranges);
    tcase_add_test(tests, flags_replace_the_variable);
    tcase_add_test(tests, a_bad_range_is_refused);
}
