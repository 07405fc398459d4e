/* Finds a model's rows of the people: by their ids, by their numbers, or by a kept value. */
#include "ml/erasure/internal.h"
#include "ml/projection.h"

/* In a model whose rows are only numbered: the numbers, rising, that erasures have taken out of
 * the dataset. */
static const char gaps_table[] = "_erased_numbers";

static bool holds_one_of(const column *c, size_t row, const dictionary *values)
{
    char scratch[NUMBER_TEXT_MAX];
    return c && c->type < COLUMN_JSON && dictionary_find(values, column_spell(c, row, scratch)) != NOT_FOUND;
}

static void add_ids(dictionary *ids, const column *source)
{
    for (size_t row = 0; source && row < source->rows; row++) {
        char scratch[NUMBER_TEXT_MAX];
        dictionary_add(ids, column_spell(source, row, scratch));
    }
}

static column *find_or_add_gaps(ml_erasing *e)
{
    const table *stored = artifact_find(&e->artifact, gaps_table);
    if (stored)
        return stored->columns[0];
    ml_draft draft = {.arena = e->arena, .artifact = e->artifact};
    column *added = table_add(draft_add_table(&draft, gaps_table, 0), "number", COLUMN_INTEGER);
    e->artifact = draft.artifact;
    return added;
}

/* Each erasure has moved the dataset's later rows up, while the model's have kept their numbers. */
static err_code add_numbers(ml_erasing *e, const column *present, dictionary *ids, err_info *err)
{
    column *gaps = find_or_add_gaps(e);
    column *merged = column_new(e->arena, "number", COLUMN_INTEGER, 0);
    TRY(arena_status(e->arena, err));
    size_t passed = 0;
    for (size_t i = 0; i < present->rows; i++) {
        int64_t number = present->integers[i] + (int64_t)passed;
        for (; passed < gaps->rows && gaps->integers[passed] <= number; number++)
            column_push_integer(e->arena, merged, gaps->integers[passed++]);
        column_push_integer(e->arena, merged, number);
        char text[NUMBER_TEXT_MAX];
        dictionary_add(ids, (span){text, number_format_integer(number, text)});
    }
    while (passed < gaps->rows)
        column_push_integer(e->arena, merged, gaps->integers[passed++]);
    table *edited = erasing_edit(e, gaps_table);
    TRY(arena_status(e->arena, err));
    edited->columns[0] = merged;
    edited->rows = merged->rows;
    e->is_changed = true;
    return ERR_OK;
}

/* The people as this model's rows name them. */
static err_code find_ids(ml_erasing *e, const ml_erasure *request, ml_erased *out, err_info *err)
{
    const char *name = json_string_value(json_object_get(e->artifact.report, "id_column"));
    if (name && strcmp(name, request->column) == 0) {
        for (size_t i = 0; i < dictionary_count(request->ids); i++)
            dictionary_add(out->ids, dictionary_key(request->ids, i));
        return ERR_OK;
    }
    out->is_numbered = !name;
    out->is_untraceable = !request->row_numbers;
    if (name)
        add_ids(out->ids, table_find(request->rows, name));
    else if (request->row_numbers && request->row_numbers->rows > 0)
        return add_numbers(e, request->row_numbers, out->ids, err);
    return ERR_OK;
}

/* The user's column as the rows carry it, or null. A result's field, such as `id`, must not pass for it. */
static const column *kept_column(const ml_erasing *e, const table *rows, const ml_erasure *request,
                                 const char *name)
{
    if (!erasure_names_column(json_object_get(request->spec, "keep"), name) &&
        !erasure_names_column(json_object_get(e->artifact.report, "features"), name))
        return nullptr;
    const char *renamed = arena_printf(e->arena, "%s_input", name);
    const column *found = renamed ? table_find(rows, renamed) : nullptr;
    return found || strcmp(name, "id") == 0 ? found : table_find(rows, name);
}

static void add_holders(const table *rows, const column *c, const dictionary *values, dictionary *ids)
{
    for (size_t row = 0; c && row < rows->rows; row++) {
        char scratch[NUMBER_TEXT_MAX];
        if (holds_one_of(c, row, values))
            dictionary_add(ids, column_spell(rows->columns[0], row, scratch));
    }
}

/* This reaches rows that the dataset no longer has. */
static void find_by_kept_values(const ml_erasing *e, const table *rows, const ml_erasure *request,
                                ml_erased *out)
{
    const column *key = kept_column(e, rows, request, request->column);
    add_holders(rows, key, request->ids, out->ids);
    out->is_untraceable &= !key;
    for (size_t i = 0; out->is_untraceable && i < request->rows->column_count; i++) {
        const column *c = request->rows->columns[i];
        if (c->type == COLUMN_TEXT)
            add_holders(rows, kept_column(e, rows, request, c->name), request->own_values, out->ids);
    }
}

static uint32_t *find_others(const table *t, const dictionary *ids, arena *a, size_t *count)
{
    const column *own = table_find(t, "id");
    uint32_t *others = arena_array(a, t->rows, sizeof *others);
    *count = 0;
    for (uint32_t row = 0; others && row < t->rows; row++)
        if (!holds_one_of(own, row, ids))
            others[(*count)++] = row;
    return others;
}

static err_code drop_from_projection(ml_erasing *e, const dictionary *ids, err_info *err)
{
    const table *sample = artifact_find(&e->artifact, PROJECTION_TABLE);
    size_t count;
    const uint32_t *kept = sample ? find_others(sample, ids, e->arena, &count) : nullptr;
    if (kept && count < sample->rows)
        erasing_keep(e, PROJECTION_TABLE, kept, count, sample->rows);
    return arena_status(e->arena, err);
}

static err_code drop_from(ml_erasing *e, named_table rows, const ml_erasure *request, ml_erased *out,
                          err_info *err)
{
    TRY(find_ids(e, request, out, err));
    find_by_kept_values(e, rows.table, request, out);
    e->row_count = rows.table->rows;
    e->kept = find_others(rows.table, out->ids, e->arena, &e->kept_count);
    TRY(arena_status(e->arena, err));
    TRY(erasing_drop_rows(e, rows.name, err));
    return drop_from_projection(e, out->ids, err);
}

err_code erasure_drop_people(ml_erasing *e, const ml_erasure *request, ml_erased *out, err_info *err)
{
    out->ids = dictionary_new(e->arena, 0);
    TRY(arena_status(e->arena, err));
    for (size_t i = 0; i < e->artifact.table_count; i++)
        if (is_table_of_rows(&e->artifact.tables[i]))
            return drop_from(e, e->artifact.tables[i], request, out, err);
    return ERR_OK;
}
