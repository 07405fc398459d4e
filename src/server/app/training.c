#include "server/app/training.h"

#include <unistd.h>

#include "base/instant.h"
#include "base/log.h"
#include "base/mem.h"
#include "server/app/jobs.h"
#include "server/app/models.h"
#include "server/app/webhooks/events.h"
#include "server/app/webhooks/sender.h"
#include "server/problem.h"

constexpr double LOADED_PROGRESS = 0.05;
enum { MOST_ATTEMPTS = 3, RETRY_MICROSECONDS = 250000 };

typedef struct {
    app *service;
    const job_record *job;
    team *team;
    arena *arena, *fit_arena;
    ml_history history;
    ml_artifact artifact;
} training;

/* A fit holds its columns, and at the least a float for each value. That much can be known without trying. */
static err_code check_memory(const dataset_record *dataset, const table *columns, err_info *err)
{
    size_t row_size = 0;
    for (size_t i = 0; i < columns->column_count; i++) {
        column_type type = columns->columns[i]->type;
        row_size += (type == COLUMN_TEXT ? 0 : column_value_size(type)) + sizeof(float);
    }
    size_t needed = dataset->summary.rows * row_size;
    if (needed <= mem_limit())
        return ERR_OK;
    return err_set(err, ERR_NOMEM,
                   "Training on %zu rows of %zu columns needs at least %zu MiB of memory, and the limit is "
                   "%zu. Use fewer rows or features, or raise --memory-limit.",
                   dataset->summary.rows, columns->column_count, size_groups(needed, MIB(1)),
                   mem_limit() / MIB(1));
}

static err_code load_and_fit(void *context, err_info *err)
{
    training *tr = context;
    store *db = tr->service->store;
    dataset_record *dataset = arena_array(tr->arena, 1, sizeof *dataset);
    tr->fit_arena = arena_child(tr->arena);
    if (!dataset || !tr->fit_arena)
        return err_nomem(err);
    json_t *fields;
    ml_spec *spec;
    table *data;
    team_stage(tr->team, "loading", LOADED_PROGRESS);
    TRY(store_dataset_get(db, tr->job->dataset_id, tr->arena, dataset, err));
    TRY(json_parse(span_of(tr->job->spec), tr->arena, &fields, err));
    TRY(jobs_parse_spec(tr->service, fields, dataset, tr->arena, &spec, err));
    TRY(check_memory(dataset, ml_spec_columns(spec), err));
    TRY(store_dataset_load(db, dataset, ml_spec_columns(spec), tr->team, tr->fit_arena, &data, err));
    return ml_fit(spec, data, &tr->history, tr->team, tr->fit_arena, &tr->artifact, err);
}

static err_code train(training *tr, model_record *out, err_info *err)
{
    if (tr->job->crashes >= MOST_ATTEMPTS)
        return err_set(
            err, ERR_INTERNAL,
            "The server went down %d times while this job ran, so it was given up. If it was killed "
            "for its memory, lower --memory-limit or use less data.",
            MOST_ATTEMPTS);
    TRY(models_history(tr->service, tr->job->model, tr->arena, &tr->history, err));
    TRY(run_in_background(load_and_fit, tr, err));

    /* At the usual priority, since it takes locks that requests wait for. */
    team_stage(tr->team, "saving", 1);
    mem_set_bulk_work(true);
    err_code code =
        models_publish(tr->service, tr->job, &tr->artifact, tr->fit_arena, tr->team, tr->arena, out, err);
    mem_set_bulk_work(false);
    return code;
}

/* It is no fault of the job's that the server stops, or that the database is away. */
static bool is_interruption(const err_info *cause)
{
    return cause->code == ERR_CANCELED || cause->code == ERR_UNAVAILABLE;
}

static err_code record_failure(const training *tr, const err_info *cause, err_info *err)
{
    if (is_interruption(cause))
        return store_job_release(tr->service->store, tr->job, err);
    arena *a = arena_new();
    const json_t *problem = a ? json_in(a, problem_new(cause)) : nullptr;
    const char *text = problem ? json_text(a, problem) : nullptr;
    model_news news = {.service = tr->service, .model = tr->job->model};
    announcer events = events_announcer(&news);
    err_code code = text ? store_job_fail(tr->service->store, tr->job, text, &events, err) : err_nomem(err);
    sender_wake(tr->service->sender);
    arena_free(a);
    return code;
}

/* A job that stayed `running` would block its model, so this insists. A restart also queues it again. */
static void fail(const training *tr, const err_info *cause)
{
    err_info err;
    while (record_failure(tr, cause, &err) != ERR_OK && team_check(tr->team, &err) == ERR_OK)
        usleep(RETRY_MICROSECONDS);
    log_field fields[] = {
        {"job", tr->job->id, 0}, {"model", tr->job->model, 0}, {"detail", cause->detail, 0}};
    if (is_interruption(cause))
        log_event(LOG_LEVEL_INFO, "job_interrupted", fields, 2);
    else
        log_event(LOG_LEVEL_WARNING, "job_failed", fields, COUNT_OF(fields));
}

void training_run(app *service, const job_record *job, team *t, double deadline, arena *a)
{
    double start = monotonic_seconds();
    training tr = {.service = service, .job = job, .team = t, .arena = arena_child(a)};
    model_record model;
    err_info err;
    if ((tr.arena ? train(&tr, &model, &err) : err_nomem(&err)) != ERR_OK) {
        arena_free(tr.arena); /* First, in case it is memory or the staged chunks' space that ran out. */
        if (err.code == ERR_CANCELED && monotonic_seconds() >= deadline)
            err_set(&err, ERR_INVALID,
                    "The job ran for more than %zu seconds. Use less data, or raise --max-job-time.",
                    service->config->max_job_time);
        fail(&tr, &err);
        return;
    }
    log_field fields[] = {{"job", job->id, 0},
                          {"model", job->model, 0},
                          {"version", nullptr, (double)model.version},
                          {"seconds", nullptr, round((monotonic_seconds() - start) * 1000) / 1000}};
    log_event(LOG_LEVEL_INFO, "job_succeeded", fields, COUNT_OF(fields));
}
