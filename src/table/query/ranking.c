/* Candidates collect until there are twice as many as wanted. Quickselect then keeps the better half, and
 * the worst of those turns away later rows with one comparison. Time is linear, plus sorting the page. */
#include "table/query/ranking.h"

#include "base/random.h"
#include "table/query/filter.h"
#include "table/query/order.h"

typedef struct {
    uint64_t rank; /* By the first key. */
    uint32_t row;  /* In the source. */
    uint32_t copy; /* In `copies`. */
} candidate;

struct ranking {
    arena *arena;
    const sort_key *keys;
    size_t key_count, wanted;
    candidate *candidates;
    size_t count, capacity;
    bool has_cutoff; /* Whether candidates[wanted - 1] is the worst that can still matter. */
    table *copies;   /* The candidates' criteria, in an arena of their own; null if ranks decide alone. */
    rng pivots;
};

ranking *ranking_new(arena *a, const table *criteria, const sort_key *keys, size_t key_count, size_t wanted,
                     size_t most_rows)
{
    size_t capacity = size_min(2 * size_min(wanted, most_rows) + (size_t)2 * QUERY_BLOCK, most_rows);
    ranking *r = arena_array(a, 1, sizeof *r);
    candidate *candidates = arena_array(a, capacity, sizeof *candidates);
    if (!r || !candidates)
        return nullptr;
    *r = (ranking){.arena = a,
                   .keys = keys,
                   .key_count = key_count,
                   .wanted = wanted,
                   .candidates = candidates,
                   .capacity = capacity};
    /* No order of rows can be prepared against pivots that differ in each process. */
    r->pivots = rng_new(hash_keyed(span_of("pivots")), 0);
    if (key_count == 1 && criteria->columns[keys[0].column]->type != COLUMN_TEXT)
        return r;
    arena *own = arena_child(a);
    r->copies = own ? table_take(own, criteria, nullptr, 0) : nullptr;
    return r->copies ? r : nullptr;
}

/* Comparing. */

/* Lower comes first. In both directions MISSING_INTEGER wraps round to the highest. */
static uint64_t rank_of(int64_t key, bool descending)
{
    return descending ? (uint64_t)INT64_MAX - (uint64_t)key : (uint64_t)key + (uint64_t)INT64_MAX;
}

static int compare_cells(const column *a, uint32_t a_row, const column *b, uint32_t b_row, bool descending)
{
    if (a->type == COLUMN_TEXT) {
        span a_text = column_text(a, a_row), b_text = column_text(b, b_row);
        bool reversed = descending || a_text.size == 0 || b_text.size == 0;
        return reversed ? order_compare_text(b_text, a_text) : order_compare_text(a_text, b_text);
    }
    int64_t a_key, b_key;
    order_keys(a, &a_row, 1, &a_key);
    order_keys(b, &b_row, 1, &b_key);
    if (a_key == b_key)
        return 0;
    return rank_of(a_key, descending) < rank_of(b_key, descending) ? -1 : 1;
}

/* Compares a row of `t` with a candidate of the same rank, by all keys. */
static int compare_tied(const ranking *r, const table *t, uint32_t row, candidate other)
{
    int order = 0;
    for (const sort_key *key = r->keys; order == 0 && key < r->keys + r->key_count; key++)
        order = compare_cells(t->columns[key->column], row, r->copies->columns[key->column], other.copy,
                              key->descending);
    return order;
}

static inline bool precedes(const ranking *r, candidate a, candidate b)
{
    if (a.rank != b.rank)
        return a.rank < b.rank;
    int order = r->copies ? compare_tied(r, r->copies, a.copy, b) : 0;
    return order != 0 ? order < 0 : a.row < b.row;
}

/* Sorting. */

/* Lomuto's scheme with no branch on the outcome. Gives the place of the pivot. */
static size_t partition(ranking *r, size_t begin, size_t end)
{
    candidate *all = r->candidates;
    size_t chosen = begin + rng_below(&r->pivots, end - begin), boundary = begin;
    candidate pivot = all[chosen];
    all[chosen] = all[end - 1];
    for (size_t i = begin; i < end - 1; i++) {
        candidate next = all[i];
        all[i] = all[boundary];
        all[boundary] = next;
        boundary += precedes(r, next, pivot);
    }
    all[end - 1] = all[boundary];
    all[boundary] = pivot;
    return boundary;
}

/* Quicksort of candidates [begin, end) that goes only as far as it must to settle the places [from, to). */
static void settle(ranking *r, size_t begin, size_t end, size_t from, size_t to)
{
    while (end - begin > 1 && begin < to && end > from) {
        size_t pivot = partition(r, begin, end);
        if (pivot - begin < end - pivot) {
            settle(r, begin, pivot, from, to);
            begin = pivot + 1;
        } else {
            settle(r, pivot + 1, end, from, to);
            end = pivot;
        }
    }
}

/* Collecting. */

static err_code drop_unwanted(ranking *r, err_info *err)
{
    settle(r, 0, r->count, r->wanted - 1, r->wanted);
    r->count = r->wanted;
    r->has_cutoff = true;
    if (!r->copies)
        return ERR_OK;

    arena *old = r->copies->arena, *own = arena_child(r->arena);
    uint32_t *kept = arena_array(old, r->count, sizeof *kept);
    if (!own || !kept)
        return err_nomem(err);
    for (size_t i = 0; i < r->count; i++) {
        kept[i] = r->candidates[i].copy;
        r->candidates[i].copy = (uint32_t)i;
    }
    r->copies = table_take(own, r->copies, kept, r->count);
    arena_free(old);
    return r->copies ? ERR_OK : err_nomem(err);
}

static inline bool is_cut_off(const ranking *r, uint64_t rank, const table *batch, uint32_t row)
{
    const candidate *cutoff = &r->candidates[r->wanted - 1];
    if (rank != cutoff->rank)
        return rank > cutoff->rank;
    return !r->copies || compare_tied(r, batch, row, *cutoff) >= 0;
}

err_code ranking_add(ranking *r, const table *batch, size_t first, const uint32_t *rows, size_t count,
                     err_info *err)
{
    if (r->count + count > r->capacity)
        TRY(drop_unwanted(r, err));
    int64_t keys[QUERY_BLOCK];
    order_keys(batch->columns[r->keys[0].column], rows, count, keys);
    for (size_t i = 0; i < count; i++) {
        uint64_t rank = rank_of(keys[i], r->keys[0].descending);
        if (r->has_cutoff && is_cut_off(r, rank, batch, rows[i]))
            continue;
        r->candidates[r->count] = (candidate){rank, (uint32_t)(first + rows[i]), (uint32_t)r->count};
        r->count++;
        for (size_t j = 0; r->copies && j < batch->column_count; j++)
            column_push_cell(r->copies->arena, r->copies->columns[j], batch->columns[j], rows[i]);
    }
    return r->copies ? arena_status(r->copies->arena, err) : ERR_OK;
}

void ranking_finish(ranking *r, size_t offset, size_t count, uint32_t *out)
{
    settle(r, 0, r->count, offset, offset + count);
    for (size_t i = 0; i < count; i++)
        out[i] = r->candidates[offset + i].row;
}
