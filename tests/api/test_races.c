/* Changes that overlap. Besides what these assert, they give ThreadSanitizer something to watch. */
#include "support/callers.h"

#define THREE "'params': {'k': 3}"

START_TEST(a_promotion_under_load_fails_no_request)
{
    service *s = serve();
    upload(s, "d", three_groups(300));
    train(s, "m", "d", THREE);
    train(s, "m", "d", THREE);
    caller *callers[] = {keep_calling(s, "POST /v1/models/m/predict", ONE_POINT),
                         keep_calling(s, "POST /v1/models/m/predict", three_groups(3000)),
                         keep_calling(s, "GET /v1/models/m/rows/7", nullptr)};
    for (int i = 0; i < 20; i++) {
        int version = i % 5 == 4 ? (int)number_at(train(s, "m", "d", THREE), "version") : 1 + i % 2;
        expect(200, call(s, textf("POST /v1/models/m@%d/promote", version), nullptr));
        assert_has(expect(200, predict_point(s, "m")), textf("{'version': %d}", version));
        await_replies(callers[0], 2);
    }
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        stop_calling(callers[i], "200");
}
END_TEST

START_TEST(every_kind_of_change_may_overlap)
{
    service *s = serve_with(LIST("--keep-history", "1"));
    const char *rows = three_groups(300);
    upload(s, "d", rows);
    upload(s, "brief", rows);
    train(s, "m", "d", THREE);
    const struct {
        const char *request, *body, *statuses;
    } work[] = {
        {"PUT /v1/datasets/d", rows, "200"},
        {"POST /v1/datasets/d/rows?replace_by=id", three_groups(30), "200 409"},
        {"GET /v1/datasets/d/rows?format=csv", nullptr, "200"},
        {"POST /v1/models/m/retrain?wait=50", "{}", "200"},
        {"POST /v1/models/m@1/promote", nullptr, "200"},
        {"POST /v1/models/m/predict", ONE_POINT, "200"},
        {"PUT /v1/datasets/brief", rows, "200 201"},
        {"DELETE /v1/datasets/brief", nullptr, "204 404"},
        {"POST /v1/jobs?wait=50", kmeans_spec("brief", "d", THREE ", 'keep_versions': 1"), "200 409"},
        {"DELETE /v1/models/brief", nullptr, "204 404"},
        {"POST /v1/models/brief/predict", ONE_POINT, "200 404"},
        {"GET /metrics", nullptr, "200"},
    };
    caller *callers[COUNT_OF(work)];
    for (size_t i = 0; i < COUNT_OF(work); i++)
        callers[i] = keep_calling(s, work[i].request, work[i].body);
    for (size_t i = 0; i < COUNT_OF(work); i++)
        await_replies(callers[i], 5);
    for (size_t i = 0; i < COUNT_OF(work); i++)
        stop_calling(callers[i], work[i].statuses);
    assert_has(get(s, "/v1/datasets/d"), "{'rows': 300}");
    assert_has(get(s, "/v1/models/m/rows"), "{'total': 300}");
}
END_TEST

/* The limit holds a few of the models, so that loads, evictions and a job's claims on them all meet. */
START_TEST(models_come_and_go_under_requests)
{
    enum { MODELS = 8 };
    service *s = serve();
    upload(s, "d", three_groups(20000));
    for (int i = 0; i < MODELS; i++)
        train(s, textf("m%d", i), "d", THREE);
    service_stop(s);
    s->flags = LIST("--memory-limit", "6M", "--threads", "2");
    service_start(s);

    caller *callers[MODELS];
    for (int i = 0; i < MODELS; i++)
        callers[i] = keep_calling(s, textf("POST /v1/models/m%d@1/predict", i), ONE_POINT);
    /* Jobs give way to requests, which under a sanitizer can starve them, so they are awaited afterwards. */
    const char *last_job = nullptr;
    for (int i = 0; i < 5; i++) {
        last_job = submit(s, "m0", "d", THREE);
        await_replies(callers[i], 3);
    }
    for (int i = 0; i < MODELS; i++)
        stop_calling(callers[i], "200 503");
    await_job(s, last_job);
    ck_assert(metric(s, "cache_evictions_total") > 0);
    for (int i = 0; i < MODELS; i++)
        expect(200, predict_point(s, textf("m%d@1", i)));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_promotion_under_load_fails_no_request);
    tcase_add_test(tests, every_kind_of_change_may_overlap);
    tcase_add_test(tests, models_come_and_go_under_requests);
}
