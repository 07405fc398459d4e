#include "server/app/splice.h"

#include "table/codec.h"
#include "table/keys.h"

/* Small appends are gathered in the last chunk up to this size, or each would leave a chunk of its own. */
enum { TAIL_CELLS = 32768 };

typedef struct {
    const splice *parts;
    store_stage *stage;
    table *key_schema;
    key_set *keys;
    size_t *kept; /* How many rows of each old chunk stay. */
} splicer;

/* Runs `step` on one chunk with memory of its own. */
typedef err_code chunk_step(const splicer *s, size_t chunk, arena *scratch, err_info *err);
static err_code in_scratch(chunk_step *step, const splicer *s, size_t chunk, err_info *err)
{
    arena *scratch = arena_new();
    err_code code = scratch ? step(s, chunk, scratch, err) : err_nomem(err);
    arena_free(scratch);
    return code;
}

static err_code collect_keys(const splicer *s, size_t chunk, arena *scratch, err_info *err)
{
    table *read;
    TRY(store_rows_read(s->parts->new_rows, chunk, s->key_schema, scratch, &read, err));
    keys_add(s->keys, read->columns[0]);
    return ERR_OK;
}

static err_code count_kept(const splicer *s, size_t chunk, arena *scratch, err_info *err)
{
    table *read;
    uint32_t *rows;
    TRY(store_rows_read(s->parts->old_rows, chunk, s->key_schema, scratch, &read, err));
    return keys_find_others(s->keys, read->columns[0], scratch, &rows, &s->kept[chunk], err);
}

static err_code count_kept_slice(void *context, slice part, err_info *err)
{
    return in_scratch(count_kept, context, part.index, err);
}

static err_code find_replaced(splicer *s, arena *a, err_info *err)
{
    const splice *parts = s->parts;
    s->keys = keys_new(a);
    s->key_schema = table_new(a, 0);
    table_share(s->key_schema, parts->replace_by->name, parts->replace_by);
    TRY(arena_status(a, err));
    for (size_t chunk = 0; chunk < store_rows_chunks(parts->new_rows); chunk++)
        TRY(in_scratch(collect_keys, s, chunk, err));
    TRY(arena_status(a, err));
    return parallel_try(parts->team, store_rows_chunks(parts->old_rows), 1, count_kept_slice, s, err);
}

/* A column with no values is left out, as in an upload, so that its type can still change.
 * Caveats are left to the schema, since they quote values, which an erasure must find. */
static err_code stage_table(store_stage *stage, const table *rows, arena *scratch, err_info *err)
{
    table *filled = table_new(scratch, rows->rows);
    for (size_t i = 0; i < rows->column_count; i++) {
        const column *c = rows->columns[i];
        column *shared = column_is_empty(c) ? nullptr : table_share(filled, c->name, c);
        if (shared)
            shared->caveat = nullptr;
    }
    TRY(arena_status(scratch, err));

    buffer bytes = {};
    chunk_sink sink = store_stage_sink(stage);
    err_code code = table_encode(filled, 0, filled->rows, &bytes, err);
    if (code == ERR_OK)
        code = sink.put(sink.context, buffer_span(&bytes), filled->rows, err);
    buffer_destroy(&bytes);
    return code;
}

static err_code read_kept(const splicer *s, size_t chunk, arena *scratch, table **out, err_info *err)
{
    table *all;
    uint32_t *rows = nullptr;
    size_t count = 0;
    TRY(store_rows_read(s->parts->old_rows, chunk, s->parts->schema, scratch, &all, err));
    *out = all;
    if (!s->parts->replace_by || s->kept[chunk] == all->rows)
        return ERR_OK;
    TRY(keys_find_others(s->keys, table_find(all, s->parts->replace_by->name), scratch, &rows, &count, err));
    *out = table_take(scratch, all, rows, count);
    return *out ? ERR_OK : err_nomem(err);
}

static err_code rewrite_chunk(const splicer *s, size_t chunk, arena *scratch, err_info *err)
{
    table *kept;
    TRY(read_kept(s, chunk, scratch, &kept, err));
    return stage_table(s->stage, kept, scratch, err);
}

static void push_rows(table *to, const table *from)
{
    for (size_t i = 0; i < to->column_count; i++)
        for (size_t row = 0; row < from->rows; row++)
            column_push_cell(to->arena, to->columns[i], from->columns[i], row);
    to->rows += from->rows;
}

/* Stages an old chunk and the only new one as one. */
static err_code extend_chunk(const splicer *s, size_t chunk, arena *scratch, err_info *err)
{
    table *kept, *added, *joined = table_take(scratch, s->parts->schema, nullptr, 0);
    if (!joined)
        return err_nomem(err);
    TRY(read_kept(s, chunk, scratch, &kept, err));
    TRY(store_rows_read(s->parts->new_rows, 0, s->parts->schema, scratch, &added, err));
    push_rows(joined, kept);
    push_rows(joined, added);
    TRY(arena_status(scratch, err));
    return stage_table(s->stage, joined, scratch, err);
}

static err_code stage_all(const splicer *s, err_info *err)
{
    const stored_rows *old_rows = s->parts->old_rows, *new_rows = s->parts->new_rows;
    size_t last = store_rows_chunks(old_rows) - 1;
    size_t tail_cells = (s->kept[last] + store_rows_in_chunk(new_rows, 0)) * s->parts->schema->column_count;
    for (size_t chunk = 0; chunk <= last; chunk++) {
        if (chunk == last && store_rows_chunks(new_rows) == 1 && tail_cells <= TAIL_CELLS)
            return in_scratch(extend_chunk, s, chunk, err);
        if (s->kept[chunk] == store_rows_in_chunk(old_rows, chunk))
            TRY(store_stage_share(s->stage, old_rows, chunk, err));
        else if (s->kept[chunk] > 0)
            TRY(in_scratch(rewrite_chunk, s, chunk, err));
    }
    for (size_t chunk = 0; chunk < store_rows_chunks(new_rows); chunk++)
        TRY(store_stage_share(s->stage, new_rows, chunk, err));
    return ERR_OK;
}

err_code splice_into(const splice *parts, store_stage *stage, arena *a, size_t *dropped, err_info *err)
{
    size_t chunks = store_rows_chunks(parts->old_rows);
    splicer s = {.parts = parts, .stage = stage, .kept = arena_array(a, chunks, sizeof *s.kept)};
    if (!s.kept)
        return err_nomem(err);
    for (size_t chunk = 0; chunk < chunks; chunk++)
        s.kept[chunk] = store_rows_in_chunk(parts->old_rows, chunk);
    if (parts->replace_by)
        TRY(find_replaced(&s, a, err));

    *dropped = 0;
    for (size_t chunk = 0; chunk < chunks; chunk++)
        *dropped += store_rows_in_chunk(parts->old_rows, chunk) - s.kept[chunk];
    return stage_all(&s, err);
}

static err_code excise_chunk(const excision *cut, size_t chunk, size_t first_row, store_stage *stage,
                             arena *scratch, err_info *err)
{
    table *keys, *all, *key_schema = table_new(scratch, 0);
    size_t rows = store_rows_in_chunk(cut->rows, chunk), counts[2] = {};
    uint32_t *parts[2] = {arena_array(scratch, rows, sizeof(uint32_t)),
                          arena_array(scratch, rows, sizeof(uint32_t))};
    table_share(key_schema, cut->key->name, cut->key);
    TRY(arena_status(scratch, err));
    TRY(store_rows_read(cut->rows, chunk, key_schema, scratch, &keys, err));
    for (uint32_t row = 0; row < rows; row++) {
        char text[NUMBER_TEXT_MAX];
        bool goes = dictionary_find(cut->values, column_spell(keys->columns[0], row, text)) != NOT_FOUND;
        parts[goes][counts[goes]++] = row;
        if (goes)
            column_push_integer(cut->removed->arena, cut->row_numbers, (int64_t)(first_row + row + 1));
    }
    if (counts[true] == 0)
        return store_stage_share(stage, cut->rows, chunk, err);

    TRY(store_rows_read(cut->rows, chunk, cut->schema, scratch, &all, err));
    const table *kept = table_take(scratch, all, parts[false], counts[false]);
    const table *gone = table_take(scratch, all, parts[true], counts[true]);
    TRY(arena_status(scratch, err));
    push_rows(cut->removed, gone);
    return kept->rows > 0 ? stage_table(stage, kept, scratch, err) : ERR_OK;
}

err_code splice_out(const excision *cut, store_stage *stage, err_info *err)
{
    for (size_t chunk = 0, first_row = 0; chunk < store_rows_chunks(cut->rows); chunk++) {
        arena *scratch = arena_new();
        err_code code = scratch ? excise_chunk(cut, chunk, first_row, stage, scratch, err) : err_nomem(err);
        arena_free(scratch);
        TRY(code);
        first_row += store_rows_in_chunk(cut->rows, chunk);
    }
    return arena_status(cut->removed->arena, err);
}
