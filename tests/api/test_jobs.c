#include <unistd.h>

#include "support/service.h"

static service *serve_groups(const char *const *flags)
{
    service *s = serve_with(flags);
    upload(s, "d", three_groups(90));
    return s;
}

START_TEST(a_job_is_accepted_and_can_be_waited_for)
{
    service *s = serve_groups(nullptr);
    json_t *job = await_job(s, submit(s, "m", "d", ""));
    assert_has(job, "{'status': 'succeeded', 'progress': 1, 'model': 'm', 'version': 1, 'dataset_version': 1,"
                    " 'error': null}");
    ck_assert(*text_at(job, "started_at") && *text_at(job, "finished_at"));
    assert_has(train(s, "m", "d", ""), "{'status': 'succeeded', 'version': 2}");
    assert_has(get(s, "/v1/jobs"), "{'rows': [{'version': 2}, {'version': 1}]}");
    assert_problem(call(s, textf("POST /v1/jobs/%s/cancel", text_at(job, "id")), nullptr), 409, "succeeded");
    assert_problem(call(s, "GET /v1/jobs/none", nullptr), 404, "none");
}
END_TEST

START_TEST(progress_rises_and_a_canceled_job_frees_its_place)
{
    service *s = serve_groups(LIST("--max-running-jobs", "1"));
    const char *job = start_long_job(s, "slow");
    double progress = 0;
    for (int rises = 0; rises < 2; usleep(1000)) {
        json_t *now = get(s, job);
        assert_has(now, "{'status': 'running', 'version': null, 'finished_at': null}");
        ck_assert(*text_at(now, "stage") && number_at(now, "progress") >= progress);
        rises += number_at(now, "progress") > progress;
        progress = number_at(now, "progress");
    }
    cancel(s, job);
    cancel(s, job);
    train(s, "m", "d", "");
    assert_problem(call(s, "GET /v1/models/slow", nullptr), 404, "slow");
}
END_TEST

START_TEST(a_wait_that_runs_out_is_not_an_error)
{
    service *s = serve_groups(nullptr);
    const char *job = start_long_job(s, "m");
    assert_has(get(s, textf("%s?wait=0.05", job)), "{'status': 'running'}");
    assert_has(expect(202, call(s, "POST /v1/jobs?wait=0.05", kmeans_spec("m", "d", ""))),
               "{'status': 'queued'}");
    assert_problem(call(s, textf("GET %s?wait=601", job), nullptr), 422, "--max-wait");
    assert_problem(call(s, textf("GET %s?wait=soon", job), nullptr), 422, "wait");
    cancel(s, job);
}
END_TEST

START_TEST(jobs_for_one_model_run_in_turn)
{
    service *s = serve_groups(nullptr);
    const char *first = start_long_job(s, "m");
    const char *second = submit(s, "m", "d", "");
    const char *dropped = submit(s, "m", "d", "");
    const char *last = submit(s, "m", "d", "");
    train(s, "other", "d", "");
    assert_has(get(s, second), "{'status': 'queued', 'started_at': null}");

    cancel(s, dropped);
    cancel(s, first);
    assert_has(await_job(s, last), "{'version': 2}");
    assert_has(get(s, second), "{'version': 1}");
}
END_TEST

START_TEST(a_job_trains_on_the_version_it_was_submitted_with)
{
    service *s = serve_groups(nullptr);
    const char *blocker = start_long_job(s, "m");
    const char *job = submit(s, "m", "d", "");
    upload(s, "d", "other\n1\n");
    expect(204, call(s, "DELETE /v1/datasets/d", nullptr));
    cancel(s, blocker);
    assert_has(await_job(s, job), "{'status': 'succeeded', 'dataset_version': 1}");
    assert_has(get(s, "/v1/models/m/rows"), "{'total': 90}");
}
END_TEST

START_TEST(an_idempotency_key_makes_one_job)
{
    service *s = serve_groups(nullptr);
    const char *const *key = LIST("Idempotency-Key: nightly-1");
    const char *spec = kmeans_spec("m", "d", "");
    json_t *first = expect(200, call_with(s, "POST /v1/jobs?wait=50", spec, key));
    expect(204, call(s, "DELETE /v1/datasets/d", nullptr));
    service_stop(s);
    service_start(s);
    ck_assert(json_equal(expect(200, call_with(s, "POST /v1/jobs?wait=50", spec, key)), first));
    const char *reordered = quoted("{'algorithm': 'kmeans', 'dataset': 'd', 'model': 'm'}");
    ck_assert(json_equal(expect(200, call_with(s, "POST /v1/jobs?wait=50", reordered, key)), first));
    assert_problem(call_with(s, "POST /v1/jobs", kmeans_spec("other", "d", ""), key), 422, "Idempotency-Key");
    assert_has(get(s, "/v1/jobs"), "{'total': 1}");
}
END_TEST

START_TEST(a_wrong_spec_is_refused_at_once)
{
    static const name_value cases[] = {
        {"'featurs': ['x']", "'features'"},
        {"'features': ['xx']", "'x'"},
        {"'params': {'max_itr': 5}", "'max_iter'"},
        {"'k': 3", "inside 'params'"},
        {"'params': {'k': 0}", "k"},
        {"'params': {'k': 5000}", "--max-k"},
        {"'scale': 'robst'", "'robust'"},
        {"'promote': 'yes'", "promote"},
    };
    service *s = serve_groups(nullptr);
    const char *post = "POST /v1/jobs";
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_problem(call(s, post, kmeans_spec("m", "d", cases[i].name)), 422, cases[i].value);
    assert_has(assert_problem(call(s, post, kmeans_spec("m", "none", "")), 422, "none"),
               "{'field': 'dataset'}");
    assert_has(assert_problem(call(s, post, kmeans_spec("m@1", "d", "")), 422, "name"), "{'field': 'model'}");
    assert_problem(call(s, post, quoted("{'model': 'm', 'dataset': 'd', 'algorithm': 'kmean'}")), 422,
                   "'kmeans'");
    assert_problem(call(s, post, quoted("{'modle': 'm', 'dataset': 'd'}")), 422, "Did you mean 'model'");
    assert_problem(call(s, post, quoted("{'model': 'm', 'datset': 'd'}")), 422, "Did you mean 'dataset'");
    assert_problem(call(s, post, "{\"model\":"), 400, "JSON");
    assert_has(get(s, "/v1/jobs"), "{'total': 0}");
}
END_TEST

START_TEST(a_job_that_fails_answers_with_its_problem)
{
    service *s = serve();
    upload(s, "d", textf("%s7,1,2\n", three_groups(20000)));
    reply r = call(s, "POST /v1/jobs?wait=50", kmeans_spec("m", "d", "'id': 'id'"));
    const char *id = text_at(assert_problem(r, 422, "'id'"), "job");
    assert_has(get(s, textf("/v1/jobs/%s", id)), "{'status': 'failed', 'error': {'status': 422}}");
    assert_has(get(s, "/v1/models"), "{'total': 0}");
}
END_TEST

START_TEST(a_full_queue_says_to_come_back)
{
    service *s = serve_groups(LIST("--max-queued-jobs", "1"));
    const char *blocker = start_long_job(s, "m");
    submit(s, "m", "d", "");
    reply r = call(s, "POST /v1/jobs", kmeans_spec("m", "d", ""));
    assert_problem(r, 503, "--max-queued-jobs");
    ck_assert_ptr_nonnull(header_of(r, "Retry-After"));
    cancel(s, blocker);
}
END_TEST

START_TEST(a_job_that_runs_too_long_fails_and_frees_its_model)
{
    service *s = serve_with(LIST("--max-job-time", "1"));
    const json_t *job = await_job(s, start_long_job(s, "m"));
    assert_has(job, "{'status':'failed','error':{'status':422}}");
    assert_contains(text_at(job, "error.detail"), "--max-job-time");
    upload(s, "d", three_groups(30));
    train(s, "m", "d", "");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_job_that_runs_too_long_fails_and_frees_its_model);
    tcase_add_test(tests, a_job_is_accepted_and_can_be_waited_for);
    tcase_add_test(tests, progress_rises_and_a_canceled_job_frees_its_place);
    tcase_add_test(tests, a_wait_that_runs_out_is_not_an_error);
    tcase_add_test(tests, jobs_for_one_model_run_in_turn);
    tcase_add_test(tests, a_job_trains_on_the_version_it_was_submitted_with);
    tcase_add_test(tests, an_idempotency_key_makes_one_job);
    tcase_add_test(tests, a_wrong_spec_is_refused_at_once);
    tcase_add_test(tests, a_job_that_fails_answers_with_its_problem);
    tcase_add_test(tests, a_full_queue_says_to_come_back);
}
