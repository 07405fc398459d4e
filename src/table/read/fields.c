#include "table/read/fields.h"

#include "table/read/binding.h"
#include "table/read/convert.h"
#include "table/read/cursor.h"

static err_code add_schema_fields(field_set *set, const table *schema, err_info *err)
{
    size_t count = schema->column_count;
    field *fields = arena_zeroed(set->arena, count, sizeof *fields);
    span *cells = arena_zeroed(set->arena, count * set->batch_rows, sizeof *cells);
    set->items = arena_array(set->arena, count, sizeof(field *));
    if (!fields || !cells || !set->items)
        return err_nomem(err);
    for (size_t i = 0; i < count; i++) {
        const column *wanted = schema->columns[i];
        column *c = &fields[i].column;
        c->name = wanted->name;
        c->type = wanted->type;
        c->is_id = wanted->is_id;
        c->optional = wanted->optional;
        fields[i].evidence.premises = premises_of_column(set->plan->premises, wanted);
        fields[i].cells = cells + i * set->batch_rows;
        set->items[i] = &fields[i];
    }
    set->count = count;
    return ERR_OK;
}

err_code fields_init(field_set *set, const field_plan *plan, const read_limits *limits, size_t batch_rows,
                     arena *a, err_info *err)
{
    *set = (field_set){.plan = plan, .limits = limits, .arena = a, .batch_rows = batch_rows};
    if (!plan->binding) {
        set->names = dictionary_new(a, 0);
        return set->names ? ERR_OK : err_nomem(err);
    }
    set->ignored = arena_array(a, batch_rows, sizeof(span));
    return set->ignored ? add_schema_fields(set, plan->binding->schema, err) : err_nomem(err);
}

static err_code add_field(field_set *set, span name, err_info *err)
{
    if (set->count == set->limits->columns)
        return refuse_many_columns(set->limits, err);
    if (name.size > set->limits->cell_bytes)
        return refuse_long_cell(set->limits, err);
    if (set->count == set->capacity) {
        set->capacity = size_max(16, 2 * set->count);
        set->items = arena_resize(set->arena, set->items, set->count, set->capacity, sizeof(field *));
    }
    field *f = arena_zeroed(set->arena, 1, sizeof *f);
    if (!f || !set->items)
        return err_nomem(err);
    size_t known = set->plan->known ? dictionary_find(set->plan->known, name) : NOT_FOUND;
    if (known != NOT_FOUND)
        f->evidence = set->plan->evidence[known];
    else
        TRY(premises_start(set->plan->premises, name, &f->evidence, err));
    f->column.name = arena_string(set->arena, name);
    f->column.type = evidence_verdict(&f->evidence).type;
    f->cells = arena_zeroed(set->arena, set->batch_rows, sizeof(span));
    set->items[set->count++] = f;
    return arena_status(set->arena, err);
}

err_code fields_find(field_set *set, span name, field **out, err_info *err)
{
    size_t index;
    *out = nullptr;
    if (set->plan->binding) {
        TRY(binding_find(set->plan->binding, name, set->likely, &index, err));
        if (index == NOT_FOUND)
            return ERR_OK;
        set->likely = index + 1 < set->count ? index + 1 : 0;
    } else {
        const column *base;
        TRY(premises_find_base(set->plan->premises, name, &base, err));
        name = base ? span_of(base->name) : name;
        index = dictionary_add(set->names, name);
        if (index == NOT_FOUND)
            return err_nomem(err);
        if (index == set->count)
            TRY(add_field(set, name, err));
    }
    *out = set->items[index];
    (*out)->mentions++;
    return ERR_OK;
}

void fields_clear_cells(field_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        memset(set->items[i]->cells, 0, set->batch_rows * sizeof(span));
}

/* Makes room for a batch, after missing values for any earlier rows that the column lacks. */
static err_code prepare_column(field_set *set, field *f, size_t count, size_t expected_rows, err_info *err)
{
    static const span blanks[BATCH_ROWS_MAX];
    column *c = &f->column;
    TRY(convert_reserve(set->arena, c, set->rows + count, expected_rows, err));
    while (c->rows < set->rows) {
        size_t refused, lacking = size_min(set->rows - c->rows, COUNT_OF(blanks));
        TRY(convert_cells(set->arena, c, blanks, lacking, (conversion){.seen = &f->evidence}, &refused, err));
    }
    return ERR_OK;
}

static err_code count_strays(field_set *set, field *f, size_t count, err_info *err)
{
    for (size_t i = 0; i < count && !(f->evidence.saw & SAW_PLAIN_TEXT); i++) {
        if (f->cells[i].size == 0)
            continue;
        if (!f->strays)
            f->strays = arena_zeroed(set->arena, 1, sizeof *f->strays);
        if (!f->strays)
            return err_nomem(err);
        size_t offset = set->view_offset + (size_t)(set->row_starts[i] - set->view);
        strays_add(f->strays, &f->evidence, f->cells[i], offset);
    }
    return ERR_OK;
}

static bool same_verdict(verdict a, verdict b)
{
    return a.type == b.type && a.decimal == b.decimal && a.date_order == b.date_order;
}

/* Converts by the verdict so far, and again whenever the cells themselves call for another. */
static err_code convert_inferring(field_set *set, field *f, size_t count, size_t expected_rows, size_t *fault,
                                  err_info *err)
{
    evidence *seen = &f->evidence, before = *seen;
    for (size_t i = 0; i < count && !(seen->saw & SAW_VALUE); i++)
        evidence_add(seen, f->cells[i]);
    conversion by = {.seen = seen, .is_inferring = true};
    bool is_retyped = false;
    do {
        by.how = evidence_verdict(seen);
        if (f->column.type != by.how.type) {
            f->column = (column){.name = f->column.name, .type = by.how.type};
            is_retyped = true;
        }
        f->column.rows = size_min(f->column.rows, set->rows);
        TRY(prepare_column(set, f, count, expected_rows, err));
        TRY(convert_cells(set->arena, &f->column, f->cells, count, by, fault, err));
    } while (!same_verdict(by.how, evidence_verdict(seen)));

    if (set->rows > 0 && (before.saw & SAW_CELL))
        set->is_stale |= is_retyped || !evidence_upholds(seen, &before);
    if (*fault != NOT_FOUND)
        return convert_refusal(&f->column, f->cells[*fault], err);
    return by.how.type == COLUMN_TEXT ? count_strays(set, f, count, err) : ERR_OK;
}

static err_code convert_bound(field_set *set, field *f, size_t count, size_t expected_rows, size_t *fault,
                              err_info *err)
{
    const char *name = f->column.name;
    for (size_t i = 0; i < count && !f->column.optional; i++) {
        if (!f->cells[i].data) {
            *fault = i;
            return err_column(err, name, "The column '%s' is absent. Send it, as null or empty if unknown.",
                              name);
        }
    }
    TRY(prepare_column(set, f, count, expected_rows, err));
    const premises *p = &f->evidence.premises;
    char decimal = (char)(p->given.decimal ? p->given.decimal : p->likely_decimal);
    conversion by = {.how = {f->column.type, decimal, p->given.date_order}, .seen = &f->evidence};
    TRY(convert_cells(set->arena, &f->column, f->cells, count, by, fault, err));
    return *fault == NOT_FOUND ? ERR_OK : convert_refusal(&f->column, f->cells[*fault], err);
}

err_code fields_convert(field_set *set, size_t count, size_t expected_rows, size_t *fault, err_info *err)
{
    *fault = NOT_FOUND;
    for (size_t i = 0; i < set->count; i++) {
        if (set->plan->binding)
            TRY(convert_bound(set, set->items[i], count, expected_rows, fault, err));
        else
            TRY(convert_inferring(set, set->items[i], count, expected_rows, fault, err));
    }
    set->rows += count;
    return ERR_OK;
}

void fields_rewind(field_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        set->items[i]->column.rows = 0;
        set->items[i]->strays = nullptr;
    }
    set->rows = 0;
    set->is_stale = false;
}
