/* Stopping, crashing and starting again. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "base/random.h"
#include "support/service.h"

typedef struct {
    pid_t pid;
    int signal_number;
    useconds_t delay;
    pthread_t thread;
} timed_signal;

static void *send_when_due(void *context)
{
    const timed_signal *timer = context;
    usleep(timer->delay);
    kill(timer->pid, timer->signal_number);
    return nullptr;
}

static void arm(timed_signal *timer)
{
    ck_assert_int_eq(pthread_create(&timer->thread, nullptr, send_when_due, timer), 0);
}

START_TEST(sigterm_answers_waiters_and_keeps_their_jobs)
{
    service *s = serve();
    upload(s, "d", three_groups(90));
    const char *running = start_long_job(s, "m");
    const char *queued = submit(s, "m", "d", "");

    timed_signal timer = {.pid = s->pid, .signal_number = SIGTERM, .delay = 500000};
    arm(&timer);
    assert_has(await_job(s, queued), "{'status': 'queued'}");
    pthread_join(timer.thread, nullptr);
    assert_problem(call(s, "GET /readyz", nullptr), 503, "");
    service_stop(s);

    service_start(s);
    await_running(s, running);
    cancel(s, running);
    assert_has(await_job(s, queued), "{'status': 'succeeded'}");
}
END_TEST

START_TEST(a_job_fails_after_its_third_crash)
{
    service *s = serve();
    upload(s, "d", three_groups(90));
    const char *job = start_long_job(s, "m");
    const char *next = submit(s, "m", "d", "");
    for (int crashes = 0; crashes < 3; crashes++) {
        await_running(s, job);
        service_kill(s);
        service_start(s);
    }
    assert_has(await_job(s, job), "{'status': 'failed', 'error': {'status': 500}}");
    assert_has(await_job(s, next), "{'status': 'succeeded', 'version': 1}");
}
END_TEST

/* Version n of the dataset has this many rows, so that a mix of two versions would show. */
static size_t rows_in(size_t version)
{
    return 600 + version;
}

/* Uploads and submits by turns until the server is gone. Gives the last version that it acknowledged. */
static size_t work_until_killed(service *s, size_t version, json_t *jobs)
{
    for (;;) {
        reply put = try_call(s, "PUT /v1/datasets/d", three_groups(rows_in(version + 1)), nullptr);
        if (put.status == 0)
            return version;
        assert_has(expect(200, put), textf("{'version': %zu}", ++version));
        reply post = try_call(s, "POST /v1/jobs", kmeans_spec("m", "d", "'params': {'k': 3}"), nullptr);
        if (post.status == 0)
            return version;
        json_array_append(jobs, expect(202, post));
    }
}

static void assert_whole(service *s, const char *table, size_t version)
{
    size_t rows = rows_in(version);
    assert_has(get(s, textf("%s?offset=%zu", table, rows - 1)), textf("{'rows': [{}], 'total': %zu}", rows));
}

static void assert_jobs_succeed(service *s, const json_t *jobs)
{
    size_t index;
    const json_t *accepted;
    json_array_foreach (jobs, index, accepted) {
        json_t *job = await_job(s, textf("/v1/jobs/%s", text_at(accepted, "id")));
        assert_has(job, "{'status': 'succeeded'}");
        assert_whole(s, textf("/v1/models/m@%.0f/rows", number_at(job, "version")),
                     (size_t)number_at(accepted, "dataset_version"));
    }
}

START_TEST(all_that_was_acknowledged_survives_a_kill)
{
    rng r = rng_new(1, 0);
    service *s = serve();
    size_t version = 1;
    upload(s, "d", three_groups(rows_in(version)));
    for (int round = 0; round < 10; round++) {
        json_t *jobs = json_in(test_arena, json_array());
        timed_signal timer = {
            .pid = s->pid, .signal_number = SIGKILL, .delay = (useconds_t)rng_below(&r, 80000)};
        arm(&timer);
        size_t acknowledged = work_until_killed(s, version, jobs);
        pthread_join(timer.thread, nullptr);
        service_kill(s);

        service_start(s);
        version = (size_t)number_at(get(s, "/v1/datasets/d"), "version");
        ck_assert(version == acknowledged || version == acknowledged + 1);
        assert_whole(s, "/v1/datasets/d/rows", version);
        assert_jobs_succeed(s, jobs);
    }
}
END_TEST

START_TEST(a_database_serves_one_process)
{
    service *first = serve();
    service *second = service_new();
    second->flags = LIST("--db", textf("%s/kindred.db", first->directory));
    assert_contains(service_refusal(second), "kindred.db");
    upload(first, "d", "x\n1\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, sigterm_answers_waiters_and_keeps_their_jobs);
    tcase_add_test(tests, a_job_fails_after_its_third_crash);
    tcase_add_test(tests, all_that_was_acknowledged_survives_a_kill);
    add_sqlite_test(tests, a_database_serves_one_process);
}
