/* A page takes two passes: one over the criteria alone that picks row numbers, and one that fetches the
 * batches that hold those rows. An export that is not sorted needs only one. */
#include <stdlib.h>

#include "table/query/scan.h"

/* The answer's rows are `rows` of `from`, in that order. */
typedef struct {
    const table *from;
    uint32_t *rows;
    size_t count;
    size_t total; /* The rows that pass the filters. */
} answer;

/* How many of `total` rows are left by the offset and the limit. */
static size_t window_size(const table_query *q, size_t total)
{
    return size_min(total - size_min(q->offset, total), q->limit);
}

/* Picking row numbers. */

static err_code pick_filtered(scan *s, answer *out, err_info *err)
{
    const table_query *q = s->query;
    while (s->next_row < s->source.rows) {
        TRY(scan_block(s, err));
        size_t skipped = q->offset - size_min(out->total, q->offset);
        for (size_t i = skipped; i < s->count && out->count < q->limit; i++)
            out->rows[out->count++] = (uint32_t)(s->first + s->rows[i]);
        out->total += s->count;
    }
    return ERR_OK;
}

static err_code pick_sorted(scan *s, answer *out, err_info *err)
{
    const table_query *q = s->query;
    size_t wanted = q->offset + window_size(q, s->source.rows);
    ranking *r = ranking_new(s->arena, q->criteria, q->sort_keys, q->sort_key_count, wanted, s->source.rows);
    if (!r)
        return err_nomem(err);
    while (s->next_row < s->source.rows) {
        TRY(scan_block(s, err));
        TRY(ranking_add(r, s->criteria, s->first, s->rows, s->count, err));
        out->total += s->count;
    }
    out->count = window_size(q, out->total);
    ranking_finish(r, q->offset, out->count, out->rows);
    return ERR_OK;
}

static err_code pick_rows(const table_query *q, table_source source, arena *a, answer *out, err_info *err)
{
    size_t most = window_size(q, source.rows);
    *out = (answer){.from = q->shown, .rows = arena_array(a, most, sizeof *out->rows)};
    if (!out->rows)
        return err_nomem(err);
    bool sorted = q->sort_key_count > 0 && most > 0;
    if (!sorted && q->filter_count == 0) {
        for (; out->count < most; out->count++)
            out->rows[out->count] = (uint32_t)(q->offset + out->count);
        out->total = source.rows;
        return ERR_OK;
    }
    scan s = {.query = q, .source = source, .wanted = q->criteria, .arena = arena_child(a)};
    if (!s.arena)
        return err_nomem(err);
    TRY(sorted ? pick_sorted(&s, out, err) : pick_filtered(&s, out, err));
    arena_free(s.arena);
    return ERR_OK;
}

/* Fetching them. */

typedef struct {
    uint32_t row, place;
} placed_row;

static int compare_placed_rows(const void *a, const void *b)
{
    uint32_t a_row = ((const placed_row *)a)->row, b_row = ((const placed_row *)b)->row;
    return (a_row > b_row) - (a_row < b_row);
}

/* Copies rows from several batches into one table, in the source's order so that each is fetched once. */
static err_code copy_rows(scan *s, answer *picked, err_info *err)
{
    placed_row *order = arena_array(s->arena, picked->count, sizeof *order);
    table *copy = table_take(s->arena, s->wanted, nullptr, 0);
    if (!order || !copy)
        return err_nomem(err);
    for (uint32_t place = 0; place < picked->count; place++)
        order[place] = (placed_row){picked->rows[place], place};
    qsort(order, picked->count, sizeof *order, compare_placed_rows);

    while (copy->rows < picked->count) {
        const table *batch;
        TRY(scan_seek(s, order[copy->rows].row, err));
        TRY(scan_project(s, s->wanted, &batch, err));
        for (; copy->rows < picked->count && order[copy->rows].row < s->first + batch->rows; copy->rows++) {
            placed_row next = order[copy->rows];
            for (size_t i = 0; i < batch->column_count; i++)
                column_push_cell(s->arena, copy->columns[i], batch->columns[i], next.row - s->first);
            picked->rows[next.place] = (uint32_t)copy->rows;
        }
        TRY(arena_status(s->arena, err));
    }
    picked->from = copy;
    return ERR_OK;
}

static err_code find_answer(const table_query *q, table_source source, arena *a, answer *out, err_info *err)
{
    TRY(pick_rows(q, source, a, out, err));
    if (out->count == 0)
        return ERR_OK;
    size_t lowest = SIZE_MAX, highest = 0;
    for (size_t i = 0; i < out->count; i++) {
        lowest = size_min(lowest, out->rows[i]);
        highest = size_max(highest, out->rows[i]);
    }
    scan s = {.query = q, .source = source, .wanted = q->shown, .arena = a};
    TRY(scan_seek(&s, lowest, err));
    if (highest >= s.first + s.batch->rows)
        return copy_rows(&s, out, err);
    for (size_t i = 0; i < out->count; i++)
        out->rows[i] -= (uint32_t)s.first;
    return scan_project(&s, q->shown, &out->from, err);
}

err_code table_query_page(const table_query *q, table_source source, arena *a, table_page *out, err_info *err)
{
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    answer found;
    TRY(find_answer(q, source, scratch, &found, err));
    size_t end = q->offset + found.count;
    *out = (table_page){.rows = table_take(a, found.from, found.rows, found.count),
                        .total = found.total,
                        .next_offset = found.count > 0 && end < found.total ? end : 0};
    arena_free(scratch);
    return arena_status(a, err);
}

/* Exports. */

struct table_cursor {
    scan scan;
    size_t to_skip, given;
    answer sorted;
    arena *batch_arena;
};

err_code table_cursor_new(const table_query *q, table_source source, arena *a, table_cursor **out,
                          err_info *err)
{
    table_cursor *cursor = arena_array(a, 1, sizeof *cursor);
    if (!cursor)
        return err_nomem(err);
    *cursor = (table_cursor){.scan = {.query = q, .source = source, .wanted = q->needed, .arena = a}};
    if (q->sort_key_count > 0)
        TRY(find_answer(q, source, a, &cursor->sorted, err));
    else if (q->filter_count > 0)
        cursor->to_skip = q->offset;
    else
        cursor->scan.next_row = q->offset;
    *out = cursor;
    return ERR_OK;
}

const table *table_cursor_schema(const table_cursor *cursor)
{
    return cursor->scan.query->shown;
}

static err_code next_unsorted(table_cursor *cursor, answer *out, err_info *err)
{
    scan *s = &cursor->scan;
    while (out->count == 0 && s->next_row < s->source.rows && cursor->given < s->query->limit) {
        TRY(scan_block(s, err));
        size_t skipped = size_min(cursor->to_skip, s->count);
        cursor->to_skip -= skipped;
        out->rows = s->rows + skipped;
        out->count = size_min(s->count - skipped, s->query->limit - cursor->given);
    }
    return out->count > 0 ? scan_project(s, s->query->shown, &out->from, err) : ERR_OK;
}

err_code table_cursor_next(table_cursor *cursor, const table **batch, err_info *err)
{
    arena_free(cursor->batch_arena);
    cursor->batch_arena = nullptr;
    *batch = nullptr;

    answer next = cursor->sorted;
    if (cursor->scan.query->sort_key_count > 0) {
        next.rows += cursor->given;
        next.count = size_min(next.count - cursor->given, QUERY_BLOCK);
    } else {
        TRY(next_unsorted(cursor, &next, err));
    }
    if (next.count == 0)
        return ERR_OK;
    cursor->given += next.count;
    cursor->batch_arena = arena_child(cursor->scan.arena);
    if (!cursor->batch_arena)
        return err_nomem(err);
    bool is_a_run =
        cursor->scan.query->sort_key_count == 0 && next.rows[next.count - 1] - next.rows[0] == next.count - 1;
    *batch = is_a_run ? table_slice(cursor->batch_arena, next.from, next.rows[0], next.count)
                      : table_take(cursor->batch_arena, next.from, next.rows, next.count);
    return *batch ? ERR_OK : err_nomem(err);
}
