/* Metrics, request ids and logs. */
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "support/loopback.h"
#include "support/service.h"

#define PREDICT "method='POST',route='/v1/models/{model}/predict'"

START_TEST(requests_and_predictions_are_counted)
{
    service *s = serve();
    upload(s, "d", three_groups(300));
    const char *spec = quoted("{'model': 'odd', 'dataset': 'd', 'algorithm': 'anomaly'}");
    expect(200, call(s, "POST /v1/jobs?wait=50", spec));
    train(s, "m", "d", "");
    expect(200, call(s, "POST /v1/models/m/predict", "x,y\n0,0\n1,1\n"));
    expect(200, call(s, "POST /v1/models/m@1/predict", "x,y\n0,0\n"));
    expect(200, call(s, "POST /v1/models/odd/predict", "x,y\n0,0\n900,900\n"));
    expect(404, call(s, "POST /v1/models/none/predict", "x,y\n0,0\n"));
    expect(404, call(s, "GET /nothing", nullptr));

    static const struct {
        const char *sample;
        double value;
    } expected[] = {
        {"requests_total{" PREDICT ",status='200'}", 3},
        {"requests_total{" PREDICT ",status='404'}", 1},
        {"requests_total{method='',route='',status='404'}", 1},
        {"request_duration_seconds_bucket{" PREDICT ",le='60'}", 4},
        {"request_duration_seconds_bucket{" PREDICT ",le='+Inf'}", 4},
        {"request_duration_seconds_count{" PREDICT "}", 4},
        {"predictions_total{model='m'}", 3},
        {"predictions_total{model='odd'}", 2},
        {"alerts_total{model='m'}", 0},
        {"alerts_total{model='odd'}", 1},
        {"database_up", 1},
        {"webhook_backlog", 0},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ck_assert_msg(metric(s, expected[i].sample) == expected[i].value, "%s", expected[i].sample);
    assert_eventually(metric(s, "jobs_total{status='succeeded'}") == 2);
    ck_assert(metric(s, "request_duration_seconds_sum{" PREDICT "}") > 0);
    ck_assert(metric(s, "cache_bytes") > 0 && metric(s, "cache_bytes") < metric(s, "memory_bytes"));
}
END_TEST

START_TEST(jobs_are_counted_as_they_wait_run_and_end)
{
    service *s = serve();
    const char *running = start_long_job(s, "m"), *queued = submit(s, "m", "noise", "");
    ck_assert(metric(s, "jobs_running") == 1 && metric(s, "jobs_queued") == 1);
    cancel(s, queued);
    cancel(s, queued);
    cancel(s, running);
    assert_eventually(metric(s, "jobs_running") == 0);
    assert_eventually(metric(s, "jobs_total{status='canceled'}") == 2);
    ck_assert(metric(s, "jobs_queued") == 0 && metric(s, "jobs_total{status='failed'}") == 0);

    start_long_job(s, "m");
    submit(s, "m", "noise", "");
    expect(204, call(s, "DELETE /v1/models/m", nullptr));
    ck_assert(metric(s, "jobs_total{status='canceled'}") == 4);
}
END_TEST

static const char *id_given_for(service *s, const char *sent)
{
    return header_of(call_with(s, "GET /nothing", nullptr, LIST(textf("X-Request-Id: %s", sent))),
                     "X-Request-Id");
}

START_TEST(a_request_keeps_a_fit_id_or_gets_a_new_one)
{
    service *s = serve();
    ck_assert_pstr_eq(id_given_for(s, "order-7:a_B.c"), "order-7:a_B.c");
    ck_assert_pstr_eq(id_given_for(s, textf("%064d", 7)), textf("%064d", 7));
    const char *previous = "";
    for (const char *const *unfit = LIST("", "a b", "a\"b", textf("%065d", 7)); *unfit; unfit++) {
        const char *id = id_given_for(s, *unfit);
        ck_assert(strlen(id) == 16 && strspn(id, "0123456789abcdef") == 16);
        ck_assert_str_ne(id, previous);
        previous = id;
    }
}
END_TEST

static json_t *first_event(const char *log)
{
    json_t *event = json_loadb(log, strcspn(log, "\n"), 0, nullptr);
    ck_assert_msg(event, "not JSON: %s", log);
    return json_in(test_arena, event);
}

START_TEST(the_log_is_json_on_request)
{
    service *s = service_new();
    s->flags = LIST("--log-format", "json", "--threads", "3", "--db", "no/such/folder");
    json_t *event = first_event(service_refusal(s));
    assert_has(event, "{'level': 'info', 'event': 'starting', 'threads': 3}");
    assert_contains(text_at(event, "time"), "Z");
}
END_TEST

static err_code break_down([[maybe_unused]] http_call *call, err_info *err)
{
    return err_set(err, ERR_INTERNAL, "Two \"lines\"\nof text.");
}

START_TEST(a_failure_is_logged_with_its_request_id_and_without_its_path)
{
    static const http_route routes[] = {{"GET", "/people/{id}", break_down, .try_inline = true}};
    loopback_start(loopback_config(), routes, COUNT_OF(routes));
    const char *path = textf("%s/log", test_directory());
    FILE *log = fopen(path, "we");
    int terminal = dup(STDERR_FILENO);
    ck_assert(log && terminal >= 0 && dup2(fileno(log), STDERR_FILENO) >= 0);
    log_use_json(true);
    wire_call("GET /people/ada", "X-Request-Id: r-1\r\n", "");
    ck_assert(dup2(terminal, STDERR_FILENO) >= 0 && close(terminal) == 0 && fclose(log) == 0);

    json_t *event = first_event(text_of_file(path));
    assert_has(event,
               "{'event': 'request_failed', 'status': 500, 'request': 'r-1', 'route': '/people/{id}'}");
    ck_assert_str_eq(text_at(event, "detail"), "Two \"lines\"\nof text.");
    ck_assert_ptr_null(strstr(text_of_file(path), "ada"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, requests_and_predictions_are_counted);
    tcase_add_test(tests, jobs_are_counted_as_they_wait_run_and_end);
    tcase_add_test(tests, a_request_keeps_a_fit_id_or_gets_a_new_one);
    tcase_add_test(tests, the_log_is_json_on_request);
    tcase_add_test(tests, a_failure_is_logged_with_its_request_id_and_without_its_path);
}
