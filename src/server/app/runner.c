#include "server/app/runner.h"

#include <pthread.h>

#include "base/instant.h"
#include "base/log.h"
#include "base/mem.h"
#include "server/app/training.h"
#include "store/replicas.h"

constexpr double RETRY_SECONDS = 1.0;

/* A job that is running. Stands on the stack of its pool thread. */
typedef struct run {
    struct run *next;
    job_record job;
    team *team;
    double deadline;
} run;

struct runner {
    app *service;

    /* Held from a claim until its run is listed, so that an interrupt cannot fall between the two. */
    pthread_mutex_t claim_lock;

    pthread_mutex_t lock; /* For what follows. Never held over a call to the store. */
    app_listener listener;
    bool accepting;
    size_t threads;  /* Pool threads that are taking jobs. */
    uint64_t wakes;  /* Tells a thread that found the queue empty whether it may have filled since. */
    double retry_at; /* When to look at the queue again; 0 for no need. */
    run *runs;
};

runner *runner_new(app *service)
{
    runner *r = mem_zeroed(1, sizeof *r);
    if (!r)
        return nullptr;
    r->service = service;
    pthread_mutex_init(&r->claim_lock, nullptr);
    pthread_mutex_init(&r->lock, nullptr);
    return r;
}

void runner_free(runner *r)
{
    if (!r)
        return;
    pthread_mutex_destroy(&r->lock);
    pthread_mutex_destroy(&r->claim_lock);
    mem_free(r);
}

void runner_announce(runner *r, const char *id)
{
    pthread_mutex_lock(&r->lock);
    app_listener listener = r->listener;
    pthread_mutex_unlock(&r->lock);
    if (listener.job_ended)
        listener.job_ended(listener.context, id);
}

static err_code claim(runner *r, arena *a, run *out, err_info *err)
{
    out->team = team_in(a, r->service->config->threads);
    if (!out->team)
        return err_nomem(err);
    pthread_mutex_lock(&r->claim_lock);
    err_code code = store_job_claim(r->service->store, a, &out->job, err);
    if (code == ERR_OK) {
        pthread_mutex_lock(&r->lock);
        out->deadline = monotonic_seconds() + (double)r->service->config->max_job_time;
        out->next = r->runs;
        r->runs = out;
        pthread_mutex_unlock(&r->lock);
    }
    pthread_mutex_unlock(&r->claim_lock);
    return code;
}

static void unlist(runner *r, const run *ended)
{
    pthread_mutex_lock(&r->lock);
    run **link = &r->runs;
    while (*link != ended)
        link = &(*link)->next;
    *link = ended->next;
    pthread_mutex_unlock(&r->lock);
}

/* ERR_NOT_FOUND if no job is ready. */
static err_code run_next(runner *r, err_info *err)
{
    arena *a = arena_new();
    run current;
    err_code code = a ? claim(r, a, &current, err) : err_nomem(err);
    if (code == ERR_OK) {
        training_run(r->service, &current.job, current.team, current.deadline, a);
        unlist(r, &current);
        runner_announce(r, current.job.id);
    }
    arena_free(a);
    return code;
}

/* Whether a thread should look at the queue after `last` came of its latest look; if not, it has left. */
static bool goes_on(runner *r, err_code last, uint64_t *wakes_seen)
{
    pthread_mutex_lock(&r->lock);
    bool failed = last != ERR_OK && last != ERR_NOT_FOUND;
    bool more = r->accepting && !failed && (last == ERR_OK || r->wakes != *wakes_seen);
    if (failed)
        r->retry_at = monotonic_seconds() + RETRY_SECONDS;
    *wakes_seen = r->wakes;
    r->threads -= !more;
    pthread_mutex_unlock(&r->lock);
    return more;
}

static void take_jobs(void *context)
{
    runner *r = context;
    uint64_t wakes_seen = 0;
    for (err_code code = ERR_OK; goes_on(r, code, &wakes_seen);) {
        err_info err;
        code = run_next(r, &err);
        if (code != ERR_OK && code != ERR_NOT_FOUND)
            log_event(LOG_LEVEL_ERROR, "queue_unreadable", &(log_field){"detail", err.detail, 0}, 1);
    }
}

void runner_wake(runner *r)
{
    err_info err;
    pthread_mutex_lock(&r->lock);
    r->wakes++;
    r->retry_at = 0;
    if (r->accepting && r->threads < r->service->config->max_running_jobs) {
        if (workers_submit(r->service->workers, take_jobs, r, &err) == ERR_OK)
            r->threads++;
        else
            r->retry_at = monotonic_seconds() + RETRY_SECONDS;
    }
    pthread_mutex_unlock(&r->lock);
}

void runner_start(runner *r, app_listener listener)
{
    pthread_mutex_lock(&r->lock);
    r->listener = listener;
    r->accepting = r->service->trains;
    pthread_mutex_unlock(&r->lock);
    for (size_t i = 0; i < r->service->config->max_running_jobs; i++)
        runner_wake(r);
}

void runner_tick(runner *r)
{
    pthread_mutex_lock(&r->lock);
    double now = monotonic_seconds();
    bool due = r->retry_at > 0 && now >= r->retry_at;
    for (const run *each = r->runs; each; each = each->next)
        if (now >= each->deadline)
            team_cancel(each->team);
    pthread_mutex_unlock(&r->lock);
    if (due)
        runner_wake(r);
}

/* One of `id` and `model` is null. */
static void interrupt(runner *r, const char *id, const char *model)
{
    pthread_mutex_lock(&r->claim_lock);
    pthread_mutex_lock(&r->lock);
    for (const run *each = r->runs; each; each = each->next)
        if (id ? strcmp(each->job.id, id) == 0 : strcmp(each->job.model, model) == 0)
            team_cancel(each->team);
    pthread_mutex_unlock(&r->lock);
    pthread_mutex_unlock(&r->claim_lock);
    runner_announce(r, id);
}

void runner_interrupt_job(runner *r, const char *id)
{
    interrupt(r, id, nullptr);
}

void runner_interrupt_model(runner *r, const char *model)
{
    interrupt(r, nullptr, model);
}

static bool is_same_attempt(const job_record *a, const job_record *b)
{
    return strcmp(a->id, b->id) == 0 && a->attempt == b->attempt;
}

void runner_update_progress(runner *r, job_record *job)
{
    pthread_mutex_lock(&r->lock);
    for (const run *each = r->runs; each; each = each->next)
        if (is_same_attempt(&each->job, job))
            job->progress = team_progress(each->team, &job->stage);
    pthread_mutex_unlock(&r->lock);
}

/* Copies, since a run may end at any moment. */
static job_record *list_runs(runner *r, arena *a, size_t *count)
{
    job_record *jobs = arena_array(a, r->service->config->max_running_jobs, sizeof *jobs);
    *count = 0;
    pthread_mutex_lock(&r->lock);
    for (const run *each = r->runs; jobs && each; each = each->next)
        jobs[(*count)++] =
            (job_record){.id = arena_string(a, span_of(each->job.id)), .attempt = each->job.attempt};
    pthread_mutex_unlock(&r->lock);
    return arena_failed(a) ? nullptr : jobs;
}

static err_code renew_run(runner *r, job_record *job, err_info *err)
{
    runner_update_progress(r, job);
    err_code code = store_job_renew(r->service->store, job, err);
    pthread_mutex_lock(&r->lock);
    for (const run *each = r->runs; code == ERR_CANCELED && each; each = each->next)
        if (is_same_attempt(&each->job, job))
            team_cancel(each->team);
    pthread_mutex_unlock(&r->lock);
    return code == ERR_CANCELED ? ERR_OK : code;
}

err_code runner_renew(runner *r, err_info *err)
{
    arena *a = arena_new();
    size_t count = 0;
    job_record *jobs = a ? list_runs(r, a, &count) : nullptr;
    err_code code = jobs ? ERR_OK : err_nomem(err);
    for (size_t i = 0; code == ERR_OK && i < count; i++)
        code = renew_run(r, &jobs[i], err);
    arena_free(a);
    return code;
}

bool runner_drain(runner *r, bool interrupt_runs)
{
    pthread_mutex_lock(&r->lock);
    r->accepting = false;
    for (const run *each = r->runs; interrupt_runs && each; each = each->next)
        team_cancel(each->team);
    bool stopped = r->threads == 0;
    pthread_mutex_unlock(&r->lock);
    return stopped;
}
