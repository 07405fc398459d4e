/* Jobs as users see them: submitted, described and canceled. runner.h runs them. */
#ifndef SERVER_APP_JOBS_H
#define SERVER_APP_JOBS_H

#include "ml/ml.h"
#include "server/app/model_cache.h"

/* Checks a spec against its dataset and queues it. `idempotency_key` may be null. */
[[nodiscard]] err_code jobs_submit(app *service, json_t *spec, const char *idempotency_key, arena *a,
                                   job_record *out, err_info *err);

/* Submits a version's spec again. `changes` is an object that may hold `promote`. */
[[nodiscard]] err_code jobs_retrain(app *service, model_ref ref, json_t *changes, const char *idempotency_key,
                                    arena *a, job_record *out, err_info *err);

[[nodiscard]] err_code jobs_cancel(app *service, const char *id, err_info *err);

/* The learning part of a spec, at submission and again when the job runs. */
[[nodiscard]] err_code jobs_parse_spec(const app *service, const json_t *spec, const dataset_record *dataset,
                                       arena *a, ml_spec **out, err_info *err);

/* A row for each job, with the progress of those that are running. */
[[nodiscard]] err_code jobs_describe(app *service, const job_record *jobs, size_t count, arena *a,
                                     table **out, err_info *err);

#endif
