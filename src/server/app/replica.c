/* One thread follows the others' changes, and another keeps this replica's leases, so that neither waits for
 * the other. News hurries the first along, but each second it looks for itself. */
#include "server/app/replica.h"

#include "base/instant.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/ticker.h"
#include "server/app/keys.h"
#include "server/app/model_cache.h"
#include "server/app/runner.h"
#include "server/app/webhooks/sender.h"
#include "store/replicas.h"

enum { LISTEN_MS = 100, RETRY_MS = 250, RENEWAL_MS = 500, MOST_ENDED = 64, ID_SIZE = 32 };

constexpr double LOOK_SECONDS = 1.0;
constexpr double RECHECK_WAITERS_SECONDS = 5.0;

struct replica {
    app *service;
    ticker *follower, *renewer;

    /* The follower's. */
    int64_t generation;
    double next_look, next_recheck;
    bool is_cut_off;
    char ended[MOST_ENDED][ID_SIZE]; /* The jobs whose waiters are still to be woken. */
    size_t ended_count;
};

static void hear(void *context, const char *job)
{
    replica *r = context;
    r->next_look = 0;
    if (!job || r->ended_count == MOST_ENDED || strlen(job) >= ID_SIZE)
        r->next_recheck = 0;
    else if (*job)
        memcpy(r->ended[r->ended_count++], job, strlen(job) + 1);
}

static err_code catch_up(app *service, err_info *err)
{
    TRY(keys_load(service, err));
    arena *a = arena_new();
    model_record *records;
    size_t count;
    model_cache_expect_changes(service->models);
    err_code code = a ? store_model_index(service->store, a, &records, &count, err) : err_nomem(err);
    if (code == ERR_OK)
        model_cache_reconcile(service->models, records, count);
    arena_free(a);
    return code;
}

/* Waiters come last, so that one who hears of a job's success finds its model here. */
static err_code look(replica *r, double now, err_info *err)
{
    app *service = r->service;
    store_state state;
    TRY(store_pulse(service->store, &state, err));
    if (state.generation != r->generation)
        TRY(catch_up(service, err));
    r->generation = state.generation;
    r->next_look = now + LOOK_SECONDS;
    service->keys.trusted_until = now + (double)service->config->max_staleness;

    if (state.has_queued_jobs)
        runner_wake(service->runner);
    sender_wake(service->sender);
    if (now >= r->next_recheck) {
        r->next_recheck = now + RECHECK_WAITERS_SECONDS;
        runner_announce(service->runner, nullptr);
    }
    while (r->ended_count > 0)
        runner_announce(service->runner, r->ended[--r->ended_count]);
    return ERR_OK;
}

static long follow(void *context)
{
    replica *r = context;
    err_info err;
    err_code code = store_listen(r->service->store, LISTEN_MS, hear, r, &err);
    double now = monotonic_seconds();
    if (code == ERR_OK && now >= r->next_look)
        code = look(r, now, &err);
    if (code != ERR_OK && !r->is_cut_off)
        log_event(LOG_LEVEL_WARNING, "database_lost", &(log_field){"detail", err.detail, 0}, 1);
    if (code == ERR_OK && r->is_cut_off)
        log_event(LOG_LEVEL_INFO, "database_back", nullptr, 0);
    r->is_cut_off = code != ERR_OK;
    return r->is_cut_off ? RETRY_MS : 0;
}

/* Its own leases first, which may have run out only because the database was away. The follower
 * reports that. */
static long renew(void *context)
{
    const replica *r = context;
    err_info err;
    bool is_done = runner_renew(r->service->runner, &err) == ERR_OK &&
                   store_jobs_recover(r->service->store, &err) == ERR_OK;
    return is_done ? RENEWAL_MS : RETRY_MS;
}

err_code replica_start(app *service, replica **out, err_info *err)
{
    replica *r = mem_zeroed(1, sizeof *r);
    if (!r)
        return err_nomem(err);
    r->service = service;
    service->keys.trusted_until = monotonic_seconds() + (double)service->config->max_staleness;
    err_code code = ticker_start(follow, r, &r->follower, err);
    if (code == ERR_OK)
        code = ticker_start(renew, r, &r->renewer, err);
    if (code == ERR_OK)
        *out = r;
    else
        replica_stop(r);
    return code;
}

void replica_stop(replica *r)
{
    if (!r)
        return;
    ticker_stop(r->follower);
    ticker_stop(r->renewer);
    mem_free(r);
}

void replica_notice_job(const app *service, const job_record *job)
{
    if (job->status != JOB_SUCCEEDED || !store_location_is_shared(service->config->db))
        return;
    served_model *live = model_cache_find(service->models, (model_ref){job->model, 0});
    bool is_known = live && live->version >= job->version;
    if (live)
        served_model_release(live);
    if (!is_known) {
        model_cache_begin_change(service->models, job->model);
        model_cache_end_change(service->models);
    }
}
