#include "table/read/census.h"

#include "table/read/cursor.h"
#include "table/read/json_names.h"

err_code census_init(census *c, arena *a, err_info *err)
{
    *c = (census){.arena = a, .names = dictionary_new(a, 0)};
    return c->names ? ERR_OK : err_nomem(err);
}

static err_code find_column(census *c, const char *name, const read_limits *limits, size_t *out,
                            err_info *err)
{
    size_t count = dictionary_count(c->names);
    *out = dictionary_add(c->names, span_of(name));
    if (*out == NOT_FOUND)
        return err_nomem(err);
    if (*out < count)
        return ERR_OK;
    if (count == limits->columns)
        return refuse_many_columns(limits, err);
    if (count == c->capacity) {
        c->capacity = size_max(16, 2 * count);
        c->evidence = arena_resize(c->arena, c->evidence, count, c->capacity, sizeof(evidence));
        if (!c->evidence)
            return err_nomem(err);
    }
    c->evidence[count] = (evidence){0};
    return ERR_OK;
}

err_code census_add(census *c, const field_set *fields, err_info *err)
{
    for (size_t i = 0; i < fields->count; i++) {
        const field *f = fields->items[i];
        size_t index;
        TRY(find_column(c, f->column.name, fields->limits, &index, err));
        evidence *all = &c->evidence[index], before = *all;
        evidence_merge(all, &f->evidence);
        if (!evidence_upholds(all, &before) || !evidence_upholds(all, &f->evidence))
            c->is_overturned = true;
    }
    c->rows += fields->rows;
    return ERR_OK;
}

field_plan census_plan(const census *c)
{
    return (field_plan){.known = c->names, .evidence = c->evidence};
}

/* A key that is an object wherever it is not null has its members for columns, and needs none of its own. */
static bool is_null_object(const census *c, size_t index)
{
    if (!c->is_json || !evidence_is_empty(&c->evidence[index]))
        return false;
    for (size_t i = 0; i < dictionary_count(c->names); i++) {
        if (json_is_within(dictionary_key(c->names, i), dictionary_key(c->names, index)))
            return true;
    }
    return false;
}

err_code census_summarize(const census *c, const profile *values, arena *a, table_summary *out, err_info *err)
{
    table *schema = table_new(a, 0);
    json_t *description =
        json_in(a, json_pack("{s:I, s:[], s:[]}", "rows", (json_int_t)c->rows, "columns", "warnings"));
    if (!schema || !description)
        return err_nomem(err);
    for (size_t i = 0; i < dictionary_count(c->names); i++) {
        if (is_null_object(c, i))
            continue;
        const char *name = arena_string(a, dictionary_key(c->names, i));
        const column *added = name ? table_add(schema, name, evidence_type(&c->evidence[i])) : NULL;
        if (!added)
            return err_nomem(err);
    }
    json_t *entries;
    TRY(profile_describe(values, schema, c->rows, a, &entries, err));
    if (json_object_set(description, "columns", entries) != 0)
        return err_nomem(err);
    *out = (table_summary){.rows = c->rows, .schema = schema, .description = description};
    TRY(profile_save(values, a, &out->profile, err));
    return arena_status(a, err);
}
