#include "ml/lineage/generation.h"

static span key_of(const int64_t *number)
{
    return (span){(const char *)number, sizeof *number};
}

static err_code index_numbers(generation *g, arena *a, err_info *err)
{
    dictionary *by_number = dictionary_new(a, g->count);
    if (!by_number)
        return err_nomem(err);
    for (size_t group = 0; group < g->count; group++) {
        const int64_t *number = &g->numbers->integers[group];
        size_t place = dictionary_add(by_number, key_of(number));
        if (place == NOT_FOUND)
            return err_nomem(err);
        if (place != group || *number < 0)
            return artifact_damaged(g->algorithm->grouping->groups_table, err);
    }
    g->by_number = by_number;
    return ERR_OK;
}

err_code generation_read(const ml_artifact *artifact, const ml_algorithm *algorithm, arena *a,
                         generation *out, err_info *err)
{
    const ml_grouping *where = algorithm->grouping;
    *out = (generation){.algorithm = algorithm,
                        .groups = artifact_find(artifact, where->groups_table),
                        .rows = artifact_find(artifact, where->rows_table)};
    TRY(artifact_column(artifact, where->groups_table, where->number, COLUMN_INTEGER, &out->numbers, err));
    TRY(artifact_column(artifact, where->groups_table, "name", COLUMN_TEXT, &out->names, err));
    TRY(artifact_column(artifact, where->groups_table, "center", COLUMN_STRUCT, &out->centers, err));
    TRY(artifact_column(artifact, where->rows_table, where->number, COLUMN_INTEGER, &out->row_numbers, err));
    out->count = out->numbers->rows;

    const column *first = out->rows->columns[0];
    bool holds_ids = first->type == COLUMN_INTEGER || first->type == COLUMN_TEXT;
    if (holds_ids && json_is_string(json_object_get(artifact->report, "id_column")))
        out->ids = first;
    return index_numbers(out, a, err);
}

size_t generation_find(const generation *g, int64_t number)
{
    return size_min(dictionary_find(g->by_number, key_of(&number)), g->count);
}

const column *generation_feature(const generation *g, const column *like)
{
    for (size_t i = 0; i < g->centers->child_count; i++) {
        const column *feature = g->centers->children[i];
        if (feature->type == like->type && strcmp(feature->name, like->name) == 0)
            return feature;
    }
    return nullptr;
}

column *numbers_translate(const column *numbers, const column *own, arena *a)
{
    column *lasting = column_new(a, own->name, COLUMN_INTEGER, own->rows);
    for (size_t row = 0, rows = own->rows; lasting && row < rows; row++) {
        int64_t group = own->integers[row];
        lasting->integers[row] = group < 0 ? group : numbers->integers[group];
    }
    return lasting;
}

table *generation_edit(ml_artifact *artifact, const table *original, arena *a)
{
    named_table *tables = arena_copy(a, artifact->tables, artifact->table_count, sizeof *tables);
    table *copy = table_new(a, original->rows);
    for (size_t i = 0; i < original->column_count; i++)
        table_attach(copy, original->columns[i]);
    if (arena_failed(a))
        return nullptr;
    for (size_t i = 0; i < artifact->table_count; i++)
        if (tables[i].table == original)
            tables[i].table = copy;
    artifact->tables = tables;
    return copy;
}

void columns_replace(table *t, const column *old, column *c)
{
    for (size_t i = 0; c && i < t->column_count; i++)
        if (t->columns[i] == old)
            t->columns[i] = c;
}

void columns_insert_after(table *t, const char *name, column *c)
{
    const column *before = table_find(t, name);
    if (!table_attach(t, c))
        return;
    size_t at = t->column_count - 1;
    for (; at > 0 && t->columns[at - 1] != before; at--)
        t->columns[at] = t->columns[at - 1];
    t->columns[at] = c;
}
