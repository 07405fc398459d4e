/* The open models, and what is known of which versions exist and are live. Any thread may use it. */
#ifndef SERVER_APP_MODEL_CACHE_H
#define SERVER_APP_MODEL_CACHE_H

#include <stdatomic.h>

#include "ml/ml.h"
#include "server/app/app.h"
#include "server/app/metrics.h"

/* "shop" or "shop@3". */
typedef struct {
    const char *name;
    int64_t version; /* 0 for the live one. */
} model_ref;

/* A model with the arena that it lives in. It never changes once the cache has it. */
typedef struct {
    arena *arena;
    atomic_size_t holders;
    const char *name;
    int64_t version, bundle;
    int64_t renames; /* Of its record. A version that has other names by now is opened anew. */
    const ml_artifact *artifact;
    const ml_model *model;
    model_tally *tally;
} served_model;

void served_model_release(void *served);

/* Beyond `capacity` bytes, the models that were used longest ago are dropped. Null when out of memory. */
[[nodiscard]] model_cache *model_cache_new(size_t capacity);
void model_cache_free(model_cache *cache);

/* The model, if the cache knows which one `ref` means; the caller must release it. Never waits for long. */
served_model *model_cache_find(model_cache *cache, model_ref ref);

/* The same, but by what the cache last knew: for when the store cannot be asked. */
served_model *model_cache_recall(model_cache *cache, model_ref ref);

/* Marks a moment. Take it before asking the store what a name means. */
uint64_t model_cache_epoch(model_cache *cache);

/* The model of a record that the store gave after `epoch`; the caller must release it. If the cache lacks
 * it, one caller runs `load` while the others wait. */
typedef err_code model_loader(void *context, served_model **out, err_info *err);
[[nodiscard]] err_code model_cache_get(model_cache *cache, const model_record *record, uint64_t epoch,
                                       model_loader *load, void *context, served_model **out, err_info *err);

/* Adds a model that is already open. Nothing finds it by name until model_cache_get has confirmed it. */
void model_cache_add(model_cache *cache, served_model *served);

/* These go around any change to a model in the store. In between, lookups of it ask the store, so that no
 * answer is older than a commit that someone has seen. */
void model_cache_begin_change(model_cache *cache, const char *name);
void model_cache_end_change(model_cache *cache);

/* For other replicas' changes: call the first, then read every version's record, sorted by bundle, for the
 * second. It drops the versions that are gone or renamed, and has those looked up again whose being live has
 * changed. */
void model_cache_expect_changes(model_cache *cache);
void model_cache_reconcile(model_cache *cache, const model_record *records, size_t count);

/* Frees the memory of one version or, with version 0, of all. */
void model_cache_drop(model_cache *cache, model_ref ref);

/* Frees the memory of all versions but that one. */
void model_cache_drop_others(model_cache *cache, model_ref ref);

/* For mem_set_reclaimer: drops models that are idle or not live, if that can free so many bytes. */
bool model_cache_reclaim(void *context, size_t bytes);

typedef struct {
    size_t bytes, loads, evictions;
} cache_usage;
cache_usage model_cache_usage(model_cache *cache);

#endif
