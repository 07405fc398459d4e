/* The catalog of datasets. A version is known by its bundle, so a name that is deleted and used again
 * cannot be mistaken for the old one. */
#include <inttypes.h>

#include "base/instant.h"
#include "store/internal.h"
#include "table/codec.h"

#define SELECT_DATASET                                                                        \
    "SELECT bundle, name, version, created_at, row_count, schema_chunk, description, origin " \
    "FROM dataset_versions "

#define IS_UNUSED \
    "retired = 1 AND bundle NOT IN (SELECT dataset_bundle FROM jobs WHERE " JOB_IS_UNFINISHED ")"

static err_code no_such_dataset(const char *name, err_info *err)
{
    return err_set(err, ERR_NOT_FOUND, "There is no dataset '%.*s'. GET /v1/datasets lists them.",
                   QUOTED(span_of(name)));
}

static err_code version_gone(const dataset_record *dataset, err_info *err)
{
    return err_set(err, ERR_CONFLICT,
                   "Version %" PRId64 " of the dataset '%s' has just been replaced or deleted. Try again.",
                   dataset->version, dataset->name);
}

err_code datasets_drop_unused(transaction *tx, err_info *err)
{
    TRY(db_run(tx,
               "UPDATE bundles SET state = 'dropped' "
               "WHERE id IN (SELECT bundle FROM dataset_versions WHERE " IS_UNUSED ")",
               nullptr, err));
    return db_run(tx, "DELETE FROM dataset_versions WHERE " IS_UNUSED, nullptr, err);
}

err_code dataset_check_kept(transaction *tx, const dataset_record *dataset, err_info *err)
{
    int64_t kept;
    TRY(db_number(tx, "SELECT 1 FROM dataset_versions WHERE bundle = $1", ARGS(db_integer(dataset->id)),
                  &kept, err));
    return kept ? ERR_OK : version_gone(dataset, err);
}

/* Gives the version that the name had, or 0. */
static err_code retire(transaction *tx, const char *name, int64_t *version, err_info *err)
{
    TRY(db_number(tx,
                  "UPDATE dataset_versions SET retired = 1 WHERE name = $1 AND retired = 0 RETURNING version",
                  ARGS(db_text(name)), version, err));
    return datasets_drop_unused(tx, err);
}

static err_code forget_receipts(transaction *tx, const char *name, err_info *err)
{
    return db_run(tx, "DELETE FROM append_receipts WHERE dataset = $1", ARGS(db_text(name)), err);
}

/* A version on its way in. */
typedef struct {
    dataset_record record;
    span schema;
    const char *description;
    const dataset_record *base; /* Null unless it is an append. */
    bool replaces_rows;
    append_receipt receipt;
} new_version;

static err_code record_append(transaction *tx, const new_version *v, err_info *err)
{
    int64_t is_newest;
    TRY(db_number(tx, "SELECT 1 FROM dataset_versions WHERE bundle = $1 AND retired = 0",
                  ARGS(db_integer(v->base->id)), &is_newest, err));
    if (!is_newest)
        return version_gone(v->base, err);
    if (!v->receipt.key)
        return ERR_OK;
    return db_run(tx,
                  "INSERT INTO append_receipts (dataset, idempotency_key, fingerprint, created_at) "
                  "VALUES ($1, $2, $3, $4)",
                  ARGS(db_text(v->record.name), db_text(v->receipt.key), db_text(v->receipt.fingerprint),
                       db_integer(v->record.created_at)),
                  err);
}

/* Sets the record's version and origin. */
static err_code insert_version(transaction *tx, new_version *v, err_info *err)
{
    dataset_record *dataset = &v->record;
    int64_t previous;
    TRY(v->base ? record_append(tx, v, err) : forget_receipts(tx, dataset->name, err));
    TRY(retire(tx, dataset->name, &previous, err));
    TRY(bundle_publish(tx, dataset->id, err));
    dataset->version = previous + 1;
    dataset->origin = v->base && !v->replaces_rows ? v->base->origin : dataset->id;
    span profile = dataset->summary.profile.data ? dataset->summary.profile : span_of("");
    return db_run(tx,
                  "INSERT INTO dataset_versions (bundle, name, version, retired, created_at, row_count, "
                  "column_count, schema_chunk, description, profile, origin) "
                  "VALUES ($1, $2, $3, 0, $4, $5, $6, $7, $8, $9, $10)",
                  ARGS(db_integer(dataset->id), db_text(dataset->name), db_integer(dataset->version),
                       db_integer(dataset->created_at), db_integer((int64_t)dataset->summary.rows),
                       db_integer((int64_t)dataset->summary.schema->column_count), db_bytes(v->schema),
                       db_text(v->description), db_bytes(profile), db_integer(dataset->origin)),
                  err);
}

static err_code encode_schema(const table *schema, arena *a, span *out, err_info *err)
{
    buffer bytes = {};
    err_code code = table_encode(schema, 0, 0, &bytes, err);
    if (code == ERR_OK)
        *out = (span){arena_copy(a, bytes.data, bytes.size, 1), bytes.size};
    buffer_destroy(&bytes);
    TRY(code);
    return arena_status(a, err);
}

static err_code describe_version(const char *name, const table_summary *summary, arena *a, new_version *v,
                                 err_info *err)
{
    v->record = (dataset_record){
        .name = arena_string(a, span_of(name)), .created_at = instant_now(), .summary = *summary};
    v->description = json_text(a, summary->description);
    if (!v->record.name || !v->description)
        return err_nomem(err);
    return encode_schema(summary->schema, a, &v->schema, err);
}

err_code dataset_add_version(transaction *tx, const dataset_record *base, int64_t bundle,
                             const table_summary *summary, arena *a, dataset_record *out, err_info *err)
{
    new_version v = {.base = base};
    TRY(describe_version(base->name, summary, a, &v, err));
    v.record.id = bundle;
    TRY(insert_version(tx, &v, err));
    *out = v.record;
    return ERR_OK;
}

static err_code publish(store *s, const char *name, store_stage *stage, const table_summary *summary,
                        new_version v, arena *a, dataset_record *out, err_info *err)
{
    TRY(describe_version(name, summary, a, &v, err));
    TRY(store_stage_finish(stage, &v.record.id, err));

    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    TRY(db_end(tx, insert_version(tx, &v, err), err));
    *out = v.record;
    return ERR_OK;
}

err_code store_dataset_put(store *s, const char *name, store_stage *stage, const table_summary *summary,
                           arena *a, dataset_record *out, bool *created, err_info *err)
{
    TRY(publish(s, name, stage, summary, (new_version){}, a, out, err));
    *created = out->version == 1;
    return ERR_OK;
}

err_code store_dataset_append(store *s, const dataset_record *base, store_stage *stage, bool replaces_rows,
                              const table_summary *summary, append_receipt receipt, arena *a,
                              dataset_record *out, err_info *err)
{
    new_version v = {.base = base, .replaces_rows = replaces_rows, .receipt = receipt};
    return publish(s, base->name, stage, summary, v, a, out, err);
}

err_code store_dataset_has_receipt(store *s, const char *name, append_receipt receipt, bool *out,
                                   err_info *err)
{
    enum { UNSEEN, SAME_REQUEST, OTHER_REQUEST };
    const char *sql = "SELECT CASE WHEN fingerprint = $3 THEN 1 ELSE 2 END FROM append_receipts "
                      "WHERE dataset = $1 AND idempotency_key = $2";
    const db_value *args = ARGS(db_text(name), db_text(receipt.key), db_text(receipt.fingerprint));
    int64_t found = UNSEEN;
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    TRY(db_end(tx, db_number(tx, sql, args, &found, err), err));
    *out = found == SAME_REQUEST;
    return found == OTHER_REQUEST ? store_key_reused(receipt.key, err) : ERR_OK;
}

static void read_profile(db_row *row, arena *a, void *item)
{
    span bytes = db_row_bytes(row, 0);
    *(span *)item = (span){arena_string(a, bytes), bytes.size};
}

err_code store_dataset_profile(store *s, const dataset_record *dataset, arena *a, span *out, err_info *err)
{
    const char *sql = "SELECT profile FROM dataset_versions WHERE bundle = $1";
    db_list found = {.arena = a, .item_size = sizeof(span), .read = read_profile};
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    TRY(db_end(tx, db_collect(tx, sql, ARGS(db_integer(dataset->id)), &found, err), err));
    if (found.count == 0)
        return version_gone(dataset, err);
    *out = *(span *)found.items;
    return ERR_OK;
}

typedef struct {
    arena *arena;
    dataset_record *dataset;
} dataset_search;

static err_code read_dataset(void *context, db_row *row, err_info *err)
{
    const dataset_search *search = context;
    arena *a = search->arena;
    table *schema;
    json_t *description;
    TRY(table_decode(db_row_bytes(row, 5), a, &schema, err));
    TRY(json_parse(db_row_bytes(row, 6), a, &description, err));
    *search->dataset = (dataset_record){
        .id = db_row_integer(row, 0),
        .name = db_row_string(row, 1, a),
        .version = db_row_integer(row, 2),
        .origin = db_row_integer(row, 7),
        .created_at = db_row_integer(row, 3),
        .summary = {.rows = (size_t)db_row_integer(row, 4), .schema = schema, .description = description},
    };
    return arena_status(a, err);
}

/* The record's id is 0 if there is none. */
static err_code select_dataset(store *s, const char *sql, db_value key, arena *a, dataset_record *out,
                               err_info *err)
{
    *out = (dataset_record){};
    dataset_search search = {a, out};
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    return db_end(tx, db_each(tx, sql, &key, read_dataset, &search, err), err);
}

err_code store_dataset_find(store *s, const char *name, arena *a, dataset_record *out, err_info *err)
{
    TRY(select_dataset(s, SELECT_DATASET "WHERE name = $1 AND retired = 0", db_text(name), a, out, err));
    return out->id ? ERR_OK : no_such_dataset(name, err);
}

err_code store_dataset_get(store *s, int64_t id, arena *a, dataset_record *out, err_info *err)
{
    TRY(select_dataset(s, SELECT_DATASET "WHERE bundle = $1", db_integer(id), a, out, err));
    if (!out->id)
        return err_set(err, ERR_NOT_FOUND, "That version of the dataset has been replaced or deleted.");
    return ERR_OK;
}

err_code dataset_remove(transaction *tx, const char *name, int64_t *version, err_info *err)
{
    TRY(forget_receipts(tx, name, err));
    return retire(tx, name, version, err);
}

err_code store_dataset_delete(store *s, const char *name, err_info *err)
{
    int64_t version = 0;
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    TRY(db_end(tx, dataset_remove(tx, name, &version, err), err));
    return version ? ERR_OK : no_such_dataset(name, err);
}

static err_code push_listing(void *context, db_row *row, err_info *err)
{
    table *list = context;
    column_push_text(list->arena, list->columns[0], db_row_bytes(row, 0));
    for (size_t i = 1; i < list->column_count; i++)
        column_push_integer(list->arena, list->columns[i], db_row_integer(row, (int)i));
    return arena_status(list->arena, err);
}

err_code store_dataset_list(store *s, arena *a, table **out, err_info *err)
{
    const char *sql = "SELECT name, version, row_count, column_count, created_at FROM dataset_versions "
                      "WHERE retired = 0 ORDER BY name";
    table *list = table_new(a, 0);
    const column *names = table_add(list, "name", COLUMN_TEXT);
    table_add(list, "version", COLUMN_INTEGER);
    table_add(list, "rows", COLUMN_INTEGER);
    table_add(list, "columns", COLUMN_INTEGER);
    table_add(list, "created_at", COLUMN_DATETIME);
    TRY(arena_status(a, err));

    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    TRY(db_end(tx, db_each(tx, sql, nullptr, push_listing, list, err), err));
    list->rows = names->rows;
    *out = list;
    return ERR_OK;
}
