/* Shortest augmenting paths (Jonker and Volgenant), over the allowed pairs alone. Each row also has a column
 * of its own, of weight 0, that stands for staying single. A search ends at the first free column, so rows
 * with a clear favourite cost almost nothing. */
#include "ml/lineage/assignment.h"

#include <stdlib.h>

typedef struct {
    int64_t price;
    const pairing *holder; /* Null while it is free. */

    size_t reached_in, settled_in; /* The search, counted from 1. */
    int64_t distance;
    const pairing *via;
} col_state;

typedef struct {
    int64_t distance;
    size_t col;
} lead;

typedef struct {
    const pairing *pairs; /* By row. */
    size_t *first_pair;   /* Of each row, and the end. */
    size_t *col_of_row;
    col_state *cols;

    size_t search;
    lead *heap;
    size_t *settled;
    size_t heap_size, settled_count;
} solver;

void assignment_allow(assignment *problem, pairing pair, arena *a)
{
    if (problem->count == problem->capacity) {
        size_t capacity = size_max(16, 2 * problem->capacity);
        pairing *pairs = arena_resize(a, problem->pairs, problem->capacity, capacity, sizeof *pairs);
        if (!pairs)
            return;
        problem->pairs = pairs;
        problem->capacity = capacity;
    }
    problem->pairs[problem->count++] = pair;
}

static void push_lead(solver *s, lead added)
{
    size_t at = s->heap_size++;
    for (; at > 0 && added.distance < s->heap[(at - 1) / 2].distance; at = (at - 1) / 2)
        s->heap[at] = s->heap[(at - 1) / 2];
    s->heap[at] = added;
}

static size_t pop_nearest(solver *s)
{
    size_t nearest = s->heap[0].col, at = 0;
    lead last = s->heap[--s->heap_size];
    for (size_t child = 1; child < s->heap_size; at = child, child = 2 * at + 1) {
        if (child + 1 < s->heap_size && s->heap[child + 1].distance < s->heap[child].distance)
            child++;
        if (last.distance <= s->heap[child].distance)
            break;
        s->heap[at] = s->heap[child];
    }
    s->heap[at] = last;
    return nearest;
}

static int64_t cost_of(const solver *s, const pairing *pair)
{
    return s->cols[pair->col].price - pair->weight;
}

static void reach_from(solver *s, size_t row, int64_t base)
{
    for (size_t i = s->first_pair[row]; i < s->first_pair[row + 1]; i++) {
        const pairing *pair = &s->pairs[i];
        col_state *col = &s->cols[pair->col];
        int64_t distance = base + cost_of(s, pair);
        if (col->reached_in == s->search && col->distance <= distance)
            continue;
        col->reached_in = s->search;
        col->distance = distance;
        col->via = pair;
        push_lead(s, (lead){distance, pair->col});
    }
}

static size_t find_free_col(solver *s, size_t row)
{
    s->search++;
    s->heap_size = s->settled_count = 0;
    reach_from(s, row, 0);
    for (;;) {
        size_t nearest = pop_nearest(s);
        col_state *col = &s->cols[nearest];
        if (!col->holder)
            return nearest;
        if (col->settled_in == s->search)
            continue;
        col->settled_in = s->search;
        s->settled[s->settled_count++] = nearest;
        reach_from(s, col->holder->row, col->distance - cost_of(s, col->holder));
    }
}

static void place_row(solver *s, size_t row)
{
    size_t col = find_free_col(s, row);
    for (size_t i = 0; i < s->settled_count; i++) {
        col_state *contested = &s->cols[s->settled[i]];
        contested->price += s->cols[col].distance - contested->distance;
    }
    s->col_of_row[row] = NOT_FOUND;
    while (col != NOT_FOUND) {
        const pairing *pair = s->cols[col].via;
        s->cols[col].holder = pair;
        col = s->col_of_row[pair->row];
        s->col_of_row[pair->row] = pair->col;
    }
}

static int compare_pairs(const void *left, const void *right)
{
    const pairing *a = left, *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    return (a->col > b->col) - (a->col < b->col);
}

err_code assignment_solve(assignment *problem, team *t, arena *a, size_t *col_of_row, err_info *err)
{
    size_t rows = problem->rows;
    for (size_t row = 0; row < rows; row++)
        assignment_allow(problem, (pairing){row, problem->cols + row, 0}, a);
    solver s = {
        .pairs = problem->pairs,
        .first_pair = arena_zeroed(a, rows + 1, sizeof *s.first_pair),
        .col_of_row = arena_array(a, rows, sizeof *s.col_of_row),
        .cols = arena_zeroed(a, problem->cols + rows, sizeof *s.cols),
        .heap = arena_array(a, problem->count, sizeof *s.heap),
        .settled = arena_array(a, rows, sizeof *s.settled),
    };
    TRY(arena_status(a, err));
    if (rows > 0)
        qsort(problem->pairs, problem->count, sizeof *problem->pairs, compare_pairs);
    for (size_t i = 0; i < problem->count; i++)
        s.first_pair[s.pairs[i].row + 1] = i + 1;

    for (size_t row = 0; row < rows; row++) {
        TRY(team_check(t, err));
        place_row(&s, row);
    }
    for (size_t row = 0; row < rows; row++)
        if (s.col_of_row[row] < problem->cols)
            col_of_row[row] = s.col_of_row[row];
    return ERR_OK;
}
