#include <sys/resource.h>
#include <unistd.h>

#include "base/team.h"
#include "support/suite.h"

enum { COUNT = 1000 };

static void count_visits(void *context, slice s)
{
    int *visits = context;
    for (size_t i = s.begin; i < s.end; i++)
        visits[i]++;
}

START_TEST(every_item_is_visited_once_a_loop)
{
    team *t = team_in(test_arena, (size_t)_i);
    int visits[COUNT] = {};
    for (size_t grain = 1; grain <= 500; grain++)
        assert_ok(parallel_for(t, COUNT, grain * 3, count_visits, visits, &test_error));
    for (size_t i = 0; i < COUNT; i++)
        ck_assert_int_eq(visits[i], 500);
}
END_TEST

static err_code fail_from_seven([[maybe_unused]] void *context, slice s, err_info *err)
{
    if (s.index == 7)
        usleep(5000);
    return s.index >= 7 ? err_set(err, ERR_INVALID, "slice %zu.", s.index) : ERR_OK;
}

START_TEST(the_earliest_error_wins)
{
    team *t = team_in(test_arena, 4);
    assert_fails(parallel_try(t, COUNT, 1, fail_from_seven, nullptr, &test_error), ERR_INVALID, "slice 7.");
}
END_TEST

START_TEST(a_canceled_team_does_no_more)
{
    team *t = team_in(test_arena, 2);
    int visits[COUNT] = {};
    team_cancel(t);
    assert_fails(parallel_for(t, COUNT, 1, count_visits, visits, &test_error), ERR_CANCELED, "canceled");
    ck_assert_int_eq(visits[0], 0);
}
END_TEST

START_TEST(progress_only_rises)
{
    team *t = team_in(test_arena, 1);
    const char *stage;
    team_stage(t, "first", 0.5);
    team_stage(t, "second", 1);
    team_advance(t, 0.5);
    team_advance(t, 0.1);
    ck_assert_double_eq(team_progress(t, &stage), 0.75);
    ck_assert_str_eq(stage, "second");
}
END_TEST

static err_code read_niceness(void *context, [[maybe_unused]] err_info *err)
{
    *(int *)context = getpriority(PRIO_PROCESS, (id_t)gettid());
    return ERR_OK;
}

START_TEST(background_work_leaves_the_caller_its_priority)
{
    int before, inside, after;
    read_niceness(&before, nullptr);
    assert_ok(run_in_background(read_niceness, &inside, &test_error));
    read_niceness(&after, nullptr);
    ck_assert_int_ge(inside, 10);
    ck_assert_int_eq(after, before);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_item_is_visited_once_a_loop, 1, 6);
    tcase_add_test(tests, the_earliest_error_wins);
    tcase_add_test(tests, a_canceled_team_does_no_more);
    tcase_add_test(tests, progress_only_rises);
    tcase_add_test(tests, background_work_leaves_the_caller_its_priority);
}
