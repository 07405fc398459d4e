#include "server/app/own_values.h"

#include "ml/ml.h"

/* A column with no more values than this is one of categories, however few the people are. */
enum { FEW_VALUES = 10 };

static json_int_t count_values(const dataset_record *dataset, size_t index)
{
    const json_t *columns = json_object_get(dataset->summary.description, "columns");
    return json_integer_value(json_object_get(json_array_get(columns, index), "distinct"));
}

static err_code exclude_chunk(ml_value_search *search, const stored_rows *others, size_t chunk,
                              const table *wanted, team *t, arena *scratch, err_info *err)
{
    table *read;
    TRY(store_rows_read(others, chunk, wanted, scratch, &read, err));
    return ml_value_search_exclude(search, read, t, err);
}

static err_code exclude_others(ml_value_search *search, const table *schema, const stored_rows *others,
                               team *t, arena *a, err_info *err)
{
    table *text = table_new(a, 0);
    for (size_t i = 0; i < schema->column_count; i++)
        if (schema->columns[i]->type == COLUMN_TEXT)
            table_attach(text, schema->columns[i]);
    TRY(arena_status(a, err));
    for (size_t chunk = 0; text->column_count > 0 && chunk < store_rows_chunks(others); chunk++) {
        arena *scratch = arena_new();
        err_code code =
            scratch ? exclude_chunk(search, others, chunk, text, t, scratch, err) : err_nomem(err);
        arena_free(scratch);
        TRY(code);
    }
    return ERR_OK;
}

err_code own_values_find(const dataset_record *dataset, const char *key, const table *theirs,
                         const stored_rows *others, team *t, own_values *out, err_info *err)
{
    ml_value_search *search = ml_value_search_new(theirs, theirs->arena);
    if (!search)
        return err_nomem(err);
    TRY(exclude_others(search, dataset->summary.schema, others, t, theirs->arena, err));

    json_int_t people = 0;
    for (size_t i = 0; i < theirs->column_count; i++)
        if (strcmp(theirs->columns[i]->name, key) == 0)
            people = count_values(dataset, i);
    for (size_t i = 0; i < theirs->column_count; i++) {
        if (theirs->columns[i]->type != COLUMN_TEXT)
            continue;
        TRY(ml_value_search_collect(search, theirs->columns[i], out->all, err));
        json_int_t values = count_values(dataset, i);
        if (values > FEW_VALUES && 2 * values >= people)
            TRY(ml_value_search_collect(search, theirs->columns[i], out->personal, err));
    }
    return ERR_OK;
}
