#include "ml/artifact.h"

#include <stdarg.h>

ml_draft draft_new(arena *a, const char *algorithm)
{
    json_t *report = json_pack("{s:s, s:{}, s:[], s:[], s:{}, s:[], s:[]}", "algorithm", algorithm, "params",
                               "features", "ignored", "metrics", "warnings", "tables");
    report = json_in(a, report);
    return (ml_draft){.arena = a, .artifact.report = report, .failed = !report};
}

err_code draft_status(const ml_draft *draft, err_info *err)
{
    return draft->failed ? err_nomem(err) : arena_status(draft->arena, err);
}

table *draft_add_table(ml_draft *draft, const char *name, size_t rows)
{
    ml_artifact *artifact = &draft->artifact;
    size_t count = artifact->table_count;
    table *added = table_new(draft->arena, rows);
    if (!added)
        return nullptr;
    named_table *tables = arena_resize(draft->arena, artifact->tables, count, count + 1, sizeof *tables);
    if (!tables)
        return nullptr;
    tables[count] = (named_table){name, added};
    artifact->tables = tables;
    artifact->table_count++;
    if (name[0] != '_')
        draft_append(draft, "tables", json_string(name));
    return added;
}

void draft_add_matrix(ml_draft *draft, const char *name, matrix m)
{
    column *values = table_add(draft_add_table(draft, name, m.rows * m.cols), "value", COLUMN_FLOAT);
    if (values)
        memcpy(values->floats, m.values, values->rows * sizeof *m.values);
}

void draft_set(ml_draft *draft, const char *key, json_t *value)
{
    if (json_object_set_new(draft->artifact.report, key, value) != 0)
        draft->failed = true;
}

void draft_append(ml_draft *draft, const char *key, json_t *value)
{
    if (json_array_append_new(json_object_get(draft->artifact.report, key), value) != 0)
        draft->failed = true;
}

void draft_metric(ml_draft *draft, const char *name, json_t *value)
{
    if (json_object_set_new(json_object_get(draft->artifact.report, "metrics"), name, value) != 0)
        draft->failed = true;
}

void draft_warn(ml_draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    draft_append(draft, "warnings", json_vsprintf(format, arguments));
    va_end(arguments);
}

err_code artifact_damaged(const char *table_name, err_info *err)
{
    return err_set(err, ERR_CORRUPT, "The stored model's table '%s' is damaged. Train the model again.",
                   table_name);
}

const table *artifact_find(const ml_artifact *artifact, const char *name)
{
    for (size_t i = 0; i < artifact->table_count; i++)
        if (strcmp(artifact->tables[i].name, name) == 0)
            return artifact->tables[i].table;
    return nullptr;
}

err_code artifact_column(const ml_artifact *artifact, const char *table_name, const char *name,
                         column_type type, const column **out, err_info *err)
{
    const table *t = artifact_find(artifact, table_name);
    *out = t ? table_find(t, name) : nullptr;
    if (*out && (*out)->type == type && (*out)->rows == t->rows)
        return ERR_OK;
    artifact_damaged(table_name, err);
    return ERR_CORRUPT;
}

err_code artifact_matrix(const ml_artifact *artifact, const char *name, size_t cols, arena *a, matrix *out,
                         err_info *err)
{
    const column *values;
    TRY(artifact_column(artifact, name, "value", COLUMN_FLOAT, &values, err));
    if (values->rows == 0 || values->rows % cols != 0)
        return artifact_damaged(name, err);
    matrix m = matrix_new(a, values->rows / cols, cols);
    if (!m.values)
        return err_nomem(err);
    for (size_t i = 0; i < values->rows; i++) {
        if (!isfinite(values->floats[i]))
            return artifact_damaged(name, err);
        m.values[i] = values->floats[i];
    }
    *out = m;
    return ERR_OK;
}
