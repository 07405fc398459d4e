#include "server/app/runner.h"

#include <pthread.h>

#include "base/instant.h"
#include "base/log.h"
#include "base/mem.h"
#include "server/app/training.h"

#define RETRY_SECONDS 1.0

/* A job that is running. Stands on the stack of its pool thread. */
typedef struct run {
    struct run *next;
    job_record job;
    team *team;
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
        return NULL;
    r->service = service;
    pthread_mutex_init(&r->claim_lock, NULL);
    pthread_mutex_init(&r->lock, NULL);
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

static void tell_listener(runner *r, const char *id)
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
        training_run(r->service, &current.job, current.team, a);
        unlist(r, &current);
        tell_listener(r, current.job.id);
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
    r->accepting = true;
    pthread_mutex_unlock(&r->lock);
    for (size_t i = 0; i < r->service->config->max_running_jobs; i++)
        runner_wake(r);
}

void runner_tick(runner *r)
{
    pthread_mutex_lock(&r->lock);
    bool due = r->retry_at > 0 && monotonic_seconds() >= r->retry_at;
    pthread_mutex_unlock(&r->lock);
    if (due)
        runner_wake(r);
}

/* One of `id` and `model` is NULL. */
static void interrupt(runner *r, const char *id, const char *model)
{
    pthread_mutex_lock(&r->claim_lock);
    pthread_mutex_lock(&r->lock);
    for (const run *each = r->runs; each; each = each->next)
        if (id ? strcmp(each->job.id, id) == 0 : strcmp(each->job.model, model) == 0)
            team_cancel(each->team);
    pthread_mutex_unlock(&r->lock);
    pthread_mutex_unlock(&r->claim_lock);
    tell_listener(r, id);
}

void runner_interrupt_job(runner *r, const char *id)
{
    interrupt(r, id, NULL);
}

void runner_interrupt_model(runner *r, const char *model)
{
    interrupt(r, NULL, model);
}

double runner_progress(runner *r, const char *id, const char **stage)
{
    double progress = 0;
    *stage = NULL;
    pthread_mutex_lock(&r->lock);
    for (const run *each = r->runs; each; each = each->next)
        if (strcmp(each->job.id, id) == 0)
            progress = team_progress(each->team, stage);
    pthread_mutex_unlock(&r->lock);
    if (!*stage)
        *stage = "starting";
    return progress;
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
