/* A thread that deletes the chunks of dropped and abandoned bundles and lets the database tidy itself,
 * in steps so short that other writers hardly wait. What fails is tried again in the next round. */
#include "base/instant.h"
#include "base/log.h"
#include "store/internal.h"

enum { ROUND_PAUSE_MS = 250, STEP_PAUSE_MS = 1, CHUNKS_PER_STEP = 32, RENEWALS_PER_LEASE = 8 };

typedef struct {
    store *store;
    int64_t bundle;     /* 0 if there is none. */
    bool has_unnoticed; /* A shared database has a bundle that has not been given its time yet. */
    int64_t now;
} garbage_search;

static err_code consider_bundle(void *context, db_row *row, [[maybe_unused]] err_info *err)
{
    garbage_search *search = context;
    int64_t bundle = db_row_integer(row, 0);
    int64_t sweep_at = search->store->is_shared ? db_row_integer(row, 1) : 0;
    search->has_unnoticed |= sweep_at == INT64_MIN;
    if (sweep_at != INT64_MIN && sweep_at <= search->now && search->bundle == 0 &&
        !bundle_is_held(search->store, bundle))
        search->bundle = bundle;
    return ERR_OK;
}

static err_code consider_bundles(transaction *tx, garbage_search *search, err_info *err)
{
    TRY(db_now(tx, &search->now, err));
    return db_each(tx, "SELECT id, sweep_at FROM bundles WHERE state <> 'published'", nullptr,
                   consider_bundle, search, err);
}

/* Another replica may be writing or reading a bundle, so it gets a lease's time to say so. */
static err_code find_garbage(garbage_search *search, err_info *err)
{
    store *s = search->store;
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    TRY(db_end(tx, consider_bundles(tx, search, err), err));
    if (!search->has_unnoticed)
        return ERR_OK;
    const char *sql =
        "UPDATE bundles SET sweep_at = $1 WHERE id IN "
        "(SELECT id FROM bundles WHERE state <> 'published' AND sweep_at IS NULL" DB_SKIP_LOCKED ")";
    TRY(db_begin(s->db, DB_WRITE_APART, &tx, err));
    return db_end(tx, db_run(tx, sql, ARGS(db_integer(search->now + s->lease)), err), err);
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

static err_code shorten_bundle(transaction *tx, const garbage_search *search, bool *more, err_info *err)
{
    /* Since the search it may have been published, or renewed. To wait for a replica that is paused in the
     * middle of writing it would hold up all other writers. */
    int64_t is_garbage, bundle = search->bundle;
    TRY(db_number(tx,
                  "UPDATE bundles SET state = 'dropped' WHERE id = (SELECT id FROM bundles WHERE id = $1 "
                  "AND state <> 'published' AND coalesce(sweep_at, 0) <= $2" DB_SKIP_LOCKED ") RETURNING 1",
                  ARGS(db_integer(bundle), db_integer(search->store->is_shared ? search->now : INT64_MAX)),
                  &is_garbage, err));
    *more = is_garbage != 0;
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
    return db_end(tx, shorten_bundle(tx, &search, more, err), err);
}

static err_code upkeep_step(store *s, bool *more, err_info *err)
{
    double now = monotonic_seconds();
    if (s->is_shared && now - s->last_renewal >= (double)s->lease / MICROS_PER_SECOND / RENEWALS_PER_LEASE) {
        TRY(holds_renew(s, err));
        s->last_renewal = now;
    }
    TRY(sweep_step(s, more, err));
    return *more ? ERR_OK : db_tidy(s->db, more, err);
}

static long do_round(void *context)
{
    store *s = context;
    err_info err;
    bool more = false;
    err_code code = upkeep_step(s, &more, &err);
    if (code != ERR_OK && code != s->last_upkeep)
        log_event(LOG_LEVEL_WARNING, "upkeep_failed", &(log_field){.name = "detail", .text = err.detail}, 1);
    s->last_upkeep = code;
    return more && code == ERR_OK ? STEP_PAUSE_MS : ROUND_PAUSE_MS;
}

err_code sweeper_start(store *s, err_info *err)
{
    return ticker_start(do_round, s, &s->sweeper, err);
}

void sweeper_stop(store *s)
{
    ticker_stop(s->sweeper);
    err_info err;
    for (bool more = s->sweeper != nullptr; more && sweep_step(s, &more, &err) == ERR_OK;)
        continue;
}
