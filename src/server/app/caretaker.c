#include "server/app/caretaker.h"

#include <stdlib.h>

#include "base/instant.h"
#include "base/log.h"
#include "base/ticker.h"
#include "server/app/keys.h"
#include "server/app/models.h"

enum { ROUND_MS = 500, LONGEST_EXPIRY_PAUSE = 3600 };

struct caretaker {
    app *service;
    arena *arena;
    ticker *ticker;
    model_record *cold; /* The models that are still to be opened, the newest last. */
    size_t cold_count;
    double next_expiry;
};

static void log_failure(const char *event, const err_info *err)
{
    log_event(LOG_LEVEL_WARNING, event, &(log_field){"detail", err->detail, 0}, 1);
}

static void warm_next(caretaker *c)
{
    const model_record *record = &c->cold[--c->cold_count];
    arena *a = record->live ? arena_new() : NULL;
    const served_model *served;
    err_info err;
    if (a && models_open(c->service, (model_ref){record->name, 0}, a, &served, &err) != ERR_OK) {
        log_field fields[] = {{"model", record->name, 0}, {"detail", err.detail, 0}};
        log_event(LOG_LEVEL_WARNING, "model_not_opened", fields, COUNT_OF(fields));
    }
    arena_free(a);
    if (model_cache_usage(c->service->models).evictions > 0)
        c->cold_count = 0;
}

static void expire_history(caretaker *c)
{
    size_t kept = c->service->config->keep_history;
    err_info err;
    c->next_expiry = monotonic_seconds() + (double)size_min(kept, LONGEST_EXPIRY_PAUSE);
    if (store_expire(c->service->store, instant_now() - (int64_t)kept * MICROS_PER_SECOND, &err) != ERR_OK)
        log_failure("expiry_failed", &err);
}

static long do_round(void *context)
{
    caretaker *c = context;
    err_info err;
    if (c->service->keys_are_behind && keys_load(c->service, &err) != ERR_OK)
        log_failure("keys_not_read", &err);
    if (c->cold_count > 0) {
        warm_next(c);
        return 0;
    }
    c->service->is_warm = true;
    if (monotonic_seconds() >= c->next_expiry)
        expire_history(c);
    return ROUND_MS;
}

static int oldest_first(const void *left, const void *right)
{
    const model_record *a = left, *b = right;
    return (a->created_at > b->created_at) - (a->created_at < b->created_at);
}

static err_code begin(caretaker *c, err_info *err)
{
    if (c->service->serves)
        TRY(store_model_list(c->service->store, NULL, c->arena, &c->cold, &c->cold_count, err));
    if (c->cold_count > 0)
        qsort(c->cold, c->cold_count, sizeof *c->cold, oldest_first);
    c->service->is_warm = c->cold_count == 0;
    return ticker_start(do_round, c, &c->ticker, err);
}

err_code caretaker_start(app *service, caretaker **out, err_info *err)
{
    arena *a = arena_new();
    caretaker *c = a ? arena_copy(a, &(caretaker){.service = service, .arena = a}, 1, sizeof *c) : NULL;
    err_code code = c ? begin(c, err) : err_nomem(err);
    if (code == ERR_OK)
        *out = c;
    else
        arena_free(a);
    return code;
}

void caretaker_stop(caretaker *c)
{
    if (!c)
        return;
    ticker_stop(c->ticker);
    arena_free(c->arena);
}
