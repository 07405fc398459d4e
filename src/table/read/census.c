#include "table/read/census.h"

#include "table/read/binding.h"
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
        c->strays = arena_resize(c->arena, c->strays, count, c->capacity, sizeof(stray_tally *));
        if (!c->evidence || !c->strays)
            return err_nomem(err);
    }
    c->evidence[count] = (evidence){};
    c->strays[count] = nullptr;
    return ERR_OK;
}

err_code census_add_base(census *c, const premise_book *book, const read_limits *limits, err_info *err)
{
    for (size_t i = 0; book->base && i < book->base->schema->column_count; i++) {
        size_t index;
        TRY(find_column(c, book->base->schema->columns[i]->name, limits, &index, err));
        TRY(premises_start(book, book->base->names[i], &c->evidence[index], err));
    }
    return ERR_OK;
}

static err_code add_strays(census *c, size_t index, const stray_tally *more, err_info *err)
{
    if (!more)
        return ERR_OK;
    if (!c->strays[index])
        c->strays[index] = arena_zeroed(c->arena, 1, sizeof *more);
    if (!c->strays[index])
        return err_nomem(err);
    strays_merge(c->strays[index], &c->evidence[index], more);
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
        if ((c->rows > 0 && !evidence_upholds(all, &before)) || !evidence_upholds(all, &f->evidence))
            c->is_overturned = true;
        TRY(add_strays(c, index, f->strays, err));
    }
    c->rows += fields->rows;
    return ERR_OK;
}

field_plan census_plan(const census *c, const premise_book *book)
{
    return (field_plan){.premises = book, .known = c->names, .evidence = c->evidence};
}

/* A key that is an object wherever it is not null has its members for columns, and needs none of its own. */
static bool is_null_object(const census *c, size_t index)
{
    if (!c->is_json || (c->evidence[index].saw & SAW_CELL))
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
        const column *added =
            name ? table_add(schema, name, evidence_verdict(&c->evidence[i]).type) : nullptr;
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
