#include <signal.h>
#include <stdatomic.h>

#include "server/workers.h"
#include "support/suite.h"

enum { TASKS = 1000 };

static atomic_size_t tasks_run;

static void run_and_submit_another(void *pool)
{
    err_info err;
    if (++tasks_run < TASKS)
        ck_assert_int_eq(workers_submit(pool, run_and_submit_another, pool, &err), ERR_OK);
}

START_TEST(freeing_waits_even_for_the_tasks_of_tasks)
{
    workers *pool;
    assert_ok(workers_new(3, &pool, &test_error));
    assert_ok(workers_submit(pool, run_and_submit_another, pool, &test_error));
    workers_free(pool);
    ck_assert_uint_eq(tasks_run, TASKS);
}
END_TEST

static bool tick_until_stopped(void *context, bool stop_requested)
{
    *(bool *)context = stop_requested;
    return !stop_requested;
}

START_TEST(a_signal_before_the_loop_turns_still_stops_it)
{
    workers *pool;
    bool was_told = false;
    assert_ok(workers_new(1, &pool, &test_error));
    ck_assert_int_eq(raise(SIGINT), 0);
    workers_run(pool, tick_until_stopped, &was_told);
    workers_free(pool);
    ck_assert(was_told);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, freeing_waits_even_for_the_tasks_of_tasks);
    tcase_add_test(tests, a_signal_before_the_loop_turns_still_stops_it);
}
