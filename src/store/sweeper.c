/* A thread that deletes the chunks of dropped and abandoned bundles and lets the database tidy itself,
 * in steps so short that other writers hardly wait. What fails is tried again in the next round. */
#include <time.h>

#include "base/log.h"
#include "base/mem.h"
#include "store/internal.h"

enum { ROUND_PAUSE_MS = 250, STEP_PAUSE_MS = 1, CHUNKS_PER_STEP = 32 };

struct sweeper {
    store *store;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop_asked;
    bool stopping;
};

typedef struct {
    store *store;
    int64_t bundle; /* 0 if there is none. */
} garbage_search;

static err_code consider_bundle(void *context, db_row *row, err_info *err)
{
    (void)err;
    garbage_search *search = context;
    int64_t bundle = db_row_integer(row, 0);
    if (search->bundle == 0 && !bundle_is_held(search->store, bundle))
        search->bundle = bundle;
    return ERR_OK;
}

static err_code find_garbage(garbage_search *search, err_info *err)
{
    const char *sql = "SELECT id FROM bundles WHERE state <> 'published'";
    transaction *tx;
    TRY(db_begin(search->store->db, DB_READ, &tx, err));
    return db_end(tx, db_each(tx, sql, NULL, consider_bundle, search, err), err);
}

/* Takes a chunk off the bundle's list, and deletes it unless another bundle shares it. */
static err_code remove_last_chunk(transaction *tx, int64_t bundle, bool *found, err_info *err)
{
    int64_t chunk;
    TRY(db_number(tx,
                  "DELETE FROM bundle_chunks WHERE bundle = $1 "
                  "AND ordinal = (SELECT max(ordinal) FROM bundle_chunks WHERE bundle = $1) RETURNING chunk",
                  ARGS(db_integer(bundle)), &chunk, err));
    *found = chunk != 0;
    return db_run(
        tx, "DELETE FROM chunks WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM bundle_chunks WHERE chunk = $1)",
        ARGS(db_integer(chunk)), err);
}

static err_code shorten_bundle(transaction *tx, int64_t bundle, err_info *err)
{
    /* Its stage may have published it, and ended, since the search saw it. */
    int64_t is_garbage;
    TRY(db_number(tx,
                  "UPDATE bundles SET state = 'dropped' WHERE id = $1 AND state <> 'published' RETURNING 1",
                  ARGS(db_integer(bundle)), &is_garbage, err));
    if (!is_garbage)
        return ERR_OK;
    for (int i = 0; i < CHUNKS_PER_STEP; i++) {
        bool found;
        TRY(remove_last_chunk(tx, bundle, &found, err));
        if (!found)
            return db_run(tx, "DELETE FROM bundles WHERE id = $1", ARGS(db_integer(bundle)), err);
    }
    return ERR_OK;
}

static err_code sweep_step(store *s, bool *more, err_info *err)
{
    garbage_search search = {.store = s};
    TRY(find_garbage(&search, err));
    *more = search.bundle != 0;
    if (!*more)
        return ERR_OK;
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE_UNSYNCED, &tx, err));
    return db_end(tx, shorten_bundle(tx, search.bundle, err), err);
}

static err_code upkeep_step(store *s, bool *more, err_info *err)
{
    TRY(sweep_step(s, more, err));
    return *more ? ERR_OK : db_tidy(s->db, more, err);
}

/* False once it is time to stop. */
static bool pause_for(sweeper *w, long milliseconds)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += milliseconds * 1000000;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;

    pthread_mutex_lock(&w->lock);
    if (!w->stopping)
        pthread_cond_timedwait(&w->stop_asked, &w->lock, &until);
    bool go_on = !w->stopping;
    pthread_mutex_unlock(&w->lock);
    return go_on;
}

static void *run_sweeper(void *context)
{
    sweeper *w = context;
    err_info err;
    err_code previous = ERR_OK;
    bool more = true;
    while (pause_for(w, more && previous == ERR_OK ? STEP_PAUSE_MS : ROUND_PAUSE_MS)) {
        err_code code = upkeep_step(w->store, &more, &err);
        if (code != ERR_OK && code != previous)
            log_event(LOG_LEVEL_WARNING, "upkeep_failed", &(log_field){.name = "detail", .text = err.detail},
                      1);
        previous = code;
    }
    while (sweep_step(w->store, &more, &err) == ERR_OK && more)
        continue;
    return NULL;
}

static void sweeper_free(sweeper *w)
{
    pthread_cond_destroy(&w->stop_asked);
    mem_free(w);
}

err_code sweeper_start(store *s, sweeper **out, err_info *err)
{
    sweeper *w = mem_array(1, sizeof *w);
    if (!w)
        return err_nomem(err);
    *w = (sweeper){.store = s, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&w->stop_asked, &monotonic);
    pthread_condattr_destroy(&monotonic);

    if (pthread_create(&w->thread, NULL, run_sweeper, w) != 0) {
        sweeper_free(w);
        return err_set(err, ERR_UNAVAILABLE, "Cannot start a thread. Raise the limit on processes.");
    }
    *out = w;
    return ERR_OK;
}

void sweeper_stop(sweeper *w)
{
    if (!w)
        return;
    pthread_mutex_lock(&w->lock);
    w->stopping = true;
    pthread_cond_signal(&w->stop_asked);
    pthread_mutex_unlock(&w->lock);
    pthread_join(w->thread, NULL);
    sweeper_free(w);
}
