#include "store/erasure.h"

#include "base/instant.h"
#include "store/internal.h"

static err_code changed_meanwhile(err_info *err)
{
    return err_set(err, ERR_CONFLICT,
                   "The dataset or its models kept changing during the erasure. Try again.");
}

static err_code replace_version(transaction *tx, const erased_version *v, err_info *err)
{
    int64_t bundle = v->stage ? stage_bundle(v->stage) : v->bundle, is_kept;
    const db_value *args = ARGS(db_integer(v->bundle), db_integer(bundle), db_text(v->report));
    TRY(db_number(tx, "UPDATE model_versions SET bundle = $2, report = $3 WHERE bundle = $1 RETURNING 1",
                  args, &is_kept, err));
    if (!is_kept)
        return changed_meanwhile(err);
    if (!v->stage)
        return ERR_OK;
    TRY(db_run(tx, "UPDATE bundles SET state = 'dropped' WHERE id = $1", args, err));
    return bundle_publish(tx, bundle, err);
}

static err_code restart_jobs(transaction *tx, const dataset_record *now, err_info *err)
{
    return db_run(tx,
                  "UPDATE jobs SET excused = excused + CASE status WHEN 'running' THEN 1 ELSE 0 END, "
                  "status = 'queued', started_at = NULL, dataset_bundle = $2, dataset_version = $3 "
                  "WHERE dataset = $1 AND dataset_bundle <> $2 AND " JOB_IS_UNFINISHED,
                  ARGS(db_text(now->name), db_integer(now->id), db_integer(now->version)), err);
}

static err_code cancel_jobs(transaction *tx, const char *dataset, size_t *count, err_info *err)
{
    return db_count(tx,
                    "UPDATE jobs SET status = 'canceled', finished_at = $2 "
                    "WHERE dataset = $1 AND " JOB_IS_UNFINISHED " RETURNING 1",
                    ARGS(db_text(dataset), db_integer(instant_now())), count, err);
}

static err_code replace_rows(transaction *tx, const erasure *e, arena *a, dataset_record *now, err_info *err)
{
    int64_t newest;
    TRY(db_number(tx, "SELECT bundle FROM dataset_versions WHERE name = $1 AND retired = 0",
                  ARGS(db_text(e->dataset)), &newest, err));
    *now = e->base ? *e->base : (dataset_record){};
    if (newest != now->id)
        return changed_meanwhile(err);
    if (!e->rows)
        return ERR_OK;
    if (e->summary->rows > 0)
        return dataset_add_version(tx, e->base, stage_bundle(e->rows), e->summary, a, now, err);
    int64_t version;
    *now = (dataset_record){};
    return dataset_remove(tx, e->dataset, &version, err);
}

/* A delivery or a failed job. */
typedef struct {
    int64_t ordinal;
    const char *model;
} holder;

static void read_holder(db_row *row, arena *a, void *item)
{
    *(holder *)item = (holder){db_row_integer(row, 0), db_row_string(row, 1, a)};
}

static void read_text(db_row *row, arena *a, void *item)
{
    *(span *)item = (span){db_row_string(row, 0, a), db_row_bytes(row, 0).size};
}

static err_code edit_delivery(transaction *tx, const erasure *e, holder h, arena *a, size_t *edited,
                              err_info *err)
{
    db_list bodies = {.arena = a, .item_size = sizeof(span), .read = read_text};
    TRY(db_collect(tx, "SELECT body FROM delivery_bodies WHERE delivery = $1", ARGS(db_integer(h.ordinal)),
                   &bodies, err));
    span body = *(span *)bodies.items, kept;
    TRY(e->edit_delivery(e->context, h.model, body, a, &kept, err));
    if (kept.data == body.data)
        return ERR_OK;
    ++*edited;
    if (kept.size == 0)
        return outbox_drop(tx, h.ordinal, a, err);
    return db_run(tx, "UPDATE delivery_bodies SET body = $2 WHERE delivery = $1",
                  ARGS(db_integer(h.ordinal), db_bytes(kept)), err);
}

static err_code edit_problem(transaction *tx, const erasure *e, holder h, arena *a, size_t *edited,
                             err_info *err)
{
    db_list problems = {.arena = a, .item_size = sizeof(span), .read = read_text};
    TRY(db_collect(tx, "SELECT error FROM jobs WHERE ordinal = $1", ARGS(db_integer(h.ordinal)), &problems,
                   err));
    span problem = *(span *)problems.items, kept;
    TRY(e->edit_problem(e->context, h.model, problem, a, &kept, err));
    if (kept.data == problem.data)
        return ERR_OK;
    ++*edited;
    return db_run(tx, "UPDATE jobs SET error = $2 WHERE ordinal = $1",
                  ARGS(db_integer(h.ordinal), db_text(kept.data)), err);
}

typedef err_code holder_editor(transaction *tx, const erasure *e, holder h, arena *a, size_t *edited,
                               err_info *err);

static err_code edit_each(transaction *tx, const erasure *e, const char *sql, holder_editor *edit, arena *a,
                          size_t *edited, err_info *err)
{
    db_list holders = {.arena = a, .item_size = sizeof(holder), .read = read_holder};
    TRY(db_collect(tx, sql, ARGS(db_text(e->dataset)), &holders, err));
    for (size_t i = 0; i < holders.count; i++) {
        arena *scratch = arena_new();
        err_code code =
            scratch ? edit(tx, e, ((holder *)holders.items)[i], scratch, edited, err) : err_nomem(err);
        arena_free(scratch);
        TRY(code);
    }
    return ERR_OK;
}

static err_code erase(transaction *tx, const erasure *e, arena *a, erasure_outcome *out, err_info *err)
{
    int64_t versions;
    TRY(db_number(tx, "SELECT count(*) FROM model_versions WHERE dataset = $1", ARGS(db_text(e->dataset)),
                  &versions, err));
    if ((size_t)versions != e->version_count)
        return changed_meanwhile(err);
    for (size_t i = 0; i < e->version_count; i++)
        TRY(replace_version(tx, &e->versions[i], err));
    dataset_record now;
    TRY(replace_rows(tx, e, a, &now, err));
    *out = (erasure_outcome){.version = now.version};
    TRY(now.id ? restart_jobs(tx, &now, err) : cancel_jobs(tx, e->dataset, &out->canceled_jobs, err));
    TRY(datasets_drop_unused(tx, err));
    TRY(catalog_changed(tx, err));

    size_t problems = 0;
    TRY(edit_each(tx, e, "SELECT ordinal, model FROM jobs WHERE dataset = $1 AND error IS NOT NULL",
                  edit_problem, a, &problems, err));
    return edit_each(tx, e,
                     "SELECT ordinal, model FROM deliveries WHERE status = 'pending' AND model IN "
                     "(SELECT model FROM jobs WHERE dataset = $1 UNION SELECT model FROM model_versions "
                     "WHERE dataset = $1)",
                     edit_delivery, a, &out->deliveries, err);
}

err_code store_erase(store *s, const erasure *e, arena *a, erasure_outcome *out, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    TRY(db_end(tx, erase(tx, e, a, out, err), err));
    s->ended_jobs[JOB_CANCELED] += out->canceled_jobs;
    db_shrink_soon(s->db);
    return ERR_OK;
}
