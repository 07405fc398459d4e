#include "support/stored.h"

static void assert_nothing_to_claim(store *s)
{
    job_record job;
    assert_fails(store_job_claim(s, test_arena, &job, &test_error), ERR_NOT_FOUND, "No job");
}

START_TEST(a_job_is_recorded_at_each_step)
{
    store *s = stored_new();
    dataset_record dataset = stored_dataset(s, "shop", 0, 10);
    job_record job = stored_job(s, stored_submit(s, "m", &dataset).id);
    ck_assert_uint_eq(strspn(job.id, "0123456789abcdef"), 24);
    ck_assert_str_eq(job_status_name(job.status), "queued");
    ck_assert_str_eq(job.model, "m");
    ck_assert_str_eq(job.dataset, "shop");
    ck_assert_str_eq(job.algorithm, "kmeans");
    ck_assert_str_eq(job.spec, "{\"seed\":1}");
    ck_assert(job.promote && job.dataset_id == dataset.id && job.dataset_version == 1);
    ck_assert(job.attempt == 0 && job.version == 0 && !job.error);
    ck_assert(job.started_at == MISSING_INTEGER && job.finished_at == MISSING_INTEGER);

    job = stored_claim(s);
    ck_assert(job.status == JOB_RUNNING && job.attempt == 1 && job.started_at >= job.created_at);
    stored_publish(s, &job);
    job = stored_job(s, job.id);
    ck_assert(job.status == JOB_SUCCEEDED && job.version == 1 && job.finished_at >= job.started_at);
    assert_fails(store_job_get(s, "' OR 1 --", test_arena, &job, &test_error), ERR_NOT_FOUND, "no job");
}
END_TEST

START_TEST(jobs_for_one_model_run_in_turn)
{
    store *s = stored_new();
    dataset_record dataset = stored_dataset(s, "shop", 0, 10);
    job_record a1 = stored_submit(s, "a", &dataset);
    job_record a2 = stored_submit(s, "a", &dataset);
    job_record b = stored_submit(s, "b", &dataset);
    job_record running = stored_claim(s);
    ck_assert_str_eq(running.id, a1.id);
    ck_assert_str_eq(stored_claim(s).id, b.id);
    assert_nothing_to_claim(s);
    assert_ok(store_job_fail(s, &running, "{\"status\":422}", nullptr, &test_error));
    ck_assert_str_eq(stored_claim(s).id, a2.id);

    job_record *jobs;
    size_t count;
    assert_ok(store_job_list(s, test_arena, &jobs, &count, &test_error));
    ck_assert_uint_eq(count, 3);
    ck_assert_str_eq(jobs[0].id, b.id);
    ck_assert_int_eq(jobs[2].status, JOB_FAILED);
    ck_assert_str_eq(jobs[2].error, "{\"status\":422}");
}
END_TEST

START_TEST(a_crash_counts_as_an_attempt_and_a_release_does_not)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    dataset_record dataset = stored_dataset(s, "shop", 0, 10);
    stored_submit(s, "m", &dataset);
    job_record first = stored_claim(s);
    assert_ok(store_job_release(s, &first, &test_error));
    ck_assert(stored_job(s, first.id).started_at == MISSING_INTEGER);
    ck_assert_int_eq(stored_claim(s).attempt, 1);
    store_close(s);

    s = stored_open(path);
    job_record second = stored_claim(s);
    ck_assert_int_eq(second.attempt, 2);

    model_record model;
    assert_fails(publish_sample(s, &first, 0, 1, test_arena, &model, &test_error), ERR_CANCELED, "canceled");
    assert_ok(store_job_fail(s, &first, "{}", nullptr, &test_error));
    assert_ok(store_job_release(s, &first, &test_error));
    ck_assert_int_eq(stored_publish(s, &second).version, 1);
    store_close(s);
    assert_no_garbage(path);
}
END_TEST

START_TEST(a_canceled_job_stays_canceled)
{
    store *s = stored_new();
    dataset_record dataset = stored_dataset(s, "shop", 0, 10);
    assert_ok(store_job_cancel(s, stored_submit(s, "m", &dataset).id, &test_error));
    assert_nothing_to_claim(s);

    stored_submit(s, "m", &dataset);
    job_record job = stored_claim(s);
    model_record model;
    assert_ok(store_job_cancel(s, job.id, &test_error));
    assert_ok(store_job_cancel(s, job.id, &test_error));
    assert_fails(publish_sample(s, &job, 0, 1, test_arena, &model, &test_error), ERR_CANCELED, "canceled");
    assert_ok(store_job_fail(s, &job, "{}", nullptr, &test_error));
    assert_ok(store_job_release(s, &job, &test_error));
    ck_assert_int_eq(stored_job(s, job.id).status, JOB_CANCELED);

    stored_submit(s, "m", &dataset);
    job = stored_claim(s);
    stored_publish(s, &job);
    assert_fails(store_job_cancel(s, job.id, &test_error), ERR_CONFLICT, "already succeeded");
    assert_fails(store_job_cancel(s, "nobody", &test_error), ERR_NOT_FOUND, "'nobody'");
}
END_TEST

START_TEST(a_key_makes_one_job)
{
    store *s = stored_new();
    dataset_record dataset = stored_dataset(s, "shop", 0, 10);
    job_request request = sample_request("m", &dataset);
    request.idempotency_key = "key";
    request.fingerprint = "one";
    request.max_queued = 1;
    job_record first, again;
    ck_assert_int_eq(store_job_recall(s, "key", "one", test_arena, &again, &test_error), ERR_NOT_FOUND);
    assert_ok(store_job_submit(s, &request, test_arena, &first, &test_error));
    assert_ok(store_job_submit(s, &request, test_arena, &again, &test_error));
    ck_assert_str_eq(again.id, first.id);
    assert_ok(store_job_recall(s, "key", "one", test_arena, &again, &test_error));
    ck_assert_str_eq(again.id, first.id);

    request.fingerprint = "two";
    assert_fails(store_job_submit(s, &request, test_arena, &again, &test_error), ERR_INVALID, "new key");
    assert_fails(store_job_recall(s, "key", "two", test_arena, &again, &test_error), ERR_INVALID, "new key");
}
END_TEST

START_TEST(a_full_queue_or_a_lost_dataset_refuses_a_job)
{
    store *s = stored_new();
    dataset_record dataset = stored_dataset(s, "shop", 0, 10);
    job_request request = sample_request("m", &dataset);
    job_record job;
    stored_dataset(s, "shop", 0, 10);
    assert_fails(store_job_submit(s, &request, test_arena, &job, &test_error), ERR_CONFLICT, "'shop'");

    dataset = stored_dataset(s, "shop", 0, 10);
    request.max_queued = 1;
    assert_ok(store_job_submit(s, &request, test_arena, &job, &test_error));
    assert_fails(store_job_submit(s, &request, test_arena, &job, &test_error), ERR_UNAVAILABLE,
                 "--max-queued-jobs");
    stored_claim(s);
    assert_ok(store_job_submit(s, &request, test_arena, &job, &test_error));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_job_is_recorded_at_each_step);
    tcase_add_test(tests, jobs_for_one_model_run_in_turn);
    tcase_add_test(tests, a_crash_counts_as_an_attempt_and_a_release_does_not);
    tcase_add_test(tests, a_canceled_job_stays_canceled);
    tcase_add_test(tests, a_key_makes_one_job);
    tcase_add_test(tests, a_full_queue_or_a_lost_dataset_refuses_a_job);
}
