#include "server/app/jobs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/log.h"
#include "server/app/runner.h"

static const char *const job_fields[] = {"model", "dataset", "promote", "keep_versions", nullptr};

err_code jobs_parse_spec(const app *service, const json_t *spec, const dataset_record *dataset, arena *a,
                         ml_spec **out, err_info *err)
{
    ml_limits limits = {.features = service->config->max_features,
                        .clusters = service->config->max_k,
                        .rules = service->config->max_rules};
    return ml_spec_parse(spec, job_fields, &dataset->summary, limits, a, out, err);
}

static err_code read_name(const json_t *spec, const char *field, const char **out, err_info *err)
{
    *out = json_string_value(json_object_get(spec, field));
    if (!*out)
        return err_field(err, field, "A job needs '%s': the %s's name, as a string.", field, field);
    return app_check_name(*out, field, err);
}

static err_code read_promote(const json_t *spec, bool *out, err_info *err)
{
    const json_t *value = json_object_get(spec, "promote");
    if (value && !json_is_boolean(value) && !json_is_null(value))
        return err_field(err, "promote", "'promote' must be true or false.");
    *out = !json_is_false(value);
    return ERR_OK;
}

static err_code read_keep_versions(const json_t *spec, int64_t *out, err_info *err)
{
    const json_t *value = json_object_get(spec, "keep_versions");
    *out = json_integer_value(value);
    if (value && !json_is_null(value) && *out < 1)
        return err_field(err, "keep_versions", "'keep_versions' must be a whole number of at least 1.");
    return ERR_OK;
}

/* The dataset is named in the body, so its absence is a wrong request and not a wrong address. */
static err_code find_dataset(app *service, const char *name, arena *a, dataset_record *out, err_info *err)
{
    err_code code = store_dataset_find(service->store, name, a, out, err);
    return code == ERR_NOT_FOUND ? err_field(err, "dataset", "%s", err->detail) : code;
}

static err_code queue_on_newest(app *service, const json_t *spec, job_request request, arena *a,
                                job_record *out, err_info *err)
{
    const char *dataset_name;
    dataset_record dataset;
    ml_spec *checked;
    TRY(read_name(spec, "dataset", &dataset_name, err));
    TRY(find_dataset(service, dataset_name, a, &dataset, err));
    TRY(jobs_parse_spec(service, spec, &dataset, a, &checked, err));
    request.algorithm = json_string_value(json_object_get(spec, "algorithm"));
    request.dataset = &dataset;
    return store_job_submit(service->store, &request, a, out, err);
}

static err_code queue(app *service, const json_t *spec, job_request request, arena *a, job_record *out,
                      err_info *err)
{
    TRY(ml_spec_check_names(spec, job_fields, a, err));
    TRY(read_name(spec, "model", &request.model, err));
    TRY(read_promote(spec, &request.promote, err));
    TRY(read_keep_versions(spec, &request.keep_versions, err));
    request.max_queued = service->config->max_queued_jobs;
    request.spec = json_text(a, spec);
    if (!request.spec)
        return err_nomem(err);

    err_code code = ERR_CONFLICT; /* Which says that the dataset was replaced while the spec was checked. */
    for (int tries = 0; tries < 8 && code == ERR_CONFLICT; tries++)
        code = queue_on_newest(service, spec, request, a, out, err);
    TRY(code);

    log_field fields[] = {{"job", out->id, 0}, {"model", out->model, 0}, {"algorithm", out->algorithm, 0}};
    log_event(LOG_LEVEL_INFO, "job_queued", fields, COUNT_OF(fields));
    runner_wake(service->runner);
    return ERR_OK;
}

/* Gives the job that the request's key made before, or ERR_NOT_FOUND. It comes before any other check,
 * since a repeated request must get its answer even if the dataset has changed since. */
static err_code recall(app *service, const char *action, const json_t *body, job_request *request, arena *a,
                       job_record *out, err_info *err)
{
    if (!request->idempotency_key)
        return ERR_NOT_FOUND;
    /* Sorted, since a client that writes its request again may order the keys differently. */
    const char *text = arena_adopt(a, json_dumps(body, JSON_COMPACT | JSON_SORT_KEYS), free);
    if (!text)
        return err_nomem(err);
    if (action)
        request->fingerprint = arena_printf(a, "%s %016" PRIx64, action, hash_stable(span_of(text)));
    TRY(arena_status(a, err));
    return store_job_recall(service->store, request->idempotency_key, request->fingerprint, a, out, err);
}

err_code jobs_submit(app *service, json_t *spec, const char *idempotency_key, arena *a, job_record *out,
                     err_info *err)
{
    job_request request = {.idempotency_key = idempotency_key};
    err_code code = recall(service, "submit", spec, &request, a, out, err);
    return code == ERR_NOT_FOUND ? queue(service, spec, request, a, out, err) : code;
}

/* A model with no live version is retrained from its newest. */
static err_code find_spec(app *service, model_ref ref, arena *a, json_t **out, err_info *err)
{
    model_record record, *versions = &record;
    size_t count;
    err_code code = store_model_get(service->store, ref.name, ref.version, a, &record, err);
    if (code == ERR_NOT_FOUND && ref.version == 0)
        code = store_model_list(service->store, ref.name, a, &versions, &count, err);
    TRY(code);
    return json_parse(span_of(versions[0].spec), a, out, err);
}

err_code jobs_retrain(app *service, model_ref ref, json_t *changes, const char *idempotency_key, arena *a,
                      job_record *out, err_info *err)
{
    TRY(json_check_keys(changes, "field", (const char *[]){"promote"}, 1, err));
    job_request request = {.idempotency_key = idempotency_key};
    const char *action = arena_printf(a, "retrain %s@%" PRId64, ref.name, ref.version);
    err_code code = recall(service, action, changes, &request, a, out, err);
    if (code != ERR_NOT_FOUND)
        return code;

    json_t *spec;
    TRY(find_spec(service, ref, a, &spec, err));
    json_object_del(spec, "promote"); /* That was a choice about the earlier version. */
    if (json_object_update(spec, changes) != 0)
        return err_nomem(err);
    return queue(service, spec, request, a, out, err);
}

err_code jobs_cancel(app *service, const char *id, err_info *err)
{
    TRY(store_job_cancel(service->store, id, err));
    runner_interrupt_job(service->runner, id);
    log_event(LOG_LEVEL_INFO, "job_canceled", &(log_field){"job", id, 0}, 1);
    return ERR_OK;
}

static const column_spec job_columns[] = {
    {"id", COLUMN_TEXT},
    {"status", COLUMN_TEXT},
    {"progress", COLUMN_NUMBER},
    {"stage", COLUMN_TEXT},
    {"model", COLUMN_TEXT},
    {"version", COLUMN_INTEGER},
    {"algorithm", COLUMN_TEXT},
    {"dataset", COLUMN_TEXT},
    {"dataset_version", COLUMN_INTEGER},
    {"error", COLUMN_JSON},
    {"created_at", COLUMN_DATETIME},
    {"started_at", COLUMN_DATETIME},
    {"finished_at", COLUMN_DATETIME},
};

static void describe_job(app *service, const job_record *job, table *t)
{
    const char *stage = nullptr;
    double progress = job->status == JOB_SUCCEEDED;
    if (job->status == JOB_RUNNING) {
        job_record latest = *job;
        runner_update_progress(service->runner, &latest);
        progress = latest.progress;
        stage = latest.stage ? latest.stage : "starting";
    }
    table_value row[COUNT_OF(job_columns)] = {
        {.text = job->id},
        {.text = job_status_name(job->status)},
        {.number = round(progress * 1000) / 1000},
        {.text = stage},
        {.text = job->model},
        {.integer = job->version > 0 ? job->version : MISSING_INTEGER},
        {.text = job->algorithm},
        {.text = job->dataset},
        {.integer = job->dataset_version},
        {.text = job->error},
        {.integer = job->created_at},
        {.integer = job->started_at},
        {.integer = job->finished_at},
    };
    table_push_row(t, row);
}

err_code jobs_describe(app *service, const job_record *jobs, size_t count, arena *a, table **out,
                       err_info *err)
{
    *out = table_of(a, job_columns, COUNT_OF(job_columns));
    for (size_t i = 0; i < count; i++)
        describe_job(service, &jobs[i], *out);
    return arena_status(a, err);
}
