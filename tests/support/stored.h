/* A store on a real database, and short ways to fill it. */
#ifndef TESTS_SUPPORT_STORED_H
#define TESTS_SUPPORT_STORED_H

#include "store/store.h"
#include "support/database.h"

/* Where a new database may go. */
const char *stored_path();

/* A store that the caller closes. No other may be open there: it takes over what earlier ones left. */
store *stored_open(const char *path);

/* A store on a new database, closed at the end of the test. */
store *stored_new();

/* Runs SQL from outside the store, and gives the first cell of the last row, or 0. */
int64_t stored_sql(const char *path, const char *sql);

/* Rows that depend on the seed alone: `n` counts from the seed, `x` is noise and `label` is text. */
table *sample_table(arena *a, int64_t seed, size_t rows);
void assert_sample(const table *t, int64_t seed, size_t rows);

/* These assert nothing, so that they can run in a thread, a child process or with failing allocations. */
[[nodiscard]] err_code stage_sample(store_stage *stage, arena *a, int64_t seed, size_t rows,
                                    table_summary *summary, err_info *err);
[[nodiscard]] err_code put_sample(store *s, const char *name, int64_t seed, size_t rows, arena *a,
                                  dataset_record *out, err_info *err);
job_request sample_request(const char *model, const dataset_record *dataset);

/* Publishes a model with the one table "rows". */
[[nodiscard]] err_code publish_sample(store *s, const job_record *job, int64_t seed, size_t rows, arena *a,
                                      model_record *out, err_info *err);

/* These assert that they succeed, and allocate in the test's arena. */
dataset_record stored_dataset(store *s, const char *name, int64_t seed, size_t rows);
job_record stored_submit(store *s, const char *model, const dataset_record *dataset);
job_record stored_claim(store *s);
job_record stored_job(store *s, const char *id);
model_record stored_publish(store *s, const job_record *job);
void assert_dataset_holds(store *s, const dataset_record *dataset, int64_t seed, size_t rows);
void assert_bundle_holds(store *s, int64_t bundle, int64_t seed, size_t rows);

/* Sweeps a closed database. SQLite's is swept as it closes, but on PostgreSQL garbage stays for a lease. */
void stored_sweep(const char *path);

/* Asserts that a closed database is sound, and holds no bundle or chunk that nothing needs. */
void assert_no_garbage(const char *path);

#endif
