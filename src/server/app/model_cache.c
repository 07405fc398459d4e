#include "server/app/model_cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/hash.h"
#include "base/instant.h"
#include "base/mem.h"

enum { BUCKETS = 1024, IDLE_SECONDS = 10 };

typedef struct entry {
    struct entry *next; /* In the bucket of its name. */
    TAILQ_ENTRY(entry) by_use;
    served_model *served;
    size_t bytes;
    double busy_until; /* Set when it is found by name: merely being opened or trained does not count. */
    bool confirmed;    /* The store is known to have this version, */
    bool live;         /* and to have it live. */
} entry;

/* Stands on the stack of the thread that is loading. */
typedef struct loading {
    struct loading *next;
    int64_t bundle;
} loading;

struct model_cache {
    pthread_mutex_t lock;
    pthread_cond_t loaded;
    size_t bytes, capacity, loads, evictions;
    uint64_t epoch;
    size_t open_changes;
    loading *loadings;
    TAILQ_HEAD(, entry) by_use; /* The least recently used first. */
    entry *buckets[BUCKETS];
};

void served_model_release(void *served)
{
    served_model *model = served;
    if (model && atomic_fetch_sub(&model->holders, 1) == 1)
        arena_free(model->arena);
}

model_cache *model_cache_new(size_t capacity)
{
    model_cache *cache = mem_zeroed(1, sizeof *cache);
    if (!cache)
        return nullptr;
    pthread_mutex_init(&cache->lock, nullptr);
    pthread_cond_init(&cache->loaded, nullptr);
    TAILQ_INIT(&cache->by_use);
    cache->capacity = capacity;
    return cache;
}

/* Freeing a large model takes a while, so this is done outside the lock. */
static void free_entries(entry *list)
{
    while (list) {
        entry *e = list;
        list = e->next;
        served_model_release(e->served);
        mem_free(e);
    }
}

void model_cache_free(model_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; i < BUCKETS; i++)
        free_entries(cache->buckets[i]);
    pthread_cond_destroy(&cache->loaded);
    pthread_mutex_destroy(&cache->lock);
    mem_free(cache);
}

static entry **bucket_of(model_cache *cache, const char *name)
{
    return &cache->buckets[hash_keyed(span_of(name)) % BUCKETS];
}

static served_model *hold(model_cache *cache, entry *e)
{
    TAILQ_REMOVE(&cache->by_use, e, by_use);
    TAILQ_INSERT_TAIL(&cache->by_use, e, by_use);
    e->served->holders++;
    return e->served;
}

static served_model *find_ref(model_cache *cache, model_ref ref, bool must_be_confirmed)
{
    entry **bucket = bucket_of(cache, ref.name);
    served_model *found = nullptr;
    pthread_mutex_lock(&cache->lock);
    for (entry *e = *bucket; e && !found; e = e->next) {
        bool meant = ref.version == 0 ? e->live : e->served->version == ref.version;
        if ((e->confirmed || !must_be_confirmed) && meant && strcmp(e->served->name, ref.name) == 0) {
            e->busy_until = monotonic_seconds() + IDLE_SECONDS;
            found = hold(cache, e);
        }
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

served_model *model_cache_find(model_cache *cache, model_ref ref)
{
    return find_ref(cache, ref, true);
}

served_model *model_cache_recall(model_cache *cache, model_ref ref)
{
    return find_ref(cache, ref, false);
}

uint64_t model_cache_epoch(model_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    uint64_t epoch = cache->epoch;
    pthread_mutex_unlock(&cache->lock);
    return epoch;
}

static entry *find_bundle(model_cache *cache, const char *name, int64_t bundle, int64_t renames)
{
    entry *e = *bucket_of(cache, name);
    while (e && (e->served->bundle != bundle || e->served->renames != renames))
        e = e->next;
    return e;
}

static void unlink_entry(model_cache *cache, entry **link, entry **removed)
{
    entry *e = *link;
    *link = e->next;
    TAILQ_REMOVE(&cache->by_use, e, by_use);
    cache->bytes -= e->bytes;
    e->next = *removed;
    *removed = e;
}

static void evict(model_cache *cache, const entry *e, entry **removed)
{
    entry **link = bucket_of(cache, e->served->name);
    while (*link != e)
        link = &(*link)->next;
    unlink_entry(cache, link, removed);
    cache->evictions++;
}

void model_cache_add(model_cache *cache, served_model *served)
{
    entry *e = mem_zeroed(1, sizeof *e), *removed = nullptr;
    if (!e)
        return;
    *e = (entry){.served = served, .bytes = arena_size(served->arena)};
    entry **bucket = bucket_of(cache, served->name);
    served->holders++;

    pthread_mutex_lock(&cache->lock);
    if (find_bundle(cache, served->name, served->bundle, served->renames)) {
        removed = e;
    } else {
        while (cache->bytes > 0 && cache->bytes + e->bytes > cache->capacity)
            evict(cache, TAILQ_FIRST(&cache->by_use), &removed);
        TAILQ_INSERT_TAIL(&cache->by_use, e, by_use);
        cache->bytes += e->bytes;
        e->next = *bucket;
        *bucket = e;
    }
    pthread_mutex_unlock(&cache->lock);
    free_entries(removed);
}

static loading **find_loading(model_cache *cache, int64_t bundle)
{
    loading **link = &cache->loadings;
    while (*link && (*link)->bundle != bundle)
        link = &(*link)->next;
    return link;
}

/* Gives the cached model or, having recorded that the caller will load it, null. */
static served_model *hold_or_claim(model_cache *cache, const model_record *record, loading *claim)
{
    pthread_mutex_lock(&cache->lock);
    while (*find_loading(cache, record->bundle))
        pthread_cond_wait(&cache->loaded, &cache->lock);
    entry *e = find_bundle(cache, record->name, record->bundle, record->renames);
    served_model *served = e ? hold(cache, e) : nullptr;
    if (!served) {
        *claim = (loading){cache->loadings, record->bundle};
        cache->loadings = claim;
        cache->loads++;
    }
    pthread_mutex_unlock(&cache->lock);
    return served;
}

static void end_claim(model_cache *cache, const loading *claim)
{
    pthread_mutex_lock(&cache->lock);
    *find_loading(cache, claim->bundle) = claim->next;
    pthread_cond_broadcast(&cache->loaded);
    pthread_mutex_unlock(&cache->lock);
}

/* The record may be out of date if any change has overlapped with reading it. */
static void confirm(model_cache *cache, const model_record *record, uint64_t epoch)
{
    pthread_mutex_lock(&cache->lock);
    entry *e = find_bundle(cache, record->name, record->bundle, record->renames);
    if (e && cache->epoch == epoch && cache->open_changes == 0) {
        for (entry *other = *bucket_of(cache, record->name); record->live && other; other = other->next)
            other->live &= strcmp(other->served->name, record->name) != 0;
        e->confirmed = true;
        e->live = record->live;
    }
    pthread_mutex_unlock(&cache->lock);
}

err_code model_cache_get(model_cache *cache, const model_record *record, uint64_t epoch, model_loader *load,
                         void *context, served_model **out, err_info *err)
{
    loading claim;
    *out = hold_or_claim(cache, record, &claim);
    if (!*out) {
        err_code code = load(context, out, err);
        if (code == ERR_OK)
            model_cache_add(cache, *out);
        end_claim(cache, &claim);
        TRY(code);
    }
    confirm(cache, record, epoch);
    return ERR_OK;
}

void model_cache_begin_change(model_cache *cache, const char *name)
{
    pthread_mutex_lock(&cache->lock);
    cache->open_changes++;
    for (entry *e = *bucket_of(cache, name); e; e = e->next)
        e->confirmed = false;
    pthread_mutex_unlock(&cache->lock);
}

void model_cache_end_change(model_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    cache->open_changes--;
    cache->epoch++;
    pthread_mutex_unlock(&cache->lock);
}

static void drop_where(model_cache *cache, model_ref ref, bool is_named)
{
    entry *removed = nullptr;
    pthread_mutex_lock(&cache->lock);
    for (entry **link = bucket_of(cache, ref.name); *link;) {
        const served_model *served = (*link)->served;
        if (strcmp(served->name, ref.name) == 0 &&
            (ref.version == 0 || served->version == ref.version) == is_named)
            unlink_entry(cache, link, &removed);
        else
            link = &(*link)->next;
    }
    pthread_mutex_unlock(&cache->lock);
    free_entries(removed);
}

void model_cache_drop(model_cache *cache, model_ref ref)
{
    drop_where(cache, ref, true);
}

void model_cache_drop_others(model_cache *cache, model_ref ref)
{
    drop_where(cache, ref, false);
}

/* A busy live model is worth more than any job, and one that is held would free nothing. */
static bool is_spare(const entry *e, double now)
{
    return e->served->holders == 1 && (!e->live || now >= e->busy_until);
}

static bool can_spare(const model_cache *cache, size_t bytes, double now)
{
    size_t spare = 0;
    for (const entry *e = TAILQ_FIRST(&cache->by_use); e && spare < bytes; e = TAILQ_NEXT(e, by_use))
        spare += is_spare(e, now) ? e->bytes : 0;
    return spare >= bytes;
}

bool model_cache_reclaim(void *context, size_t bytes)
{
    model_cache *cache = context;
    double now = monotonic_seconds();
    entry *removed = nullptr;
    pthread_mutex_lock(&cache->lock);
    size_t kept = can_spare(cache, bytes, now) ? cache->bytes - bytes : cache->bytes;
    for (entry *e = TAILQ_FIRST(&cache->by_use), *next; e && cache->bytes > kept; e = next) {
        next = TAILQ_NEXT(e, by_use);
        if (is_spare(e, now))
            evict(cache, e, &removed);
    }
    pthread_mutex_unlock(&cache->lock);
    bool has_freed = removed != nullptr;
    free_entries(removed);
    return has_freed;
}

cache_usage model_cache_usage(model_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    cache_usage usage = {cache->bytes, cache->loads, cache->evictions};
    pthread_mutex_unlock(&cache->lock);
    return usage;
}

void model_cache_expect_changes(model_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    cache->epoch++;
    pthread_mutex_unlock(&cache->lock);
}

static int by_bundle(const void *bundle, const void *record)
{
    int64_t a = *(const int64_t *)bundle, b = ((const model_record *)record)->bundle;
    return (a > b) - (a < b);
}

void model_cache_reconcile(model_cache *cache, const model_record *records, size_t count)
{
    entry *removed = nullptr;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (entry **link = &cache->buckets[i]; *link;) {
            entry *e = *link;
            const model_record *now =
                count > 0 ? bsearch(&e->served->bundle, records, count, sizeof *records, by_bundle) : nullptr;
            if (!now || now->renames != e->served->renames) {
                unlink_entry(cache, link, &removed);
                continue;
            }
            e->confirmed &= e->live == now->live;
            e->live = now->live;
            link = &e->next;
        }
    }
    pthread_mutex_unlock(&cache->lock);
    free_entries(removed);
}
