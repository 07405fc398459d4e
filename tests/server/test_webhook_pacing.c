#include "server/app/webhooks/backoff.h"
#include "server/app/webhooks/receivers.h"
#include "support/suite.h"

constexpr int64_t HOUR = 3600 * MICROS_PER_SECOND;

static receivers all;
static int64_t rest_ends;

static bool is_busy(const char *id, int64_t now)
{
    busy_webhooks busy;
    assert_ok(receivers_busy(&all, now, test_arena, &busy, &rest_ends, &test_error));
    for (size_t i = 0; i < busy.count; i++)
        if (strcmp(busy.ids[i], id) == 0)
            return true;
    return false;
}

START_TEST(the_first_retry_comes_within_seconds)
{
    int64_t latest, earliest;
    ck_assert(backoff_retry_at(1, 0, 0, 0, &latest) && backoff_retry_at(1, 0, 0, 0.999, &earliest));
    ck_assert_int_eq(latest, 2 * MICROS_PER_SECOND);
    ck_assert(earliest > MICROS_PER_SECOND && earliest < latest);
}
END_TEST

START_TEST(retries_end_at_three_days)
{
    int64_t attempt = 1, now = HOUR, next;
    for (; backoff_retry_at(attempt, HOUR, now, 0.5, &next); attempt++) {
        ck_assert(next > now && next - now <= 6 * HOUR);
        now = next;
    }
    ck_assert_int_eq(now, HOUR + 72 * HOUR);
    ck_assert(attempt >= 20 && attempt <= 26);
    ck_assert(backoff_retry_at(INT64_MAX, 0, 0, 0, &next));
    ck_assert_int_eq(next, 6 * HOUR);
}
END_TEST

START_TEST(a_receiver_gets_few_attempts_at_once)
{
    receiver *slow = nullptr;
    for (size_t i = 0; i < RECEIVER_MOST_ATTEMPTS; i++) {
        ck_assert(!is_busy("slow", 0));
        slow = receivers_begin(&all, "slow");
    }
    ck_assert(is_busy("slow", 0) && !is_busy("other", 0));
    receiver_end(slow, true, 0);
    ck_assert(!is_busy("slow", 0));
    receivers_clear(&all);
}
END_TEST

START_TEST(a_dead_receiver_gets_an_attempt_a_minute_until_it_answers)
{
    size_t attempts = 0;
    int64_t now = 0;
    for (; now < HOUR; now = rest_ends, attempts++) {
        ck_assert(!is_busy("dead", now));
        receiver_end(receivers_begin(&all, "dead"), false, now);
        ck_assert(is_busy("dead", now));
    }
    ck_assert(attempts >= 60 && attempts <= 70);

    receiver *probed = receivers_begin(&all, "dead");
    ck_assert(is_busy("dead", now));
    ck_assert_int_eq(receiver_end(probed, true, now), 0);
    ck_assert(!is_busy("dead", now) && !all.first);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_first_retry_comes_within_seconds);
    tcase_add_test(tests, retries_end_at_three_days);
    tcase_add_test(tests, a_receiver_gets_few_attempts_at_once);
    tcase_add_test(tests, a_dead_receiver_gets_an_attempt_a_minute_until_it_answers);
}
