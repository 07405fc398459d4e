/* The new rows are read and staged as an upload's are. Then a second stage lists the old chunks and the new,
 * and is published as the next version. */
#include "server/app/appends.h"

#include <inttypes.h>

#include "server/app/datasets.h"
#include "server/app/splice.h"
#include "table/profile/profile.h"
#include "table/read/warnings.h"

enum { MOST_TRIES = 8, MOST_COLUMN_WARNINGS = 20 };

typedef struct {
    store *store;
    const append_request *request;
    arena *arena;
    dataset_record base;
    table_summary added; /* Of the new rows alone, with the widened schema. */
    store_stage *joined;
    size_t dropped;
} append;

static size_t added_values(const append *ap, size_t column_number)
{
    const json_t *entry = json_array_get(json_object_get(ap->added.description, "columns"), column_number);
    return ap->added.rows - (size_t)json_integer_value(json_object_get(entry, "missing"));
}

/* Rows that fill none of the dataset's columns are surely from another file, or lack their header. */
static err_code check_overlap(const append *ap, err_info *err)
{
    const table *schema = ap->base.summary.schema;
    for (size_t i = 0; i < schema->column_count; i++)
        if (added_values(ap, i) > 0)
            return ERR_OK;
    return err_set(
        err, ERR_INVALID,
        "The new rows have none of the dataset's columns, such as '%.80s'. Send them with the same "
        "header, or replace the dataset with PUT.",
        schema->columns[0]->name);
}

static err_code find_key_column(const append *ap, const column **out, err_info *err)
{
    const table *schema = ap->added.schema;
    TRY(table_resolve(schema, ap->request->replace_by, "replace_by", ap->arena, out, err));
    for (size_t i = 0; i < schema->column_count; i++)
        if (schema->columns[i] == *out && added_values(ap, i) == 0)
            return err_field(err, "replace_by", "The new rows have no value in '%.80s' to replace by.",
                             (*out)->name);
    return ERR_OK;
}

static err_code stage_rows(append *ap, err_info *err)
{
    read_request rows = ap->request->rows;
    rows.base = ap->base.summary.schema;
    store_stage *added;
    stored_rows *old_rows, *new_rows;
    int64_t bundle;
    TRY(store_rows_open(ap->store, ap->base.id, ap->arena, &old_rows, err));
    TRY(store_stage_new(ap->store, ap->arena, &added, err));
    TRY(table_ingest(&rows, store_stage_sink(added), ap->arena, &ap->added, err));
    TRY(check_overlap(ap, err));
    TRY(store_stage_finish(added, &bundle, err));
    TRY(store_rows_open(ap->store, bundle, ap->arena, &new_rows, err));

    splice parts = {
        .old_rows = old_rows, .new_rows = new_rows, .schema = ap->added.schema, .team = rows.team};
    if (ap->request->replace_by)
        TRY(find_key_column(ap, &parts.replace_by, err));
    TRY(store_stage_new(ap->store, ap->arena, &ap->joined, err));
    return splice_into(&parts, ap->joined, ap->arena, &ap->dropped, err);
}

static bool widened_to_text(const append *ap)
{
    const table *before = ap->base.summary.schema;
    for (size_t i = 0; i < before->column_count; i++)
        if (before->columns[i]->type != COLUMN_TEXT && ap->added.schema->columns[i]->type == COLUMN_TEXT)
            return true;
    return false;
}

static err_code merge_profiles(const append *ap, profile **out, err_info *err)
{
    span saved;
    profile *more;
    TRY(store_dataset_profile(ap->store, &ap->base, ap->arena, &saved, err));
    TRY(profile_load(saved, ap->arena, out, err));
    TRY(profile_load(ap->added.profile, ap->arena, &more, err));
    return profile_merge(*out, more, err);
}

static void warn_of_changes(const append *ap, warning_list *warnings)
{
    const table *before = ap->base.summary.schema, *after = ap->added.schema;
    if (ap->dropped > 0)
        warnings_add(warnings, "The new rows replaced %zu earlier %s.", ap->dropped,
                     ap->dropped == 1 ? "row" : "rows");
    for (size_t i = 0; i < after->column_count && json_array_size(warnings->sentences) < MOST_COLUMN_WARNINGS;
         i++) {
        const column *c = after->columns[i];
        if (i >= before->column_count)
            warnings_add(warnings, "The column '%.80s' is new, and is missing in the earlier rows.", c->name);
        else if (added_values(ap, i) == 0)
            warnings_add(warnings, "The new rows have no value in '%.80s'.", c->name);
        else if (c->type != before->columns[i]->type)
            warnings_add(warnings, "The column '%.80s' was of type %s, and is now %s to fit the new rows.",
                         c->name, column_type_name(before->columns[i]->type), column_type_name(c->type));
    }
}

static err_code summarize(append *ap, table_summary *out, err_info *err)
{
    *out = ap->added;
    out->rows += ap->base.summary.rows - ap->dropped;
    const read_limits *limits = &ap->request->rows.limits;
    if (out->rows > limits->rows)
        return err_set(err, ERR_TOO_LARGE, "The dataset would have more than %zu rows. Raise %s.",
                       limits->rows, limits->rows_setting);

    /* A profile can take in rows, but can neither give them up nor spell out its numbers. */
    profile *whole;
    if (ap->dropped == 0 && !widened_to_text(ap))
        TRY(merge_profiles(ap, &whole, err));
    else
        TRY(datasets_profile_stage(ap->store, ap->joined, out->schema, ap->request->rows.team, ap->arena,
                                   &whole, err));

    json_t *columns;
    warning_list warnings = {.arena = ap->arena};
    warn_of_changes(ap, &warnings);
    TRY(profile_save(whole, ap->arena, &out->profile, err));
    TRY(profile_describe(whole, out->schema, out->rows, ap->arena, &columns, err));
    if (json_object_set(out->description, "columns", columns) != 0 ||
        json_object_set_new(out->description, "rows", json_integer((json_int_t)out->rows)) != 0)
        return err_nomem(err);
    return warnings_report(&warnings, out->description, err);
}

static err_code append_to_newest(store *db, const append_request *request, append_receipt receipt, arena *a,
                                 dataset_record *out, err_info *err)
{
    append ap = {.store = db, .request = request, .arena = a};
    bool is_repeat = false;
    TRY(store_dataset_find(db, request->dataset, a, &ap.base, err));
    if (receipt.key)
        TRY(store_dataset_has_receipt(db, request->dataset, receipt, &is_repeat, err));
    if (is_repeat) {
        *out = ap.base;
        return ERR_OK;
    }

    table_summary summary;
    TRY(stage_rows(&ap, err));
    TRY(summarize(&ap, &summary, err));
    TRY(store_dataset_append(db, &ap.base, ap.joined, ap.dropped > 0, &summary, receipt, a, out, err));
    datasets_log_stored(out);
    return ERR_OK;
}

static err_code make_receipt(const append_request *request, arena *a, append_receipt *out, err_info *err)
{
    *out = (append_receipt){.key = request->idempotency_key};
    if (!out->key)
        return ERR_OK;
    uint64_t digest;
    TRY(table_digest(&request->rows, &digest, err));
    out->fingerprint =
        arena_printf(a, "%016" PRIx64 " %s", digest, request->replace_by ? request->replace_by : "");
    return arena_status(a, err);
}

err_code appends_apply(app *service, append_request request, arena *a, dataset_record *out, err_info *err)
{
    append_receipt receipt;
    datasets_complete_request(service, a, &request.rows);
    TRY(make_receipt(&request, a, &receipt, err));

    /* The store refuses an append whose base is out of date. Taking turns makes that rare. */
    pthread_mutex_t *turn = app_dataset_turn(service, request.dataset);
    pthread_mutex_lock(turn);
    err_code code = ERR_CONFLICT;
    for (int tries = 0; tries < MOST_TRIES && code == ERR_CONFLICT; tries++)
        code = append_to_newest(service->store, &request, receipt, a, out, err);
    pthread_mutex_unlock(turn);
    return code;
}
