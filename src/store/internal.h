/* What the store's files share. */
#ifndef STORE_INTERNAL_H
#define STORE_INTERNAL_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "base/ticker.h"
#include "store/db.h"
#include "store/store.h"

/* The condition on a job that may still read its dataset and publish. */
#define JOB_IS_UNFINISHED "status IN ('queued', 'running')"

typedef struct bundle_hold {
    store *store;           /* Null once the store has closed. */
    _Atomic int64_t bundle; /* Its owner may change it; 0 for none. */
    LIST_ENTRY(bundle_hold) link;
} bundle_hold;

struct store {
    db *db;
    bool is_shared;        /* With other replicas. */
    _Atomic int64_t lease; /* In microseconds. */
    double last_renewal;   /* The sweeper's, of the holds. */
    ticker *sweeper;
    err_code last_upkeep;                       /* The sweeper's, which logs a failure only when it is new. */
    atomic_size_t ended_jobs[JOB_CANCELED + 1]; /* By status, once committed. */
    pthread_mutex_t holds_lock;
    LIST_HEAD(, bundle_hold) holds;
};

/* store.c */

/* Gives the first of `count` numbers that have never been given before. */
[[nodiscard]] err_code store_new_ids(transaction *tx, size_t count, int64_t *first, err_info *err);

/* A name for users to know something by, which cannot be guessed. */
enum { PUBLIC_ID_BYTES = 12 };
typedef struct {
    char text[2 * PUBLIC_ID_BYTES + 1];
} public_id;
public_id store_new_public_id();

/* The refusal of an Idempotency-Key that came before with another request. */
err_code store_key_reused(const char *key, err_info *err);

/* replicas.c */

/* For every change to a model or a key. */
[[nodiscard]] err_code catalog_changed(transaction *tx, err_info *err);

/* transfer.c: every table, ended by null. */

extern const char *const store_tables[];

/* migrations.c */

[[nodiscard]] err_code migrations_apply(transaction *tx, err_info *err);

/* holds.c */

/* Lasts until the arena ends. Null when out of memory. */
[[nodiscard]] bundle_hold *hold_new(store *s, int64_t bundle, arena *a);
bool bundle_is_held(store *s, int64_t bundle);

/* Puts off the sweeping of the held bundles, which other replicas know nothing of. */
[[nodiscard]] err_code holds_renew(store *s, err_info *err);

/* Cuts the holds loose from a store that is closing, so that their arenas may end after it. */
void holds_detach(store *s);

/* bundles.c */

typedef struct {
    int64_t id;
    size_t rows;
    const char *table_name;
} chunk_entry;

/* A run of a bundle's chunks. */
typedef struct {
    int64_t bundle;
    const chunk_entry *entries;
    size_t count;
} chunk_list;

struct stored_rows {
    store *store;
    chunk_list chunks;
    size_t *first_rows; /* Of each chunk, and then the number of rows. */
};

/* Each of these is ERR_CONFLICT if the bundle has been dropped. */
[[nodiscard]] err_code bundle_publish(transaction *tx, int64_t bundle, err_info *err);
[[nodiscard]] err_code bundle_list(store *s, int64_t bundle, arena *a, chunk_list *out, err_info *err);

/* Joins the chunks into one table with the columns of `wanted`. */
[[nodiscard]] err_code bundle_decode(store *s, chunk_list chunks, const table *wanted, team *workers,
                                     arena *a, table **out, err_info *err);

/* stage.c */

/* Of a stage that has been finished. */
int64_t stage_bundle(const store_stage *stage);

/* sweeper.c */

[[nodiscard]] err_code sweeper_start(store *s, err_info *err);

/* Sweeps once more first. */
void sweeper_stop(store *s);

/* datasets.c */

/* Drops the retired versions that no unfinished job names. */
[[nodiscard]] err_code datasets_drop_unused(transaction *tx, err_info *err);

/* ERR_CONFLICT if this version has been dropped. */
[[nodiscard]] err_code dataset_check_kept(transaction *tx, const dataset_record *dataset, err_info *err);

/* Makes a staged bundle the version after `base`. */
[[nodiscard]] err_code dataset_add_version(transaction *tx, const dataset_record *base, int64_t bundle,
                                           const table_summary *summary, arena *a, dataset_record *out,
                                           err_info *err);

/* Gives the version that the name had, or 0. */
[[nodiscard]] err_code dataset_remove(transaction *tx, const char *name, int64_t *version, err_info *err);

/* outbox.c */

[[nodiscard]] err_code outbox_drop(transaction *tx, int64_t ordinal, arena *a, err_info *err);

/* Runs the announcer, if there is one, once the transaction has made the change. */
[[nodiscard]] err_code outbox_announce(transaction *tx, const announcer *events, store_change change,
                                       err_info *err);
[[nodiscard]] err_code outbox_end_leases(transaction *tx, err_info *err);

/* jobs.c */

[[nodiscard]] err_code job_reread(transaction *tx, const job_record *job, arena *a, job_record *out,
                                  err_info *err);
[[nodiscard]] err_code jobs_requeue_running(transaction *tx, err_info *err);
[[nodiscard]] err_code jobs_cancel_for_model(transaction *tx, const char *model, size_t *count,
                                             err_info *err);

/* Keeps the model's unfinished jobs from making their versions live. */
[[nodiscard]] err_code jobs_overrule(transaction *tx, const char *model, err_info *err);

/* Ends the job with `version` of its model, and says whether that goes live.
 * ERR_CANCELED if this attempt no longer holds the job. */
[[nodiscard]] err_code job_succeed(transaction *tx, const job_record *job, int64_t version, bool *goes_live,
                                   err_info *err);

#endif
