/* Everything that lasts: datasets, model versions and the job queue. Any thread may call any of this, but
 * calls wait for the disk, so none belongs on an HTTP thread. What a call has returned from is durable.
 * A name or id that does not exist is ERR_NOT_FOUND, in words for the user. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "base/json.h"
#include "base/team.h"
#include "table/query.h"
#include "table/read.h"

typedef struct store store;

/* Opens or creates the database, migrates it, and clears away what a crash left half done.
 * Refuses a file from a newer release, and one that another process serves. */
[[nodiscard]] err_code store_open(const char *location, store **out, err_info *err);

/* Whether it is a database that replicas share: see replicas.h. */
bool store_location_is_shared(const char *location);

/* How long a replica may be silent before its jobs and its half-written data count as abandoned. */
void store_set_lease(store *s, double seconds);

/* Copies everything into a database that has never been used. Both stay open until the arena ends. */
[[nodiscard]] err_code store_transfer(const char *from, const char *to, arena *a, err_info *err);

/* No other call may be under way. Leaves the database as one file. */
void store_close(store *s);

typedef struct {
    int64_t queued_jobs, running_jobs, deliveries;
} store_backlogs;
[[nodiscard]] err_code store_count_backlogs(store *s, store_backlogs *out, err_info *err);

/* Forgets the jobs and deliveries that ended before that time, and the Idempotency-Keys of that age. */
[[nodiscard]] err_code store_expire(store *s, int64_t before, err_info *err);

/* Gives an open file with no name, for the caller to close: an SQLite database as it was at one moment. */
[[nodiscard]] err_code store_backup(store *s, int *file, err_info *err);

/* Staging: chunks go in under a bundle that nobody sees until one small commit publishes it. */

typedef struct store_stage store_stage;

/* If it is not published by the time the arena ends, its chunks are dropped. */
[[nodiscard]] err_code store_stage_new(store *s, arena *a, store_stage **out, err_info *err);

/* For a dataset's rows. */
chunk_sink store_stage_sink(store_stage *stage);

/* For a model's tables. */
[[nodiscard]] err_code store_stage_table(store_stage *stage, const char *name, const table *t, team *workers,
                                         err_info *err);

/* Gives the bundle's number, by which its tables can be read back even before it is published. */
[[nodiscard]] err_code store_stage_finish(store_stage *stage, int64_t *bundle, err_info *err);

/* All of a bundle's tables, in the order in which they were staged. ERR_CONFLICT once it is deleted. */
typedef struct {
    const char **names;
    table **tables;
    size_t count;
} stored_tables;
[[nodiscard]] err_code store_bundle_load(store *s, int64_t bundle, team *workers, arena *a,
                                         stored_tables *out, err_info *err);

/* The rows of a dataset's bundle, which stay readable until the arena ends. Threads may read them at once.
 * ERR_CONFLICT if the bundle has been dropped already. */
typedef struct stored_rows stored_rows;
[[nodiscard]] err_code store_rows_open(store *s, int64_t bundle, arena *a, stored_rows **out, err_info *err);
size_t store_rows_chunks(const stored_rows *rows);
size_t store_rows_in_chunk(const stored_rows *rows, size_t chunk);
[[nodiscard]] err_code store_rows_read(const stored_rows *rows, size_t chunk, const table *wanted, arena *a,
                                       table **out, err_info *err);

/* Stages a stored chunk without copying it. */
[[nodiscard]] err_code store_stage_share(store_stage *stage, const stored_rows *rows, size_t chunk,
                                         err_info *err);

/* Datasets. A version that a waiting or running job names stays readable, even if it is replaced
 * or deleted. */

typedef struct {
    int64_t id; /* Of this version; never reused. */
    const char *name;
    int64_t version;
    int64_t origin; /* The id of the version since which rows have only been added at the end, or erased. */
    int64_t created_at;
    table_summary summary;
} dataset_record;

/* Makes the staged rows the dataset's next version. `created` says whether the name was new. */
[[nodiscard]] err_code store_dataset_put(store *s, const char *name, store_stage *stage,
                                         const table_summary *summary, arena *a, dataset_record *out,
                                         bool *created, err_info *err);

/* An Idempotency-Key, which is null if there is none, and a digest of the request that it came with. */
typedef struct {
    const char *key, *fingerprint;
} append_receipt;

/* Makes the staged rows the version after `base`, and keeps the receipt until the dataset is replaced.
 * ERR_CONFLICT if `base` is no longer the newest. */
[[nodiscard]] err_code store_dataset_append(store *s, const dataset_record *base, store_stage *stage,
                                            bool replaces_rows, const table_summary *summary,
                                            append_receipt receipt, arena *a, dataset_record *out,
                                            err_info *err);

/* Whether that append was made. A key that came with another request is ERR_INVALID. */
[[nodiscard]] err_code store_dataset_has_receipt(store *s, const char *name, append_receipt receipt,
                                                 bool *out, err_info *err);

/* The summary's `profile`, which the calls below leave out. */
[[nodiscard]] err_code store_dataset_profile(store *s, const dataset_record *dataset, arena *a, span *out,
                                             err_info *err);

[[nodiscard]] err_code store_dataset_find(store *s, const char *name, arena *a, dataset_record *out,
                                          err_info *err);
[[nodiscard]] err_code store_dataset_get(store *s, int64_t id, arena *a, dataset_record *out, err_info *err);
[[nodiscard]] err_code store_dataset_delete(store *s, const char *name, err_info *err);

/* `name`, `version`, `rows`, `columns` (how many), `created_at`; by name. */
[[nodiscard]] err_code store_dataset_list(store *s, arena *a, table **out, err_info *err);

/* Every row of the columns of `wanted`. */
[[nodiscard]] err_code store_dataset_load(store *s, const dataset_record *dataset, const table *wanted,
                                          team *workers, arena *a, table **out, err_info *err);

/* The rows a chunk at a time, as store_rows_open holds them. */
[[nodiscard]] err_code store_dataset_source(store *s, const dataset_record *dataset, arena *a,
                                            table_source *out, err_info *err);

/* Jobs. */

typedef enum { JOB_QUEUED, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELED } job_status;
const char *job_status_name(job_status status);

typedef struct {
    const char *id;
    job_status status;
    const char *model, *dataset, *algorithm;
    const char *spec; /* JSON, as it was submitted. */
    bool promote;
    int64_t dataset_id, dataset_version;
    int64_t attempt;   /* How many times it has been claimed. A write from an earlier attempt is refused. */
    int64_t crashes;   /* How many of the earlier attempts its process did not survive. */
    int64_t version;   /* The model's, once it has succeeded; else 0. */
    double progress;   /* With the stage, as of its last renewal. */
    const char *stage; /* Or null. */
    const char *error; /* A problem as JSON, once it has failed; else null. */
    int64_t created_at, started_at, finished_at; /* MISSING_INTEGER until then. */
} job_record;

typedef struct {
    const char *model, *algorithm, *spec;
    bool promote;
    int64_t keep_versions; /* On success, older versions than so many go, unless live. 0 keeps all. */
    const dataset_record *dataset;
    const char *idempotency_key; /* Or null. */
    const char *fingerprint;     /* Of the request: a key that comes again with another is ERR_INVALID. */
    size_t max_queued;           /* Past it, ERR_UNAVAILABLE that names "--max-queued-jobs". */
} job_request;

/* What a commit has done, for webhooks to hear of. */
typedef struct {
    const job_record *job; /* The job that it ended, as it is now; or null. */
    int64_t version;       /* The version that it published or promoted; or 0. */
    int64_t replaced;      /* The bundle of the version that was live until then; 0 if none gave way. */
} store_change;

/* Adds a change's events to the commit that makes it (see webhooks.h); its failure undoes the change.
 * `write` must not call the store but through the writer. Calls that take an announcer accept null. */
typedef struct event_writer event_writer;
typedef struct {
    err_code (*write)(void *context, const store_change *change, event_writer *w, err_info *err);
    void *context;
    size_t max_backlog;
} announcer;

/* Queues a job, or gives the one that the key made before. ERR_CONFLICT if the dataset's version is gone. */
[[nodiscard]] err_code store_job_submit(store *s, const job_request *request, arena *a, job_record *out,
                                        err_info *err);

/* The job that the key made before, with store_job_submit's check of the fingerprint; or ERR_NOT_FOUND. */
[[nodiscard]] err_code store_job_recall(store *s, const char *idempotency_key, const char *fingerprint,
                                        arena *a, job_record *out, err_info *err);
[[nodiscard]] err_code store_job_get(store *s, const char *id, arena *a, job_record *out, err_info *err);

/* Newest first. */
[[nodiscard]] err_code store_job_list(store *s, arena *a, job_record **out, size_t *count, err_info *err);

/* Starts the oldest queued job whose model has none running, and counts the attempt; ERR_NOT_FOUND if
 * there is none. Unless the database is shared, store_open queues again the jobs that it finds running. Alone
 * of these calls it does not wait for the disk: a power cut may forget the attempt, but a crash cannot. */
[[nodiscard]] err_code store_job_claim(store *s, arena *a, job_record *out, err_info *err);

/* Puts a claimed job back without counting the attempt, because the server is stopping. */
[[nodiscard]] err_code store_job_release(store *s, const job_record *job, err_info *err);

/* Does nothing if the job has ended meanwhile. */
[[nodiscard]] err_code store_job_fail(store *s, const job_record *job, const char *problem,
                                      const announcer *events, err_info *err);

/* Ends a queued or running job as canceled, so that it can no longer publish. Canceling twice is fine;
 * a job that has succeeded or failed is ERR_CONFLICT. */
[[nodiscard]] err_code store_job_cancel(store *s, const char *id, err_info *err);

/* How many jobs have got that final status through this handle. */
size_t store_jobs_ended(const store *s, job_status ending);

/* Models. */

typedef struct {
    const char *name;
    int64_t version;
    bool live;
    int64_t bundle; /* Never reused, so it names this model's content for good. */
    const char *algorithm, *dataset;
    int64_t dataset_version, dataset_origin;
    const char *spec, *report; /* JSON. */
    int64_t created_at;
    int64_t renames; /* As in model_lineage. */
} model_record;

/* In one commit: adds the model's next version, makes it live if the job asks for that and nobody has
 * promoted by hand since it was submitted, and ends the job as succeeded. ERR_CANCELED if this attempt
 * no longer holds the job. A model's version numbers are not reused while the model exists.
 * `unused_number` is above the numbers of this version's clusters. */
[[nodiscard]] err_code store_model_publish(store *s, const job_record *job, store_stage *stage,
                                           const char *report, int64_t unused_number, const announcer *events,
                                           arena *a, model_record *out, err_info *err);

/* Version 0 means the live one. */
[[nodiscard]] err_code store_model_get(store *s, const char *name, int64_t version, arena *a,
                                       model_record *out, err_info *err);

/* With a name, that model's versions, newest first. With null, each model's live version (or its newest,
 * if none is live), by name. */
[[nodiscard]] err_code store_model_list(store *s, const char *name, arena *a, model_record **out,
                                        size_t *count, err_info *err);
/* Every version of any model that was trained on a dataset of that name. */
[[nodiscard]] err_code store_model_list_trained_on(store *s, const char *dataset, arena *a,
                                                   model_record **out, size_t *count, err_info *err);

[[nodiscard]] err_code store_model_promote(store *s, const char *name, int64_t version,
                                           const announcer *events, err_info *err);

typedef struct {
    int64_t number;
    const char *name;
} group_name;

/* What a model's versions have in common. All zero for a model that has none. */
typedef struct {
    int64_t unused_number; /* No version has had a cluster with this number or a higher one. */
    int64_t renames;       /* Rises with each change to the names. */
    const group_name *names;
    size_t name_count;
} model_lineage;

[[nodiscard]] err_code store_model_lineage(store *s, const char *name, arena *a, model_lineage *out,
                                           err_info *err);

/* Names a cluster in all versions of a model. `done` is false, and nothing changes, if the version `bundle`
 * is gone or the model's `renames` is another by now. */
[[nodiscard]] err_code store_model_rename(store *s, int64_t bundle, int64_t renames, group_name given,
                                          bool *done, err_info *err);

/* One version (ERR_CONFLICT if it is live) or, with 0, all of them, which also cancels the model's jobs. */
[[nodiscard]] err_code store_model_delete(store *s, const char *name, int64_t version, err_info *err);

#endif
