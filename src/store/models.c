/* The catalog of models and their versions. */
#include <inttypes.h>

#include "base/instant.h"
#include "store/internal.h"

#define SELECT_MODEL                                                                                  \
    "SELECT name, version, live_version, bundle, algorithm, dataset, dataset_version, spec, report, " \
    "created_at, renames, dataset_origin "                                                            \
    "FROM models JOIN model_versions ON model = name "

static void read_model(db_row *row, arena *a, void *item)
{
    *(model_record *)item = (model_record){
        .name = db_row_string(row, 0, a),
        .version = db_row_integer(row, 1),
        .live = db_row_integer(row, 1) == db_row_integer(row, 2),
        .bundle = db_row_integer(row, 3),
        .algorithm = db_row_string(row, 4, a),
        .dataset = db_row_string(row, 5, a),
        .dataset_version = db_row_integer(row, 6),
        .spec = db_row_string(row, 7, a),
        .report = db_row_string(row, 8, a),
        .created_at = db_row_integer(row, 9),
        .renames = db_row_integer(row, 10),
        .dataset_origin = db_row_integer(row, 11),
    };
}

static db_list model_list(arena *a)
{
    return (db_list){.arena = a, .item_size = sizeof(model_record), .read = read_model};
}

static err_code no_such_model(const char *name, err_info *err)
{
    return err_set(err, ERR_NOT_FOUND, "There is no model '%.*s'. GET /v1/models lists them.",
                   QUOTED(span_of(name)));
}

static err_code no_such_version(transaction *tx, const char *name, int64_t version, err_info *err)
{
    int64_t newest;
    TRY(db_number(tx, "SELECT version FROM model_versions WHERE model = $1 ORDER BY version DESC LIMIT 1",
                  ARGS(db_text(name)), &newest, err));
    if (newest == 0)
        return no_such_model(name, err);
    if (version == 0)
        return err_set(err, ERR_NOT_FOUND,
                       "The model '%s' has no live version. Promote one, or name one, as in '%s@%" PRId64
                       "'.",
                       name, name, newest);
    return err_set(err, ERR_NOT_FOUND,
                   "The model '%s' has no version %" PRId64 ". GET /v1/models/%s/versions lists them.", name,
                   version, name);
}

static err_code live_version(transaction *tx, const char *name, int64_t *out, err_info *err)
{
    return db_number(tx, "SELECT live_version FROM models WHERE name = $1", ARGS(db_text(name)), out, err);
}

static err_code check_version(transaction *tx, const char *name, int64_t version, err_info *err)
{
    int64_t exists;
    TRY(db_number(tx, "SELECT 1 FROM model_versions WHERE model = $1 AND version = $2",
                  ARGS(db_text(name), db_integer(version)), &exists, err));
    return exists ? ERR_OK : no_such_version(tx, name, version, err);
}

/* `replaced` is as in store_change. */
static err_code make_live(transaction *tx, const char *name, int64_t version, int64_t *replaced,
                          err_info *err)
{
    const db_value *args = ARGS(db_text(name), db_integer(version));
    TRY(db_number(tx,
                  "SELECT bundle FROM models JOIN model_versions ON model = name "
                  "WHERE name = $1 AND version = live_version AND version <> $2",
                  args, replaced, err));
    return db_run(tx, "UPDATE models SET live_version = $2 WHERE name = $1", args, err);
}

static err_code select_version(transaction *tx, const char *name, int64_t version, arena *a,
                               model_record *out, err_info *err)
{
    if (version == 0)
        TRY(live_version(tx, name, &version, err));
    db_list models = model_list(a);
    TRY(db_collect(tx, SELECT_MODEL "WHERE name = $1 AND version = $2",
                   ARGS(db_text(name), db_integer(version)), &models, err));
    if (models.count == 0)
        return no_such_version(tx, name, version, err);
    *out = *(model_record *)models.items;
    return ERR_OK;
}

/* $1 is the model and $2 how many to keep. */
#define OLD_VERSIONS                                                                                  \
    "model = $1 AND version <> (SELECT live_version FROM models WHERE name = $1) AND version NOT IN " \
    "(SELECT version FROM model_versions WHERE model = $1 ORDER BY version DESC LIMIT $2)"

static err_code prune(transaction *tx, const job_record *job, err_info *err)
{
    int64_t kept;
    TRY(db_number(tx, "SELECT keep_versions FROM jobs WHERE id = $1", ARGS(db_text(job->id)), &kept, err));
    if (kept == 0)
        return ERR_OK;
    const db_value *args = ARGS(db_text(job->model), db_integer(kept));
    TRY(db_run(tx,
               "UPDATE bundles SET state = 'dropped' WHERE id IN (SELECT bundle FROM model_versions "
               "WHERE " OLD_VERSIONS ")",
               args, err));
    return db_run(tx, "DELETE FROM model_versions WHERE " OLD_VERSIONS, args, err);
}

static err_code publish(transaction *tx, const job_record *job, int64_t bundle, const char *report,
                        int64_t unused_number, const announcer *events, arena *a, model_record *out,
                        err_info *err)
{
    int64_t version, origin;
    bool goes_live;
    TRY(db_number(tx, "SELECT origin FROM dataset_versions WHERE bundle = $1",
                  ARGS(db_integer(job->dataset_id)), &origin, err));
    TRY(db_number(
        tx,
        "INSERT INTO models (name, live_version, last_version, unused_number) VALUES ($1, 0, 1, 0) "
        "ON CONFLICT (name) DO UPDATE SET last_version = models.last_version + 1 RETURNING last_version",
        ARGS(db_text(job->model)), &version, err));
    TRY(db_run(tx, "UPDATE models SET unused_number = $2 WHERE name = $1 AND unused_number < $2",
               ARGS(db_text(job->model), db_integer(unused_number)), err));
    TRY(job_succeed(tx, job, version, &goes_live, err));
    TRY(bundle_publish(tx, bundle, err));
    TRY(db_run(tx,
               "INSERT INTO model_versions (bundle, model, version, algorithm, dataset, dataset_version, "
               "created_at, spec, report, dataset_origin) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
               ARGS(db_integer(bundle), db_text(job->model), db_integer(version), db_text(job->algorithm),
                    db_text(job->dataset), db_integer(job->dataset_version), db_integer(instant_now()),
                    db_text(job->spec), db_text(report), db_integer(origin)),
               err));
    store_change change = {.job = job, .version = version};
    if (goes_live)
        TRY(make_live(tx, job->model, version, &change.replaced, err));
    TRY(outbox_announce(tx, events, change, err));
    TRY(prune(tx, job, err));
    TRY(catalog_changed(tx, err));
    return select_version(tx, job->model, version, a, out, err);
}

err_code store_model_publish(store *s, const job_record *job, store_stage *stage, const char *report,
                             int64_t unused_number, const announcer *events, arena *a, model_record *out,
                             err_info *err)
{
    int64_t bundle;
    TRY(store_stage_finish(stage, &bundle, err));
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    TRY(db_end(tx, publish(tx, job, bundle, report, unused_number, events, a, out, err), err));
    s->ended_jobs[JOB_SUCCEEDED]++;
    return ERR_OK;
}

err_code store_model_get(store *s, const char *name, int64_t version, arena *a, model_record *out,
                         err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    return db_end(tx, select_version(tx, name, version, a, out, err), err);
}

static err_code list_models(store *s, const char *sql, const char *name, arena *a, model_record **out,
                            size_t *count, err_info *err)
{
    db_list models = model_list(a);
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    TRY(db_end(tx, db_collect(tx, sql, ARGS(db_text(name)), &models, err), err));
    *out = models.items;
    *count = models.count;
    return ERR_OK;
}

err_code store_model_list_trained_on(store *s, const char *dataset, arena *a, model_record **out,
                                     size_t *count, err_info *err)
{
    return list_models(s, SELECT_MODEL "WHERE dataset = $1 ORDER BY name, version", dataset, a, out, count,
                       err);
}

err_code store_model_list(store *s, const char *name, arena *a, model_record **out, size_t *count,
                          err_info *err)
{
    const char *history = SELECT_MODEL "WHERE name = $1 ORDER BY version DESC";
    const char *overview = SELECT_MODEL "WHERE version = coalesce(nullif(live_version, 0), "
                                        "(SELECT max(v.version) FROM model_versions v WHERE v.model = name)) "
                                        "ORDER BY name";
    TRY(list_models(s, name ? history : overview, name, a, out, count, err));
    return name && *count == 0 ? no_such_model(name, err) : ERR_OK;
}

static err_code promote(transaction *tx, const char *name, int64_t version, const announcer *events,
                        err_info *err)
{
    TRY(check_version(tx, name, version, err));
    TRY(jobs_overrule(tx, name, err));
    TRY(catalog_changed(tx, err));
    store_change change = {.version = version};
    TRY(make_live(tx, name, version, &change.replaced, err));
    return outbox_announce(tx, events, change, err);
}

err_code store_model_promote(store *s, const char *name, int64_t version, const announcer *events,
                             err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    return db_end(tx, promote(tx, name, version, events, err), err);
}

/* Drops the versions from `first` to `last`, and with the last of its versions the model. */
static err_code drop_versions(transaction *tx, const char *name, int64_t first, int64_t last, bool *any,
                              err_info *err)
{
    const db_value *args = ARGS(db_text(name), db_integer(first), db_integer(last));
    int64_t dropped;
    TRY(db_number(
        tx,
        "UPDATE bundles SET state = 'dropped' WHERE id IN "
        "(SELECT bundle FROM model_versions WHERE model = $1 AND version BETWEEN $2 AND $3) RETURNING 1",
        args, &dropped, err));
    *any = dropped != 0;
    TRY(catalog_changed(tx, err));
    TRY(db_run(tx, "DELETE FROM model_versions WHERE model = $1 AND version BETWEEN $2 AND $3", args, err));
    return db_run(
        tx,
        "DELETE FROM models WHERE name = $1 AND NOT EXISTS (SELECT 1 FROM model_versions WHERE model = $1)",
        args, err);
}

static err_code delete_version(transaction *tx, const char *name, int64_t version, err_info *err)
{
    int64_t live;
    TRY(live_version(tx, name, &live, err));
    if (version == live)
        return err_set(err, ERR_CONFLICT,
                       "Version %" PRId64
                       " of '%s' is live. Promote another first, or delete the whole model.",
                       version, name);
    bool existed;
    TRY(drop_versions(tx, name, version, version, &existed, err));
    return existed ? ERR_OK : no_such_version(tx, name, version, err);
}

/* A model whose first job has not ended can be deleted too. */
static err_code delete_model(transaction *tx, const char *name, size_t *canceled, err_info *err)
{
    bool had_versions;
    TRY(jobs_cancel_for_model(tx, name, canceled, err));
    TRY(drop_versions(tx, name, 1, INT64_MAX, &had_versions, err));
    return *canceled > 0 || had_versions ? ERR_OK : no_such_model(name, err);
}

err_code store_model_delete(store *s, const char *name, int64_t version, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    size_t canceled = 0;
    TRY(db_end(tx, version ? delete_version(tx, name, version, err) : delete_model(tx, name, &canceled, err),
               err));
    s->ended_jobs[JOB_CANCELED] += canceled;
    return ERR_OK;
}
