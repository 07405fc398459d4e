/* What the README and the docs tell a user to type must work. */
#include <glob.h>
#include <libgen.h>

#include "support/service.h"

#define DEFAULT_ADDRESS "localhost:8080"

/* Runs each line that starts with "curl", and the lines that continue it, against `s`. Gives their output. */
static const char *run_curl_calls(service *s, const char *page)
{
    buffer output = {};
    for (const char *line = strstr(text_of_file(page), "\ncurl "); line; line = strstr(line, "\ncurl ")) {
        const char *arguments = line + strlen("\ncurl ");
        line = strchr(arguments, '\n');
        while (line[-1] == '\\' || line[1] == ' ')
            line = strchr(line + 1, '\n');
        const char *address = memmem(arguments, line - arguments, DEFAULT_ADDRESS, strlen(DEFAULT_ADDRESS));
        ck_assert_msg(address, "%s has a call that is not to " DEFAULT_ADDRESS, page);
        const char *rest = address + strlen(DEFAULT_ADDRESS);
        const char *command =
            textf("cd '%s' && curl -sS --fail-with-body --noproxy '*' %.*s%s%.*s", KINDRED_ROOT,
                  (int)(address - arguments), arguments, s->address, (int)(line - rest), rest);
        buffer_append_string(&output, text_of_command(command));
    }
    return text_of_buffer(&output);
}

START_TEST(the_readme_works_with_the_installed_binary)
{
    const char *prefix = test_directory();
    text_of_command(textf("MAKEFLAGS= make -C '%s' --old-file=all install BUILD='%s' PREFIX='%s'",
                          KINDRED_ROOT, dirname(textf("%s", KINDRED_BINARY)), prefix));
    service *s = service_new();
    s->binary = textf("%s/bin/kindred", prefix);
    assert_contains(text_of_command(textf("%s --version", s->binary)), KINDRED_VERSION);
    service_start(s);
    assert_contains(run_curl_calls(s, KINDRED_ROOT "/README.md"), quoted("'id':'1042','segment':"));
    assert_has(get(s, "/v1/models/shop"), "{'params': {'k': 4}, 'warnings': []}");
    assert_contains(call(s, "GET /openapi.yaml", nullptr).text, "openapi: 3.1");
}
END_TEST

START_TEST(each_page_works_after_the_readme)
{
    glob_t pages;
    ck_assert_int_eq(glob(KINDRED_ROOT "/docs/*.md", 0, nullptr, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        service *s = serve();
        run_curl_calls(s, KINDRED_ROOT "/README.md");
        run_curl_calls(s, pages.gl_pathv[i]);
        service_stop(s);
    }
    globfree(&pages);
}
END_TEST

START_TEST(every_flag_is_documented)
{
    const char *page = text_of_file(KINDRED_ROOT "/docs/operations.md");
    const char *line = strstr(text_of_command(KINDRED_BINARY " --help"), "\n  --");
    ck_assert_ptr_nonnull(line);
    for (; line; line = strstr(line + 1, "\n  --")) {
        const char *flag = strchr(line, '-');
        assert_contains(page, textf("`%.*s`", (int)strcspn(flag, " \n"), flag));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_readme_works_with_the_installed_binary);
    tcase_add_test(tests, each_page_works_after_the_readme);
    tcase_add_test(tests, every_flag_is_documented);
}
