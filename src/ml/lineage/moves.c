#include "ml/lineage/moves.h"

#include <stdlib.h>

#include "table/index.h"

enum { ROWS_PER_SLICE = 16384 };

typedef struct {
    const column_index *old_ids;
    const column *ids;
    size_t *old_rows;
} id_search;

static void find_old_rows(void *context, slice s)
{
    const id_search *job = context;
    char scratch[NUMBER_TEXT_MAX];
    for (size_t row = s.begin; row < s.end; row++)
        job->old_rows[row] = column_index_find(job->old_ids, column_spell(job->ids, row, scratch));
}

err_code moves_find_old_rows(const column *old_ids, const column *ids, team *t, arena *a, const size_t **out,
                             err_info *err)
{
    id_search search = {column_index_new(a, old_ids), ids, arena_array(a, ids->rows, sizeof(size_t))};
    if (!search.old_ids || !search.old_rows)
        return err_nomem(err);
    *out = search.old_rows;
    return parallel_for(t, ids->rows, ROWS_PER_SLICE, find_old_rows, &search, err);
}

typedef struct {
    arena *arena;
    dictionary *seen;
    move_list moves;
    size_t capacity;
} tally;

static err_code count_move(tally *counts, int64_t from, int64_t to, err_info *err)
{
    move_list *moves = &counts->moves;
    int64_t key[] = {from, to};
    size_t at = dictionary_add(counts->seen, (span){(const char *)key, sizeof key});
    if (at == counts->capacity) {
        counts->capacity = size_max(16, 2 * at);
        moves->items = arena_resize(counts->arena, moves->items, at, counts->capacity, sizeof(move));
    }
    if (at == NOT_FOUND || !moves->items)
        return err_nomem(err);
    if (at == moves->count)
        moves->items[moves->count++] = (move){from, to, 0};
    moves->items[at].count++;
    return ERR_OK;
}

err_code moves_trace(const generation *old, const generation *young, team *t, arena *a, int64_t *previous,
                     move_list *out, err_info *err)
{
    size_t rows = young->ids->rows;
    bool *stayed = arena_zeroed(a, old->ids->rows, sizeof *stayed);
    tally counts = {.arena = a, .seen = dictionary_new(a, 0)};
    if (!stayed || !counts.seen)
        return err_nomem(err);
    const size_t *old_rows;
    TRY(moves_find_old_rows(old->ids, young->ids, t, a, &old_rows, err));

    for (size_t row = 0; row < rows; row++) {
        size_t old_row = old_rows[row];
        int64_t from = MISSING_INTEGER;
        if (old_row != NOT_FOUND) {
            from = old->row_numbers->integers[old_row];
            stayed[old_row] = true;
        }
        if (previous)
            previous[row] = from;
        TRY(count_move(&counts, from, young->row_numbers->integers[row], err));
    }
    for (size_t row = 0; row < old->ids->rows; row++)
        if (!stayed[row])
            TRY(count_move(&counts, old->row_numbers->integers[row], MISSING_INTEGER, err));
    *out = counts.moves;
    return ERR_OK;
}

/* As unsigned, so that the groups come first. */
static int compare_numbers(int64_t a, int64_t b)
{
    return ((uint64_t)a > (uint64_t)b) - ((uint64_t)a < (uint64_t)b);
}

static int compare_moves(const void *left, const void *right)
{
    const move *a = left, *b = right;
    return a->from != b->from ? compare_numbers(a->from, b->from) : compare_numbers(a->to, b->to);
}

void moves_add_table(move_list moves, ml_draft *draft)
{
    table *t = draft_add_table(draft, "moves", moves.count);
    column *from = table_add(t, "from", COLUMN_INTEGER);
    column *to = table_add(t, "to", COLUMN_INTEGER);
    column *count = table_add(t, "count", COLUMN_INTEGER);
    if (!from || !to || !count)
        return;
    qsort(moves.items, moves.count, sizeof *moves.items, compare_moves);
    for (size_t i = 0; i < moves.count; i++) {
        from->integers[i] = moves.items[i].from;
        to->integers[i] = moves.items[i].to;
        count->integers[i] = (int64_t)moves.items[i].count;
    }
}
