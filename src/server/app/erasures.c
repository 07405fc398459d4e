#include "server/app/erasures.h"

#include "base/log.h"
#include "base/text.h"
#include "ml/params.h"
#include "server/app/datasets.h"
#include "server/app/models.h"
#include "server/app/own_values.h"
#include "server/app/redaction.h"
#include "server/app/runner.h"
#include "server/app/splice.h"
#include "store/erasure.h"

enum { MOST_TRIES = 4 };

/* One try. */
typedef struct {
    app *service;
    arena *arena;
    team *team;
    ml_erasure people;
    own_values own;
    redactor redactor;
    erasure plan;
    dataset_record base;
    table_summary summary;
    model_record *records;
    dictionary **row_ids; /* For each record, the people as its events name them. */
    size_t rewritten;
    json_t *warnings;
} attempt;

static void add_all(dictionary *to, const dictionary *from)
{
    for (size_t i = 0; to && i < dictionary_count(from); i++)
        dictionary_add(to, dictionary_key(from, i));
}

/* Ids match exactly, so the caller must hear of those that other rows spell in another way or place. */
static void warn_of_namesakes(attempt *at)
{
    const column *key = table_find(at->people.rows, at->people.column);
    for (size_t row = 0; key->type == COLUMN_TEXT && row < key->rows; row++) {
        span id = column_text(key, row);
        if (dictionary_find(at->own.all, id) == NOT_FOUND) {
            json_array_append_new(
                at->warnings,
                json_sprintf(
                    "Other rows of the dataset still hold '%.*s', and perhaps more of these ids: in "
                    "another case, or in another column. Erase those too if they are the same people.",
                    QUOTED(id)));
            return;
        }
    }
}

/* pandas writes the id 17850 as 17850.0. More zeros could be thousands. */
static err_code respell_numbers(attempt *at, err_info *err)
{
    dictionary *ids = dictionary_new(at->arena, 0);
    add_all(ids, at->people.ids);
    for (size_t i = 0; ids && i < dictionary_count(at->people.ids); i++) {
        span id = dictionary_key(at->people.ids, i);
        if (id.size > 2 && memcmp(id.data + id.size - 2, ".0", 2) == 0)
            dictionary_add(ids, (span){id.data, id.size - 2});
    }
    at->people.ids = ids;
    return arena_status(at->arena, err);
}

static err_code find_own_values(attempt *at, err_info *err)
{
    int64_t bundle;
    stored_rows *others;
    TRY(store_stage_finish(at->plan.rows, &bundle, err));
    TRY(store_rows_open(at->service->store, bundle, at->arena, &others, err));
    TRY(own_values_find(&at->base, at->people.column, at->people.rows, others, at->team, &at->own, err));
    warn_of_namesakes(at);
    redactor_add_quotable(&at->redactor, at->own.all);
    add_all(at->redactor.personal, at->own.personal);
    return arena_status(at->arena, err);
}

static err_code summarize(attempt *at, err_info *err)
{
    table_summary *summary = &at->summary;
    profile *whole;
    json_t *columns;
    *summary = at->base.summary;
    summary->rows -= at->people.rows->rows;
    redact_schema(&at->redactor, summary->schema);
    TRY(datasets_profile_stage(at->service->store, at->plan.rows, summary->schema, at->team, at->arena,
                               &whole, err));
    TRY(profile_save(whole, at->arena, &summary->profile, err));
    TRY(profile_describe(whole, summary->schema, summary->rows, at->arena, &columns, err));
    redact_description(&at->redactor, summary->description);
    if (json_object_set(summary->description, "columns", columns) != 0 ||
        json_object_set_new(summary->description, "rows", json_integer((json_int_t)summary->rows)) != 0)
        return err_nomem(err);
    at->plan.summary = summary;
    return ERR_OK;
}

static err_code stage_rows(attempt *at, err_info *err)
{
    store *db = at->service->store;
    const table *schema = at->base.summary.schema;
    const column *named;
    stored_rows *rows;
    store_stage *stage;
    TRY(table_resolve(schema, at->people.column, "column", at->arena, &named, err));
    if (named->type == COLUMN_INTEGER || named->type == COLUMN_NUMBER)
        TRY(respell_numbers(at, err));
    TRY(store_rows_open(db, at->base.id, at->arena, &rows, err));
    TRY(store_stage_new(db, at->arena, &stage, err));
    excision cut = {rows,
                    schema,
                    named,
                    at->people.ids,
                    table_take(at->arena, schema, nullptr, 0),
                    column_new(at->arena, "row", COLUMN_INTEGER, 0)};
    TRY(arena_status(at->arena, err));
    TRY(splice_out(&cut, stage, err));
    at->people.column = named->name;
    at->people.rows = cut.removed;
    at->people.row_numbers = cut.row_numbers;
    at->plan.base = &at->base;
    if (cut.removed->rows == 0)
        return ERR_OK;
    at->plan.rows = stage;
    TRY(find_own_values(at, err));
    return summarize(at, err);
}

static void note_version(attempt *at, size_t index, const ml_erased *found)
{
    const model_record *record = &at->records[index];
    at->row_ids[index] = dictionary_new(at->arena, 0);
    add_all(at->row_ids[index], found->is_numbered ? at->people.ids : found->ids);
    if (found->is_untraceable)
        json_array_append_new(
            at->warnings,
            json_sprintf(
                "%s@%lld was trained on rows that have since been replaced, and did not keep '%.80s', so "
                "it may still hold some of these people's. Train again, and delete that version.",
                record->name, (long long)record->version, at->people.column));
}

static err_code stage_version(attempt *at, size_t index, arena *scratch, erased_version *out, err_info *err)
{
    const model_record *record = &at->records[index];
    ml_erasure people = at->people;
    ml_artifact artifact = {};
    ml_erased found;
    json_t *spec;
    TRY(json_parse(span_of(record->spec), scratch, &spec, err));
    TRY(models_read(at->service, record, at->team, scratch, &artifact, err));
    bool has_all_its_rows = at->plan.base && record->dataset_origin == at->base.origin;
    people.spec = spec;
    people.own_values = has_all_its_rows ? at->own.all : at->own.personal;
    people.row_numbers = has_all_its_rows ? people.row_numbers : nullptr;
    TRY(ml_erase(&artifact, &people, scratch, &found, err));
    note_version(at, index, &found);

    redact_description(&at->redactor, artifact.report);
    *out = (erased_version){.bundle = record->bundle, .report = json_text(at->arena, artifact.report)};
    at->rewritten += found.is_changed;
    int64_t bundle;
    if (found.is_changed)
        TRY(models_stage(at->service, &artifact, at->team, at->arena, &out->stage, &bundle, err));
    return arena_status(at->arena, err);
}

static err_code stage_versions(attempt *at, err_info *err)
{
    size_t count;
    TRY(store_model_list_trained_on(at->service->store, at->plan.dataset, at->arena, &at->records, &count,
                                    err));
    erased_version *versions = arena_array(at->arena, count, sizeof *versions);
    at->row_ids = arena_array(at->arena, count, sizeof(dictionary *));
    TRY(arena_status(at->arena, err));
    for (size_t i = 0; i < count; i++) {
        arena *scratch = arena_child(at->arena);
        err_code code = scratch ? stage_version(at, i, scratch, &versions[i], err) : err_nomem(err);
        arena_free(scratch);
        if (code == ERR_CORRUPT)
            return err_field(
                err, "ids",
                "%s@%lld is damaged, or would have too few rows left. Delete it, and erase again.",
                at->records[i].name, (long long)at->records[i].version);
        TRY(code);
    }
    at->plan.versions = versions;
    at->plan.version_count = count;
    return ERR_OK;
}

static err_code edit_problem(void *context, [[maybe_unused]] const char *model, span text, arena *a,
                             span *out, err_info *err)
{
    return redact_problem(&((const attempt *)context)->redactor, text, a, out, err);
}

/* An event may come from any of the model's versions, also from one that has been deleted. */
static err_code edit_delivery(void *context, const char *model, span text, arena *a, span *out, err_info *err)
{
    const attempt *at = context;
    dictionary *row_ids = dictionary_new(a, 0);
    TRY(arena_status(a, err));
    bool has_versions = false;
    for (size_t i = 0; i < at->plan.version_count; i++) {
        bool is_own = strcmp(at->records[i].name, model) == 0;
        has_versions |= is_own;
        if (is_own)
            add_all(row_ids, at->row_ids[i]);
    }
    TRY(arena_status(a, err));
    return redact_event(&at->redactor, text, has_versions ? row_ids : at->people.ids, a, out, err);
}

static err_code commit(attempt *at, erasure_outcome *out, err_info *err)
{
    model_cache *cache = at->service->models;
    for (size_t i = 0; i < at->plan.version_count; i++)
        model_cache_begin_change(cache, at->records[i].name);
    err_code code = store_erase(at->service->store, &at->plan, at->arena, out, err);
    for (size_t i = 0; i < at->plan.version_count; i++) {
        if (at->plan.versions[i].stage)
            model_cache_drop(cache, (model_ref){at->records[i].name, at->records[i].version});
        model_cache_end_change(cache);
    }
    return code;
}

static err_code begin(attempt *at, err_info *err)
{
    at->team = team_in(at->arena, at->service->config->threads);
    at->warnings = json_in(at->arena, json_array());
    at->people.rows = table_new(at->arena, 0);
    at->own = (own_values){dictionary_new(at->arena, 0), dictionary_new(at->arena, 0)};
    at->redactor = (redactor){dictionary_new(at->arena, 0), dictionary_new(at->arena, 0)};
    TRY(arena_status(at->arena, err));
    add_all(at->redactor.personal, at->people.ids);
    redactor_add_quotable(&at->redactor, at->people.ids);
    return arena_status(at->arena, err);
}

static err_code try_erasure(attempt *at, json_t **out, err_info *err)
{
    TRY(begin(at, err));
    err_code code = store_dataset_find(at->service->store, at->plan.dataset, at->arena, &at->base, err);
    if (code != ERR_NOT_FOUND)
        TRY(code == ERR_OK ? stage_rows(at, err) : code);
    TRY(stage_versions(at, err));
    if (!at->plan.base && at->plan.version_count == 0)
        return err_field(err, "dataset", "There is no dataset '%s', and no model that was trained on one.",
                         at->plan.dataset);

    erasure_outcome done;
    TRY(commit(at, &done, err));
    runner_wake(at->service->runner);
    if (done.canceled_jobs > 0)
        runner_announce(at->service->runner, nullptr);
    log_field fields[] = {{"dataset", at->plan.dataset, 0},
                          {"rows", nullptr, (double)at->people.rows->rows},
                          {"model_versions", nullptr, (double)at->rewritten}};
    log_event(LOG_LEVEL_INFO, "erased", fields, COUNT_OF(fields));
    *out = json_pack("{s:s, s:o, s:I, s:I, s:I, s:O}", "dataset", at->plan.dataset, "version",
                     done.version ? json_integer(done.version) : json_null(), "rows",
                     (json_int_t)at->people.rows->rows, "model_versions", (json_int_t)at->rewritten,
                     "deliveries", (json_int_t)done.deliveries, "warnings", at->warnings);
    return ERR_OK;
}

static err_code read_fields(const json_t *fields, arena *a, attempt *out, err_info *err)
{
    static const char *const known[] = {"dataset", "column", "ids"};
    TRY(json_check_keys(fields, "field", known, COUNT_OF(known), err));
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (i < 2 ? !json_is_string(json_object_get(fields, known[i]))
                  : json_array_size(json_object_get(fields, known[i])) == 0)
            return err_field(err, known[i],
                             "An erasure needs '%s', as in {\"dataset\": \"orders\", \"column\": "
                             "\"customer_id\", \"ids\": [\"1042\"]}.",
                             known[i]);
    out->plan.dataset = json_string_value(json_object_get(fields, "dataset"));
    out->people.column = json_string_value(json_object_get(fields, "column"));
    TRY(app_check_name(out->plan.dataset, "dataset", err));

    const json_t *listed;
    TRY(params_read_names(json_object_get(fields, "ids"), "ids", a, &listed, err));
    dictionary *ids = dictionary_new(a, json_array_size(listed));
    for (size_t i = 0; ids && i < json_array_size(listed); i++) {
        span id = text_trim(span_of(json_string_value(json_array_get(listed, i))));
        if (id.size == 0)
            return err_field(err, "ids", "An empty id would erase every row that has none.");
        dictionary_add(ids, id);
    }
    out->people.ids = ids;
    return arena_status(a, err);
}

err_code erasures_apply(app *service, const json_t *fields, arena *a, json_t **out, err_info *err)
{
    attempt asked = {.service = service,
                     .plan = {.edit_delivery = edit_delivery, .edit_problem = edit_problem}};
    TRY(read_fields(fields, a, &asked, err));
    pthread_mutex_t *turn = app_dataset_turn(service, asked.plan.dataset);
    pthread_mutex_lock(turn);
    err_code code = ERR_CONFLICT;
    for (int tries = 0; tries < MOST_TRIES && code == ERR_CONFLICT; tries++) {
        attempt at = asked;
        at.plan.context = &at;
        at.arena = arena_new();
        code = at.arena ? try_erasure(&at, out, err) : err_nomem(err);
        arena_free(at.arena);
    }
    pthread_mutex_unlock(turn);
    TRY(code);
    return json_in(a, *out) ? ERR_OK : err_nomem(err);
}
