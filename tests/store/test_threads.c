/* Threads that replace one dataset, read it and train on it, all at once. */
#include <pthread.h>

#include "support/stored.h"

enum { THREADS = 40, ROUNDS = 4, ROWS = 12000, MODELS = 5 };

typedef struct {
    store *store;
    pthread_t thread;
    int64_t number, submitted;
    err_code code;
    err_info err;
} worker;

/* A version's description names its seed, so rows from two versions cannot pass for one. */
static err_code read_whole(store *s, const dataset_record *dataset, arena *a, err_info *err)
{
    table *t;
    TRY(store_dataset_load(s, dataset, dataset->summary.schema, nullptr, a, &t, err));
    int64_t seed = json_integer_value(json_object_get(dataset->summary.description, "seed"));
    for (size_t row = 0; row < ROWS; row++)
        if (t->columns[0]->integers[row] != seed + (int64_t)row)
            return err_set(err, ERR_INTERNAL, "Row %zu belongs to another version.", row);
    return ERR_OK;
}

static err_code run_ready_jobs(store *s, arena *a, err_info *err)
{
    for (;;) {
        job_record job;
        dataset_record dataset;
        model_record model;
        err_code code = store_job_claim(s, a, &job, err);
        if (code != ERR_OK)
            return code == ERR_NOT_FOUND ? ERR_OK : code;
        TRY(store_dataset_get(s, job.dataset_id, a, &dataset, err));
        TRY(read_whole(s, &dataset, a, err));
        TRY(publish_sample(s, &job, 0, 10, a, &model, err));
    }
}

/* Until its job is queued, another thread may replace the version that this one has found. */
static err_code submit_on_newest(worker *w, arena *a, err_info *err)
{
    dataset_record dataset;
    job_record job;
    TRY(store_dataset_find(w->store, "shop", a, &dataset, err));
    TRY(read_whole(w->store, &dataset, a, err));
    job_request request = sample_request(arena_printf(a, "m%d", (int)(w->number % MODELS)), &dataset);
    return store_job_submit(w->store, &request, a, &job, err);
}

static err_code run_round(worker *w, int64_t seed, arena *a, err_info *err)
{
    dataset_record dataset;
    TRY(put_sample(w->store, "shop", seed, ROWS, a, &dataset, err));
    err_code code = submit_on_newest(w, a, err);
    if (code != ERR_OK && code != ERR_CONFLICT)
        return code;
    w->submitted += code == ERR_OK;
    return run_ready_jobs(w->store, a, err);
}

static void *work(void *context)
{
    worker *w = context;
    for (int round = 0; round < ROUNDS && w->code == ERR_OK; round++) {
        arena *a = arena_new();
        w->code = run_round(w, w->number * ROUNDS + round, a, &w->err);
        arena_free(a);
    }
    return nullptr;
}

START_TEST(every_job_runs_once_on_a_whole_version)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.store = s, .number = i};
        ck_assert_int_eq(pthread_create(&workers[i].thread, nullptr, work, &workers[i]), 0);
    }
    int64_t submitted = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, nullptr);
        ck_assert_msg(workers[i].code == ERR_OK, "%s", workers[i].err.detail);
        submitted += workers[i].submitted;
    }
    store_close(s);

    ck_assert_int_gt(submitted, 0);
    ck_assert_int_eq(stored_sql(path, "SELECT sum(attempt) FROM jobs WHERE status = 'succeeded'"), submitted);
    ck_assert_int_eq(stored_sql(path, "SELECT count(*) FROM model_versions"), submitted);
    ck_assert_int_eq(stored_sql(path, "SELECT version FROM dataset_versions"), (int64_t)THREADS * ROUNDS);
    assert_no_garbage(path);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_job_runs_once_on_a_whole_version);
}
