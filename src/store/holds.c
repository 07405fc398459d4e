/* A hold keeps the sweeper away from a bundle that this process is still writing or reading. */
#include "store/internal.h"

/* Touches no disk: the sweeper finds by itself what nobody holds. */
static void let_go(void *object)
{
    bundle_hold *hold = object;
    store *s = hold->store;
    if (!s)
        return;
    pthread_mutex_lock(&s->holds_lock);
    LIST_REMOVE(hold, link);
    pthread_mutex_unlock(&s->holds_lock);
}

bundle_hold *hold_new(store *s, int64_t bundle, arena *a)
{
    bundle_hold *hold = arena_zeroed(a, 1, sizeof *hold);
    if (!arena_adopt(a, hold, let_go))
        return nullptr;
    hold->store = s;
    hold->bundle = bundle;
    pthread_mutex_lock(&s->holds_lock);
    LIST_INSERT_HEAD(&s->holds, hold, link);
    pthread_mutex_unlock(&s->holds_lock);
    return hold;
}

bool bundle_is_held(store *s, int64_t bundle)
{
    pthread_mutex_lock(&s->holds_lock);
    const bundle_hold *hold = LIST_FIRST(&s->holds);
    while (hold && hold->bundle != bundle)
        hold = LIST_NEXT(hold, link);
    pthread_mutex_unlock(&s->holds_lock);
    return hold != nullptr;
}

static err_code put_off(transaction *tx, const store *s, span bundles, err_info *err)
{
    int64_t now, bundle;
    TRY(db_now(tx, &now, err));
    for (size_t at = 0; at < bundles.size; at += sizeof bundle) {
        memcpy(&bundle, bundles.data + at, sizeof bundle);
        TRY(db_run(tx,
                   "UPDATE bundles SET sweep_at = $2 "
                   "WHERE id = (SELECT id FROM bundles WHERE id = $1 AND sweep_at IS NOT NULL" DB_SKIP_LOCKED
                   ")",
                   ARGS(db_integer(bundle), db_integer(now + s->lease)), err));
    }
    return ERR_OK;
}

err_code holds_renew(store *s, err_info *err)
{
    buffer bundles = {};
    pthread_mutex_lock(&s->holds_lock);
    for (const bundle_hold *hold = LIST_FIRST(&s->holds); hold; hold = LIST_NEXT(hold, link))
        buffer_append(&bundles, &(int64_t){hold->bundle}, sizeof(int64_t));
    pthread_mutex_unlock(&s->holds_lock);

    transaction *tx = nullptr;
    err_code code = buffer_status(&bundles, err);
    if (code == ERR_OK && bundles.size > 0)
        code = db_begin(s->db, DB_WRITE_APART, &tx, err);
    if (code == ERR_OK && tx)
        code = db_end(tx, put_off(tx, s, buffer_span(&bundles), err), err);
    buffer_destroy(&bundles);
    return code;
}

void holds_detach(store *s)
{
    pthread_mutex_lock(&s->holds_lock);
    for (bundle_hold *hold = LIST_FIRST(&s->holds); hold; hold = LIST_NEXT(hold, link))
        hold->store = nullptr;
    LIST_INIT(&s->holds);
    pthread_mutex_unlock(&s->holds_lock);
}
