#include "ml/neighbors/distinct.h"

#include "base/hash.h"

enum { HASH_GRAIN = 8192, HASHED_AT_ONCE = 64, LOOKAHEAD = 16, CHECK_EVERY = 1 << 16 };

typedef struct {
    matrix x;
    uint32_t *hashes;

    /* Open addressing. A slot is 0, or holds a row + 1 in the bits of `mask` and its hash in the others. */
    uint32_t *slots;
    uint32_t mask;
} row_set;

static uint32_t hash_row(const float *row, size_t cols)
{
    uint64_t hash = 0;
    for (size_t first = 0; first < cols; first += HASHED_AT_ONCE) {
        float values[HASHED_AT_ONCE];
        size_t count = size_min(HASHED_AT_ONCE, cols - first);
        for (size_t j = 0; j < count; j++)
            values[j] = row[first + j] + 0.0F; /* Turns -0 into 0. */
        hash = hash_mix(hash) ^ hash_keyed((span){(const char *)values, count * sizeof *values});
    }
    return (uint32_t)hash;
}

static void hash_rows(void *context, slice s)
{
    const row_set *set = context;
    for (size_t row = s.begin; row < s.end; row++)
        set->hashes[row] = hash_row(matrix_row(set->x, row), set->x.cols);
}

static bool rows_equal(matrix x, size_t one, size_t other)
{
    for (size_t j = 0; j < x.cols; j++)
        if (matrix_row(x, one)[j] != matrix_row(x, other)[j])
            return false;
    return true;
}

/* The earliest row that equals this one, which is added if there is none. */
static size_t find_or_add(row_set *set, size_t row)
{
    uint32_t mask = set->mask, tag = set->hashes[row] & ~mask;
    for (uint32_t at = set->hashes[row] & mask;; at = (at + 1) & mask) {
        uint32_t slot = set->slots[at];
        if (slot == 0) {
            set->slots[at] = tag | (uint32_t)(row + 1);
            return row;
        }
        if ((slot & ~mask) == tag && rows_equal(set->x, (slot & mask) - 1, row))
            return (slot & mask) - 1;
    }
}

err_code distinct_find(matrix x, team *t, arena *a, distinct_rows *out, err_info *err)
{
    size_t capacity = 16;
    while (capacity < 2 * x.rows && capacity <= UINT32_MAX)
        capacity *= 2;
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    uint32_t *counts = arena_array(a, x.rows, sizeof *counts);
    uint32_t *of_row = arena_array(a, x.rows, sizeof *of_row);
    uint32_t *first_rows = arena_array(scratch, x.rows, sizeof *first_rows);
    uint32_t *slots = arena_zeroed(scratch, capacity, sizeof *slots);
    if (!counts || !of_row || !first_rows || !slots)
        return err_nomem(err);

    /* A row's hash waits in `of_row` until its point is known. */
    row_set set = {.x = x, .hashes = of_row, .slots = slots, .mask = (uint32_t)(capacity - 1)};
    TRY(parallel_for(t, x.rows, HASH_GRAIN, hash_rows, &set, err));
    uint32_t found = 0;
    for (size_t row = 0; row < x.rows; row++) {
        if (row % CHECK_EVERY == 0)
            TRY(team_check(t, err));
        if (row + LOOKAHEAD < x.rows)
            __builtin_prefetch(&slots[set.hashes[row + LOOKAHEAD] & set.mask]);
        size_t first = find_or_add(&set, row);
        if (first == row) {
            first_rows[found] = (uint32_t)row;
            counts[found] = 1;
            of_row[row] = found++;
        } else {
            of_row[row] = of_row[first];
            counts[of_row[row]]++;
        }
    }
    *out = (distinct_rows){found == x.rows ? x : matrix_take(a, x, first_rows, found), counts, of_row};
    arena_free(scratch);
    return arena_status(a, err);
}
