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
        return NULL;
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
    return hold != NULL;
}

void holds_detach(store *s)
{
    pthread_mutex_lock(&s->holds_lock);
    for (bundle_hold *hold = LIST_FIRST(&s->holds); hold; hold = LIST_NEXT(hold, link))
        hold->store = NULL;
    LIST_INIT(&s->holds);
    pthread_mutex_unlock(&s->holds_lock);
}
