/* Each test_*.c file is one program. It defines add_tests, and this harness runs them. */
#ifndef TESTS_SUPPORT_SUITE_H
#define TESTS_SUPPORT_SUITE_H

#include <check.h>

#include "base/arena.h"

void add_tests(TCase *tests);

/* Made anew for each test. The harness frees the arena and fails the test if any memory is left over. */
extern arena *test_arena;
extern err_info test_error;

/* Asserts that `call`, which was given &test_error, succeeds. */
#define assert_ok(call) ck_assert_msg((call) == ERR_OK, "%s: %s", #call, test_error.detail)

/* Asserts that it fails with `expected`, and that the detail holds `words`. */
#define assert_fails(call, expected, words) check_failure(call, expected, words, __FILE__, __LINE__)
void check_failure(err_code got, err_code expected, const char *words, const char *file, int line);

/* Runs `attempt` with its first allocation failing, then its second and so on, each time in a new arena.
 * It must give ERR_NOMEM or succeed, and leak nothing. */
void fail_each_allocation(err_code (*attempt)(void *context, arena *a, err_info *err), void *context);

/* A new folder, removed with its files at the end of the test. */
const char *test_directory();

#endif
