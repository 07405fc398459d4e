#include "support/suite.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"

enum { TIMEOUT_SECONDS = 60 };

arena *test_arena;
err_info test_error;

void check_failure(err_code got, err_code expected, const char *words, const char *file, int line)
{
    ck_assert_msg(got == expected, "%s:%d: got %s, not %s: %s", file, line, err_name(got), err_name(expected),
                  test_error.detail);
    ck_assert_msg(strstr(test_error.detail, words), "%s:%d: '%s' lacks '%s'", file, line, test_error.detail,
                  words);
}

void fail_each_allocation(err_code (*attempt)(void *context, arena *a, err_info *err), void *context)
{
    size_t held = mem_in_use();
    for (size_t nth = 1;; nth++) {
        arena *a = arena_new();
        ck_assert_ptr_nonnull(a);
        mem_fail_nth(nth);
        err_code code = attempt(context, a, &test_error);
        bool outlasted = mem_failure_pending();
        mem_fail_nth(0);
        arena_free(a);
        ck_assert_msg(code == ERR_OK || (code == ERR_NOMEM && !outlasted), "allocation %zu: %s", nth,
                      test_error.detail);
        ck_assert_msg(mem_in_use() == held, "failing allocation %zu leaks", nth);
        if (outlasted)
            return;
    }
}

static int remove_entry(const char *path, [[maybe_unused]] const struct stat *status,
                        [[maybe_unused]] int kind, [[maybe_unused]] struct FTW *walk)
{
    return remove(path);
}

static void remove_tree(void *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *test_directory()
{
    char *path = arena_string(test_arena, span_of(P_tmpdir "/kindred-test-XXXXXX"));
    ck_assert(path && mkdtemp(path));
    return arena_adopt(test_arena, path, remove_tree);
}

static void set_up()
{
    test_arena = arena_new();
    ck_assert_ptr_nonnull(test_arena);
}

static void tear_down()
{
    arena_free(test_arena);
    ck_assert_msg(mem_in_use() == 0, "%zu bytes were never freed", mem_in_use());
}

int main([[maybe_unused]] int argc, char **argv)
{
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    add_tests(tests);

    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
