/* `kindred healthcheck`, as a container's runtime calls it. */
#include <stdio.h>
#include <sys/wait.h>

#include "support/inbox.h"
#include "support/service.h"

/* All that it prints, then its exit status. */
static const char *healthcheck(const char *variables, const char *flags)
{
    return text_of_command(textf("%s '%s' healthcheck %s; echo status $?", variables, KINDRED_BINARY, flags));
}

static const char *port_of(const char *address)
{
    const char *port = strrchr(address, ':') + 1;
    return textf("%.*s", (int)strspn(port, "0123456789"), port);
}

START_TEST(it_passes_while_the_server_runs_and_needs_no_key)
{
    service *s = service_new();
    s->key = "a-key-of-enough-length";
    service_start(s);
    const char *flag = textf("--listen %s", s->address);
    ck_assert_str_eq(healthcheck("", flag), "status 0\n");
    ck_assert_str_eq(healthcheck(textf("KINDRED_LISTEN=%s", s->address), ""), "status 0\n");
}
END_TEST

START_TEST(a_wildcard_address_is_asked_over_loopback)
{
    const char *port = port_of(serve()->address);
    ck_assert_str_eq(healthcheck("", textf("--listen 0.0.0.0:%s", port)), "status 0\n");
    ck_assert_str_eq(healthcheck("", textf("--listen '[::]:%s'", port)), "status 0\n");
}
END_TEST

START_TEST(a_proxy_in_the_environment_is_ignored)
{
    inbox proxy = inbox_new();
    const char *variables = textf("no_proxy= NO_PROXY= http_proxy=%s", proxy.url);
    ck_assert_str_eq(healthcheck(variables, textf("--listen %s", serve()->address)), "status 0\n");
    ck_assert(!inbox_has_caller(proxy, 0));
}
END_TEST

START_TEST(it_fails_when_nothing_listens)
{
    const char *output = healthcheck("", textf("--listen 127.0.0.1:%s", port_of(inbox_closed().url)));
    assert_contains(output, "/readyz did not answer");
    assert_contains(output, "status 1\n");
}
END_TEST

START_TEST(it_fails_when_the_server_is_not_ready)
{
    inbox server = inbox_new();
    FILE *output = popen(
        textf("'%s' healthcheck --listen 127.0.0.1:%s 2>&1", KINDRED_BINARY, port_of(server.url)), "re");
    ck_assert_ptr_nonnull(output);
    letter_answer(inbox_take(server), 503, "");
    char line[200];
    assert_contains(fgets(line, sizeof line, output), "/readyz answered 503");
    int status = pclose(output);
    ck_assert(WIFEXITED(status) && WEXITSTATUS(status) == 1);
}
END_TEST

START_TEST(bad_settings_give_status_1_too)
{
    static const char *const flags[] = {"--listen 8080", "--listen 127.0.0.1:0", "--lisen 127.0.0.1:0"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        const char *output = healthcheck("", flags[i]);
        assert_contains(output, "--listen");
        assert_contains(output, "status 1\n");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, it_passes_while_the_server_runs_and_needs_no_key);
    tcase_add_test(tests, a_wildcard_address_is_asked_over_loopback);
    tcase_add_test(tests, a_proxy_in_the_environment_is_ignored);
    tcase_add_test(tests, it_fails_when_nothing_listens);
    tcase_add_test(tests, it_fails_when_the_server_is_not_ready);
    tcase_add_test(tests, bad_settings_give_status_1_too);
}
