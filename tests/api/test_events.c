/* Which events are stored, and with what. The receiver refuses connections, so they all stay pending. */

#include "support/inbox.h"
#include "support/service.h"

#define ALLOW "--webhook-allow", "127.0.0.1/32"
#define SEGMENTS "'algorithm': 'segments', 'params': {'k': 2}, 'id': 'id'"

enum { CUSTOMERS = 4000 };

static reply ask_for(service *s, const char *fields)
{
    return call(s, "POST /v1/webhooks", quoted(textf("{'url': '%s', %s}", inbox_closed().url, fields)));
}

/* Gives the webhook's path. */
static const char *subscribe(service *s, const char *fields)
{
    return textf("/v1/webhooks/%s", text_at(expect(201, ask_for(s, fields)), "id"));
}

static json_t *deliveries(service *s, const char *webhook)
{
    return get(s, textf("%s/deliveries", webhook));
}

/* The stored body of a row of the log, in which 0 is the newest. */
static json_t *body_of(service *s, const char *webhook, int row)
{
    const char *sql =
        textf("SELECT body FROM delivery_bodies JOIN deliveries ON ordinal = delivery WHERE id = '%s'",
              text_at(deliveries(s, webhook), textf("rows.%d.id", row)));
    json_t *body;
    assert_ok(json_parse(span_of(database_text(s->db, sql)), test_arena, &body, &test_error));
    return body;
}

static size_t rows_in(const json_t *body)
{
    return json_array_size(value_at(body, "data.rows"));
}

static json_t *fit(service *s, const char *fields)
{
    return expect(
        200, call(s, "POST /v1/jobs?wait=60", quoted(textf("{'model': 'm', 'dataset': 'd', %s}", fields))));
}

/* Even ids spend little and odd ones much, but the first `moved` the other way round. */
static void fit_customers(service *s, int moved, int count, const char *fields)
{
    buffer csv = {};
    buffer_append_string(&csv, "id,spend\n");
    for (int id = 0; id < count; id++)
        buffer_printf(&csv, "%d,%d.5\n", id, (id % 2 != (id < moved) ? 900 : 100) + id % 7);
    upload(s, "d", text_of_buffer(&csv));
    fit(s, textf(SEGMENTS "%s", fields));
}

START_TEST(a_webhook_shows_its_secret_once)
{
    service *s = serve_with(LIST(ALLOW));
    reply made = ask_for(s, "'events': ['job.failed'], 'models': ['m']");
    const char *secret = text_at(expect(201, made), "secret"), *path = header_of(made, "Location");
    assert_contains(secret, "whsec_");
    assert_has(get(s, path), "{'events': ['job.failed'], 'models': ['m'], 'pending': 0, 'dropped': 0}");
    ck_assert_ptr_null(strstr(json_text(test_arena, get(s, path)), secret));
    ck_assert_ptr_null(strstr(json_text(test_arena, get(s, "/v1/webhooks")), secret));
    ck_assert_ptr_null(strstr(service_log(s), secret));

    expect(204, call(s, textf("DELETE %s", path), nullptr));
    assert_problem(call(s, textf("GET %s/deliveries", path), nullptr), 404, "no webhook");
    assert_has(get(s, "/v1/webhooks"), "{'total': 0}");
}
END_TEST

START_TEST(mistakes_are_named)
{
    service *s = serve_with(LIST(ALLOW));
    assert_problem(ask_for(s, "'events': ['job.suceeded']"), 422, "job.succeeded");
    assert_problem(ask_for(s, "'events': []"), 422, "'events'");
    assert_problem(ask_for(s, "'events': 'job.failed'"), 422, "list");
    assert_problem(ask_for(s, "'events': ['job.failed'], 'model': ['m']"), 422, "models");
    assert_problem(ask_for(s, "'events': ['job.failed'], 'models': [1]"), 422, "'models'");
    assert_problem(ask_for(s, "'events': ['job.failed'], 'models': ['m@2']"), 422, "m@2");
    assert_problem(call(s, "POST /v1/webhooks", nullptr), 422, "'url'");
    assert_problem(ask_for(serve(), "'events': ['job.failed']"), 422, "--webhook-allow");
    assert_has(get(s, "/v1/webhooks"), "{'total': 0}");
}
END_TEST

START_TEST(a_job_event_carries_the_job)
{
    service *s = serve_with(LIST(ALLOW));
    const char *webhook = subscribe(s, "'events': ['job.succeeded', 'job.failed'], 'models': ['m']");
    upload(s, "d", textf("%s7,1,2\n", three_groups(20000)));
    const json_t *problem =
        expect(422, call(s, "POST /v1/jobs?wait=50", kmeans_spec("m", "d", "'id': 'id'")));
    const json_t *failed = get(s, textf("/v1/jobs/%s", text_at(problem, "job")));
    upload(s, "d", three_groups(30));
    const json_t *succeeded = train(s, "m", "d", "");
    train(s, "other", "d", "");

    assert_has(deliveries(s, webhook),
               "{'rows': [{'type': 'job.succeeded', 'model': 'm', 'status': 'pending'},"
               "{'type': 'job.failed'}]}");
    ck_assert(json_equal(value_at(body_of(s, webhook, 0), "data"), succeeded));
    ck_assert(json_equal(value_at(body_of(s, webhook, 1), "data"), failed));
    assert_contains(text_at(body_of(s, webhook, 0), "timestamp"), "Z");
}
END_TEST

static void assert_move(service *s, const json_t *body, int from, int to)
{
    const json_t *before = get(s, textf("/v1/models/m@%d/customers/0", from));
    const json_t *after = get(s, textf("/v1/models/m@%d/customers/0", to));
    assert_has(body,
               textf("{'type': 'customer.segment_changed', 'data': {'model': 'm', 'version': %d}}", to));
    assert_has(
        value_at(body, "data.rows.0"),
        textf("{'id': '0', 'segment': %g, 'name': '%s', 'previous_segment': %g, 'previous_name': '%s'}",
              number_at(after, "segment"), text_at(after, "name"), number_at(before, "segment"),
              text_at(before, "name")));
}

START_TEST(each_promotion_is_compared_with_what_was_live)
{
    service *s = serve_with(LIST(ALLOW));
    const char *webhook = subscribe(s, "'events': ['customer.segment_changed']");
    fit_customers(s, 0, CUSTOMERS, "");
    fit_customers(s, 4, CUSTOMERS, ", 'promote': false");
    expect(200, call(s, "POST /v1/models/m@1/promote", nullptr));
    assert_has(deliveries(s, webhook), "{'total': 0}");

    fit_customers(s, 1200, CUSTOMERS + 50, "");
    assert_has(deliveries(s, webhook), "{'total': 2}");
    ck_assert_uint_eq(rows_in(body_of(s, webhook, 1)), 1000);
    ck_assert_uint_eq(rows_in(body_of(s, webhook, 0)), 200);
    assert_move(s, body_of(s, webhook, 1), 1, 3);

    expect(200, call(s, "POST /v1/models/m@2/promote", nullptr));
    ck_assert_uint_eq(rows_in(body_of(s, webhook, 0)), 196);
    expect(200, call(s, "POST /v1/models/m@1/promote", nullptr));
    ck_assert_uint_eq(rows_in(body_of(s, webhook, 0)), 4);
    assert_move(s, body_of(s, webhook, 0), 2, 1);

    train(s, "m", "d", "'id': 'id'");
    assert_has(deliveries(s, webhook), "{'total': 5}");
}
END_TEST

/* In whatever order they commit, each event must take up where the one before it ended. */
START_TEST(racing_promotions_tell_one_story)
{
    service *s = serve_with(LIST(ALLOW));
    for (int version = 1; version <= 3; version++)
        fit_customers(s, 2 * version, CUSTOMERS, "");
    const char *webhook = subscribe(s, "'events': ['customer.segment_changed']");
    text_of_command(
        textf("curl -sSf --noproxy '*' --parallel --parallel-immediate --no-progress-meter -X POST "
              "'http://%s/v1/models/m@{1,2,3,1,2,3,2,1,3,2,1,3}/promote'",
              s->address));
    int live = 3, count = (int)number_at(deliveries(s, webhook), "total");
    ck_assert_int_ge(count, 2);
    for (int row = count - 1; row >= 0; row--) {
        const json_t *body = body_of(s, webhook, row);
        int version = (int)number_at(body, "data.version");
        ck_assert_int_eq(rows_in(body), 2 * (size_t)abs(version - live));
        live = version;
    }
    ck_assert_int_eq((int)number_at(get(s, "/v1/models/m"), "version"), live);
}
END_TEST

static service *serve_detector(const char *max_backlog)
{
    service *s = serve_with(LIST(ALLOW, "--max-webhook-backlog", max_backlog));
    upload(s, "d", three_groups(600));
    fit(s, "'algorithm': 'knn_distance', 'id': 'id'");
    return s;
}

static const char *strange_rows(int count)
{
    buffer csv = {};
    buffer_append_string(&csv, "id,x,y\n");
    for (int id = 0; id < count; id++)
        buffer_printf(&csv, "%d,9000,-9000\n", id);
    return text_of_buffer(&csv);
}

START_TEST(only_flagged_rows_are_announced_and_only_on_request)
{
    service *s = serve_detector("10");
    const char *webhook = subscribe(s, "'events': ['anomaly.detected']");
    const char *mixed = textf("%s77,9000,-9000\n", three_groups(1));
    expect(200, call(s, "POST /v1/models/m/predict", mixed));
    expect(200, call(s, "POST /v1/models/m/predict?notify=true", three_groups(1)));
    assert_has(deliveries(s, webhook), "{'total': 0}");

    const json_t *answer = expect(200, call(s, "POST /v1/models/m/predict?notify=true", mixed));
    service_kill(s);
    s->flags = LIST(ALLOW);
    service_start(s);
    const json_t *body = body_of(s, webhook, 0);
    assert_has(body,
               "{'type': 'anomaly.detected', 'data': {'model': 'm', 'version': 1, 'rows': [{'id': '77'}]}}");
    ck_assert(json_equal(value_at(body, "data.rows.0"), value_at(answer, "rows.1")));

    train(s, "plain", "d", "");
    assert_problem(call(s, "POST /v1/models/plain/predict?notify=true", mixed), 422, "is_anomaly");
    expect(200, call(s, "POST /v1/models/plain/predict?notify=false", mixed));
}
END_TEST

START_TEST(a_full_backlog_drops_the_oldest_and_says_so)
{
    service *s = serve_detector("2");
    const char *webhook = subscribe(s, "'events': ['anomaly.detected']");
    expect(200, call(s, "POST /v1/models/m/predict?notify=true&format=csv", strange_rows(2001)));
    assert_has(get(s, webhook), "{'pending': 2, 'dropped': 1}");
    assert_has(deliveries(s, webhook),
               "{'rows': [{'status': 'pending'}, {'status': 'pending'}, {'status': 'dropped'}]}");
    ck_assert_uint_eq(rows_in(body_of(s, webhook, 1)), 1000);
    assert_has(body_of(s, webhook, 0), "{'data': {'rows': [{'id': '2000'}]}}");
    assert_contains(service_log(s), "webhook_backlog_full");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_webhook_shows_its_secret_once);
    tcase_add_test(tests, mistakes_are_named);
    tcase_add_test(tests, a_job_event_carries_the_job);
    tcase_add_test(tests, each_promotion_is_compared_with_what_was_live);
    tcase_add_test(tests, racing_promotions_tell_one_story);
    tcase_add_test(tests, only_flagged_rows_are_announced_and_only_on_request);
    tcase_add_test(tests, a_full_backlog_drops_the_oldest_and_says_so);
}
