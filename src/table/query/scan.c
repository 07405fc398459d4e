#include "table/query/scan.h"

static err_code fetch_whole(void *context, [[maybe_unused]] size_t row, [[maybe_unused]] const table *wanted,
                            [[maybe_unused]] arena *a, const table **batch, size_t *first,
                            [[maybe_unused]] err_info *err)
{
    *batch = context;
    *first = 0;
    return ERR_OK;
}

table_source table_source_of(const table *t)
{
    return (table_source){.schema = t, .rows = t->rows, .context = (void *)t, .fetch = fetch_whole};
}

static bool holds_row(const scan *s, size_t row)
{
    return s->batch && row >= s->first && row - s->first < s->batch->rows;
}

err_code scan_seek(scan *s, size_t row, err_info *err)
{
    if (holds_row(s, row))
        return ERR_OK;
    arena_free(s->batch_arena);
    s->batch = s->criteria = nullptr;
    s->batch_arena = arena_child(s->arena);
    if (!s->batch_arena)
        return err_nomem(err);
    TRY(s->source.fetch(s->source.context, row, s->wanted, s->batch_arena, &s->batch, &s->first, err));
    return holds_row(s, row) ? ERR_OK : err_set(err, ERR_INTERNAL, "Row %zu could not be fetched.", row + 1);
}

/* Looks from `place` on, since columns are mostly asked for in the order in which they stand. */
static column *find_from(const table *t, const char *name, size_t *place)
{
    for (size_t tried = 0; tried < t->column_count; tried++) {
        column *c = t->columns[(*place)++ % t->column_count];
        if (strcmp(c->name, name) == 0)
            return c;
    }
    return nullptr;
}

err_code scan_project(const scan *s, const table *columns, const table **out, err_info *err)
{
    table *projection = table_new(s->batch_arena, s->batch->rows);
    for (size_t i = 0, place = 0; i < columns->column_count; i++) {
        column *c = find_from(s->batch, columns->columns[i]->name, &place);
        if (!c)
            return err_set(err, ERR_INTERNAL, "The column '%s' was not fetched.", columns->columns[i]->name);
        table_attach(projection, c);
    }
    *out = projection;
    return arena_status(s->batch_arena, err);
}

err_code scan_block(scan *s, err_info *err)
{
    const table_query *q = s->query;
    TRY(scan_seek(s, s->next_row, err));
    if (!s->criteria)
        TRY(scan_project(s, q->criteria, &s->criteria, err));

    uint32_t start = (uint32_t)(s->next_row - s->first);
    for (uint32_t i = 0; i < QUERY_BLOCK; i++)
        s->rows[i] = start + i;
    s->count = size_min(QUERY_BLOCK, size_min(s->batch->rows - start, s->source.rows - s->next_row));
    s->next_row += s->count;
    for (const filter *f = q->filters; f < q->filters + q->filter_count; f++)
        s->count = filter_apply(f, s->criteria->columns[f->column], s->rows, s->count);
    return ERR_OK;
}
