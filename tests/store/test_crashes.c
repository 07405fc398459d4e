/* Kills a writing process at random moments. It replaces a dataset, whose version n holds the sample of
 * seed n, and trains on each version a model that holds the same seed. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/random.h"
#include "support/stored.h"

enum { KILLS = 12, DATASET_ROWS = 250000, MODEL_ROWS = 3000 };

/* What the writer's calls have returned from, in memory that it shares with the test. */
typedef struct {
    _Atomic int64_t dataset_version, jobs, claims, model_version;
} acknowledged;

static err_code run_queued_jobs(store *s, acknowledged *done, arena *a, err_info *err)
{
    for (;;) {
        job_record job;
        model_record model;
        err_code code = store_job_claim(s, a, &job, err);
        if (code != ERR_OK)
            return code == ERR_NOT_FOUND ? ERR_OK : code;
        done->claims++;
        TRY(publish_sample(s, &job, job.dataset_version, MODEL_ROWS, a, &model, err));
        done->model_version = model.version;
    }
}

static err_code write_round(store *s, acknowledged *done, arena *a, err_info *err)
{
    dataset_record dataset;
    job_record job;
    TRY(put_sample(s, "shop", done->dataset_version + 1, DATASET_ROWS, a, &dataset, err));
    done->dataset_version = dataset.version;
    TRY(run_queued_jobs(s, done, a, err));
    job_request request = sample_request("m", &dataset);
    TRY(store_job_submit(s, &request, a, &job, err));
    done->jobs++;
    return ERR_OK;
}

static void write_until_killed(const char *path, acknowledged *done)
{
    store *s;
    err_code code = store_open(path, &s, &test_error);
    while (code == ERR_OK) {
        arena *a = arena_new();
        code = write_round(s, done, a, &test_error);
        arena_free(a);
    }
    _exit(1);
}

/* With `after_a_job`, the delay starts once the writer has got that far, however slow the machine. */
static void kill_a_writer(const char *path, acknowledged *done, bool after_a_job, size_t delay_micros)
{
    int64_t jobs = done->jobs;
    pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0)
        write_until_killed(path, done);
    while (after_a_job && done->jobs == jobs)
        usleep(200);
    usleep((useconds_t)delay_micros);
    int status;
    ck_assert(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
    ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "the writer failed by itself");
}

/* The call that was under way may have taken effect too. */
static void assert_kept(_Atomic int64_t *acknowledged_count, int64_t found)
{
    ck_assert_int_ge(found, *acknowledged_count);
    ck_assert_int_le(found, *acknowledged_count + 1);
    *acknowledged_count = found;
}

static void check_jobs(store *s, acknowledged *done)
{
    job_record *jobs;
    size_t count;
    int64_t claims = 0, succeeded = 0;
    assert_ok(store_job_list(s, test_arena, &jobs, &count, &test_error));
    for (size_t i = 0; i < count; i++) {
        claims += jobs[i].attempt;
        if (jobs[i].status == JOB_SUCCEEDED) {
            model_record model;
            assert_ok(store_model_get(s, "m", jobs[i].version, test_arena, &model, &test_error));
            assert_bundle_holds(s, model.bundle, jobs[i].dataset_version, MODEL_ROWS);
            succeeded++;
        } else {
            dataset_record dataset;
            ck_assert_int_eq(jobs[i].status, JOB_QUEUED);
            assert_ok(store_dataset_get(s, jobs[i].dataset_id, test_arena, &dataset, &test_error));
            assert_dataset_holds(s, &dataset, jobs[i].dataset_version, DATASET_ROWS);
        }
    }
    assert_kept(&done->jobs, (int64_t)count);
    assert_kept(&done->claims, claims);
    assert_kept(&done->model_version, succeeded);
}

static void check_dataset(store *s, acknowledged *done)
{
    dataset_record dataset;
    err_code code = store_dataset_find(s, "shop", test_arena, &dataset, &test_error);
    if (code == ERR_NOT_FOUND && done->dataset_version == 0)
        return;
    assert_ok(code);
    assert_kept(&done->dataset_version, dataset.version);
    assert_dataset_holds(s, &dataset, dataset.version, DATASET_ROWS);
}

static acknowledged *share_counts()
{
    void *counts =
        mmap(nullptr, sizeof(acknowledged), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(counts != MAP_FAILED);
    return counts;
}

static void check_after_restart(const char *path, acknowledged *done)
{
    store *s = stored_open(path);
    check_dataset(s, done);
    check_jobs(s, done);
    store_close(s);
    assert_no_garbage(path);
    ck_assert_int_eq(stored_sql(path, "SELECT count(*) FROM model_versions"), done->model_version);
}

START_TEST(all_that_was_acknowledged_survives)
{
    const char *path = stored_path();
    acknowledged *done = share_counts();
    rng random = rng_new(1, 0);
    for (int i = 0; i < KILLS; i++) {
        kill_a_writer(path, done, true, rng_below(&random, 30000));
        check_after_restart(path, done);
    }
    ck_assert_int_ge(done->model_version, KILLS - 1);
}
END_TEST

START_TEST(a_file_that_was_being_created_opens)
{
    rng random = rng_new(2, 0);
    for (int i = 0; i < KILLS; i++) {
        const char *path = stored_path();
        acknowledged *done = share_counts();
        kill_a_writer(path, done, false, rng_below(&random, 8000));
        check_after_restart(path, done);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, all_that_was_acknowledged_survives);
    tcase_add_test(tests, a_file_that_was_being_created_opens);
}
