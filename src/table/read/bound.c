/* Reads a body by a schema, into one table in memory. */
#include "table/read/convert.h"
#include "table/read/pipeline.h"

/* The usual request is one block, and is read straight into the caller's arena. */
static err_code read_whole(const reading *r, arena *a, field_set *out, err_info *err)
{
    buffer scratch = {};
    block whole = {.arena = a, .scratch = &scratch};
    err_code rc = block_read(r, r->layout.first_row, r->text.size, &whole, err);
    buffer_destroy(&scratch);
    if (rc != ERR_OK)
        return block_locate(r, &whole, 0, err);
    *out = whole.fields;
    return out->rows > r->request->limits.rows ? refuse_many_rows(&r->request->limits, err) : ERR_OK;
}

static err_code append_block(void *context, const parcel *p, bool *stop, err_info *err)
{
    field_set *all = context;
    const field_set *more = &p->block.fields;
    for (size_t i = 0; i < all->count; i++) {
        TRY(convert_append(all->arena, &all->items[i]->column, &more->items[i]->column, err));
        all->items[i]->mentions += more->items[i]->mentions;
    }
    all->rows += more->rows;
    *stop = false;
    return ERR_OK;
}

static err_code read_in_blocks(reading *r, arena *a, field_set *out, err_info *err)
{
    TRY(fields_init(out, &r->plan, &r->request->limits, 1, a, err));
    return pipeline_run(r, (block_consumer){.context = out, .take = append_block}, err);
}

static err_code gather_table(const field_set *fields, arena *a, table **out, err_info *err)
{
    table *t = table_new(a, fields->rows);
    for (size_t i = 0; i < fields->count; i++) {
        column *c = &fields->items[i]->column;
        if (c->optional && (fields->items[i]->mentions == 0 || fields->rows == 0))
            continue;
        if (fields->rows == 0)
            TRY(convert_reserve(a, c, 0, 0, err));
        table_attach(t, c);
    }
    *out = t;
    return arena_status(a, err);
}

err_code table_read(const read_request *request, const table_binding *binding, arena *a, table **out,
                    err_info *err)
{
    reading r;
    field_set fields = {};
    TRY(reading_open(request, binding, a, &r, err));
    if (r.text.size <= reading_block_bytes(&r))
        TRY(read_whole(&r, a, &fields, err));
    else
        TRY(read_in_blocks(&r, a, &fields, err));
    return gather_table(&fields, a, out, err);
}
