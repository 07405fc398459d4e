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
    arena *arena, *list_arena;
    ticker *ticker;
    model_record *models; /* Until they are warm. The newest is last. */
    size_t model_count;
    size_t cold_count; /* So many, from the first, are still to be opened. */
    double next_expiry;
};

static void log_failure(const char *event, const err_info *err)
{
    log_event(LOG_LEVEL_WARNING, event, &(log_field){"detail", err->detail, 0}, 1);
}

/* Gives whether the model is open. */
static bool warm(caretaker *c, const model_record *record)
{
    arena *a = record->live ? arena_new() : nullptr;
    if (!a)
        return false;
    const served_model *served;
    err_info err;
    err_code code = models_open(c->service, (model_ref){record->name, 0}, a, &served, &err);
    arena_free(a);
    if (code != ERR_OK) {
        log_field fields[] = {{"model", record->name, 0}, {"detail", err.detail, 0}};
        log_event(LOG_LEVEL_WARNING, "model_not_opened", fields, COUNT_OF(fields));
    }
    return code == ERR_OK;
}

/* A model's size is known only once it is open, so the one that is too many has pushed the newest out. */
static void undo_overflow(caretaker *c, size_t culprit)
{
    model_cache *cache = c->service->models;
    model_cache_drop(cache, (model_ref){c->models[culprit].name, 0});
    size_t missing = model_cache_usage(cache).evictions;
    for (size_t i = c->model_count - 1; missing > 0 && i > culprit; i--)
        missing -= warm(c, &c->models[i]);
}

static void warm_next(caretaker *c)
{
    warm(c, &c->models[--c->cold_count]);
    if (model_cache_usage(c->service->models).evictions > 0) {
        undo_overflow(c, c->cold_count);
        c->cold_count = 0;
    }
    if (c->cold_count == 0)
        arena_free(c->list_arena);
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
    c->list_arena = arena_child(c->arena);
    if (!c->list_arena)
        return err_nomem(err);
    if (c->service->serves)
        TRY(store_model_list(c->service->store, nullptr, c->list_arena, &c->models, &c->model_count, err));
    if (c->model_count > 0)
        qsort(c->models, c->model_count, sizeof *c->models, oldest_first);
    c->cold_count = c->model_count;
    c->service->is_warm = c->cold_count == 0;
    return ticker_start(do_round, c, &c->ticker, err);
}

err_code caretaker_start(app *service, caretaker **out, err_info *err)
{
    arena *a = arena_new();
    caretaker *c = a ? arena_copy(a, &(caretaker){.service = service, .arena = a}, 1, sizeof *c) : nullptr;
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
