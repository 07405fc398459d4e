/* Deliveries from the commit that adds them to the end of the log. */
#include "base/instant.h"
#include "store/outbox.h"
#include "store/webhooks.h"
#include "support/documents.h"
#include "support/stored.h"

constexpr int64_t LEASE = MICROS_PER_DAY;

static const char *text_in(const table *t, const char *name, size_t row)
{
    return arena_string(test_arena, column_text(table_find(t, name), row));
}

/* For the event "e". `models` is JSON in single quotes, or null. */
static const char *add_webhook(store *s, const char *models)
{
    json_t *events, *filter = nullptr;
    assert_ok(json_parse(span_of("[\"e\", \"e\"]"), test_arena, &events, &test_error));
    if (models)
        assert_ok(json_parse(span_of(quoted(models)), test_arena, &filter, &test_error));
    table *made;
    webhook_request request = {"http://receiver.invalid/", "key", events, filter};
    assert_ok(store_webhook_add(s, &request, test_arena, &made, &test_error));
    return text_in(made, "id", 0);
}

/* Events of the model "m", whose bodies count from 0. */
typedef struct {
    size_t count;
    err_code outcome;
    int64_t replaced;
    job_status status;
} burst;

static err_code write_burst(void *context, const store_change *change, event_writer *w, err_info *err)
{
    burst *b = context;
    b->replaced = change->replaced;
    b->status = change->job ? change->job->status : JOB_QUEUED;
    for (size_t i = 0; i < b->count; i++)
        TRY(event_add(w, (event_topic){"e", "m"}, span_of(textf("%zu", i)), err));
    return b->outcome == ERR_OK ? ERR_OK : err_set(err, b->outcome, "No news.");
}

static void announce(store *s, size_t count, size_t max_backlog)
{
    assert_ok(
        store_announce(s, &(announcer){write_burst, &(burst){.count = count}, max_backlog}, &test_error));
}

static int64_t count_of(store *s, const char *webhook, const char *name)
{
    table *t;
    assert_ok(store_webhook_list(s, webhook, test_arena, &t, &test_error));
    return table_find(t, name)->integers[0];
}

static table *log_of(store *s, const char *webhook)
{
    table *t;
    assert_ok(store_webhook_deliveries(s, webhook, test_arena, &t, &test_error));
    return t;
}

/* Asserts how many are claimed: at most 2 for a webhook, and 3 in all. */
static delivery *claim(store *s, int64_t now, const char *busy, size_t expected)
{
    outbox_claim wanted = {now, now + LEASE, 3, 2, {&busy, busy != nullptr}};
    delivery *claimed;
    size_t count;
    assert_ok(store_outbox_claim(s, &wanted, test_arena, &claimed, &count, &test_error));
    ck_assert_uint_eq(count, expected);
    return claimed;
}

static int64_t next_due(store *s, const char *busy)
{
    int64_t due;
    assert_ok(store_outbox_next_due(s, (busy_webhooks){&busy, busy != nullptr}, &due, &test_error));
    return due;
}

static void record(store *s, const delivery *d, delivery_outcome outcome)
{
    assert_ok(store_outbox_record(s, d, &outcome, &test_error));
}

START_TEST(an_event_goes_once_to_each_webhook_that_wants_it)
{
    store *s = stored_new();
    const char *other = add_webhook(s, "['x']");
    bool wanted;
    assert_ok(store_event_is_wanted(s, (event_topic){"e", "m"}, &wanted, &test_error));
    ck_assert(!wanted);
    const char *all = add_webhook(s, nullptr), *named = add_webhook(s, "['m', 'x', 'm']");
    announce(s, 1, 10);
    ck_assert_int_eq(count_of(s, other, "pending"), 0);
    ck_assert_int_eq(count_of(s, all, "pending"), 1);
    ck_assert_int_eq(count_of(s, named, "pending"), 1);

    assert_ok(store_webhook_delete(s, all, &test_error));
    assert_fails(store_webhook_delete(s, all, &test_error), ERR_NOT_FOUND, "no webhook");
    ck_assert_str_eq(claim(s, instant_now(), nullptr, 1)->webhook_id, named);
}
END_TEST

START_TEST(claims_keep_to_their_limits_and_pass_over_the_busy)
{
    store *s = stored_new();
    ck_assert_int_eq(next_due(s, nullptr), MISSING_INTEGER);
    const char *first = add_webhook(s, nullptr), *second = add_webhook(s, nullptr);
    announce(s, 4, 10);
    int64_t now = instant_now();
    const delivery *d = claim(s, now, first, 2);
    ck_assert_str_eq(d[0].webhook_id, second);
    ck_assert_str_eq(d[0].secret, "key");
    ck_assert(span_equal(d[0].body, span_of("0")) && span_equal(d[1].body, span_of("1")));
    ck_assert_str_eq(claim(s, now, nullptr, 3)->webhook_id, first);
    claim(s, now, first, 1);
    ck_assert_int_eq(next_due(s, first), now + LEASE);
    ck_assert_int_le(next_due(s, nullptr), now);
}
END_TEST

START_TEST(outcomes_are_logged_and_those_of_lost_leases_ignored)
{
    store *s = stored_new();
    const char *webhook = add_webhook(s, nullptr);
    announce(s, 1, 10);
    int64_t now = instant_now();
    const delivery *lost = claim(s, now, nullptr, 1);
    claim(s, now + LEASE - 1, nullptr, 0);
    const delivery *held = claim(s, now + LEASE, nullptr, 1);
    ck_assert_str_eq(held->id, lost->id);
    record(s, lost, (delivery_outcome){.result = DELIVERY_GIVEN_UP});
    record(s, held, (delivery_outcome){DELIVERY_RETRY, now + 5, 503, "Busy."});
    ck_assert_int_eq(next_due(s, nullptr), now + 5);
    ck_assert_str_eq(text_in(log_of(s, webhook), "error", 0), "Busy.");

    held = claim(s, now + 5, nullptr, 1);
    ck_assert_int_eq(held->attempt, 3);
    for (int twice = 0; twice < 2; twice++)
        record(s, held, (delivery_outcome){.result = _i ? DELIVERY_GIVEN_UP : DELIVERY_DELIVERED});
    ck_assert_str_eq(text_in(log_of(s, webhook), "status", 0), _i ? "failed" : "delivered");
    ck_assert(column_is_missing(table_find(log_of(s, webhook), "http_status"), 0));
    ck_assert_int_eq(count_of(s, webhook, "pending"), 0);
    ck_assert_int_eq(next_due(s, nullptr), MISSING_INTEGER);
}
END_TEST

START_TEST(a_restart_ends_leases_but_not_waits)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    add_webhook(s, nullptr);
    announce(s, 2, 10);
    const delivery *d = claim(s, instant_now(), nullptr, 2);
    record(s, &d[0], (delivery_outcome){.result = DELIVERY_RETRY, .retry_at = instant_now() + LEASE});
    store_close(s);
    s = stored_open(path);
    ck_assert_str_eq(claim(s, instant_now(), nullptr, 1)->id, d[1].id);
    store_close(s);
}
END_TEST

START_TEST(the_backlog_and_the_log_are_bounded)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    const char *webhook = add_webhook(s, nullptr);
    announce(s, DELIVERY_LOG_LENGTH + 50, 5);
    ck_assert_int_eq(count_of(s, webhook, "pending"), 5);
    ck_assert_int_eq(count_of(s, webhook, "dropped"), DELIVERY_LOG_LENGTH + 45);
    ck_assert_uint_eq(log_of(s, webhook)->rows, DELIVERY_LOG_LENGTH + 5);
    ck_assert_str_eq(text_in(log_of(s, webhook), "status", 5), "dropped");
    ck_assert(span_equal(claim(s, instant_now(), nullptr, 2)->body,
                         span_of(textf("%d", DELIVERY_LOG_LENGTH + 45))));
    store_close(s);
    ck_assert_int_eq(stored_sql(path, "SELECT count(*) FROM delivery_bodies"), 5);
}
END_TEST

START_TEST(a_change_and_its_events_stand_or_fall_together)
{
    store *s = stored_new();
    const char *webhook = add_webhook(s, nullptr);
    dataset_record dataset = stored_dataset(s, "d", 1, 10);
    model_record live;
    job_record job;
    for (int version = 1; version <= 2; version++) {
        stored_submit(s, "m", &dataset);
        job = stored_claim(s);
        live = stored_publish(s, &job);
    }
    burst b = {.count = 1, .outcome = ERR_CONFLICT};
    announcer events = {write_burst, &b, 10};
    assert_fails(store_model_promote(s, "m", 1, &events, &test_error), ERR_CONFLICT, "No news");
    ck_assert_int_eq(count_of(s, webhook, "pending"), 0);

    b.outcome = ERR_OK;
    assert_ok(store_model_promote(s, "m", 1, &events, &test_error));
    ck_assert_int_eq(b.replaced, live.bundle);
    assert_ok(store_model_promote(s, "m", 1, &events, &test_error));
    ck_assert_int_eq(b.replaced, 0);

    stored_submit(s, "m", &dataset);
    job = stored_claim(s);
    for (int twice = 0; twice < 2; twice++)
        assert_ok(store_job_fail(s, &job, "{}", &events, &test_error));
    ck_assert_int_eq(b.status, JOB_FAILED);
    ck_assert_int_eq(count_of(s, webhook, "pending"), 3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_event_goes_once_to_each_webhook_that_wants_it);
    tcase_add_test(tests, claims_keep_to_their_limits_and_pass_over_the_busy);
    tcase_add_loop_test(tests, outcomes_are_logged_and_those_of_lost_leases_ignored, 0, 2);
    tcase_add_test(tests, a_restart_ends_leases_but_not_waits);
    tcase_add_test(tests, the_backlog_and_the_log_are_bounded);
    tcase_add_test(tests, a_change_and_its_events_stand_or_fall_together);
}
