/* Weighted ids: the best of them, running sums for each, and rows of them as a sparse matrix. */
#ifndef ML_RECOMMEND_SPARSE_H
#define ML_RECOMMEND_SPARSE_H

#include "ml/algorithm.h"

/* An item or a shopper. The weight is finite and never negative. */
typedef struct {
    uint32_t id;
    float weight;
} weighted;

/* Moves the `wanted` heaviest to the front, and gives their count. Of equal weights the lower id wins. */
size_t heaviest(weighted *cells, size_t count, size_t wanted);

/* The same, and sorts those. */
size_t heaviest_first(weighted *cells, size_t count, size_t wanted);

/* Sums by id, at a cost that follows the ids added and not all those that exist. */
typedef struct {
    weighted *cells; /* In the order of first appearance. */
    size_t count;
    uint32_t *slots; /* A place in `cells` plus one, or 0. null if each id is in its own place. */
    size_t mask;
} sums;

/* With room for `most` distinct ids. A failure is left in the arena. */
sums sums_new(arena *a, size_t most);

/* With a cell for each id below `bound`, which is faster if a good share of them will be added. */
sums sums_of_all(arena *a, size_t bound);

/* The place of `id` in `cells`. A new one has no weight. */
static inline size_t sums_place(sums *s, uint32_t id)
{
    if (!s->slots)
        return id;
    size_t slot = (size_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> 32) & s->mask;
    while (s->slots[slot] && s->cells[s->slots[slot] - 1].id != id)
        slot = (slot + 1) & s->mask;
    if (!s->slots[slot]) {
        s->cells[s->count++] = (weighted){id, 0};
        s->slots[slot] = (uint32_t)s->count;
    }
    return s->slots[slot] - 1;
}

/* Row r is the `sizes[r]` cells from `starts[r]`, so a row can shrink in place. */
typedef struct {
    size_t rows;
    size_t *starts;
    uint32_t *sizes;
    weighted *cells;
} sparse;

/* Empty rows that all start at 0, and room for `cells`. */
[[nodiscard]] err_code sparse_new(arena *a, size_t rows, size_t cells, sparse *out, err_info *err);

/* Empty rows, each with room for `width` cells. */
[[nodiscard]] err_code sparse_of_width(arena *a, size_t rows, size_t width, sparse *out, err_info *err);

static inline weighted *sparse_row(const sparse *m, size_t row)
{
    return m->cells + m->starts[row];
}

static inline void sparse_push(sparse *m, size_t row, weighted cell)
{
    sparse_row(m, row)[m->sizes[row]++] = cell;
}

/* The ids of `m` are below `columns`. Those of each new row rise. */
[[nodiscard]] err_code sparse_transpose(const sparse *m, size_t columns, arena *a, sparse *out,
                                        err_info *err);

/* Adds a table of the first `rows` rows, each a list of `item` and `weight`. */
void sparse_store(const sparse *m, size_t rows, ml_draft *draft, const char *name);

/* Reads such a table, which must have `rows` rows, ids below `columns` and usable weights. */
[[nodiscard]] err_code sparse_load(ml_opening *opening, const char *name, size_t rows, size_t columns,
                                   sparse *out, err_info *err);

/* Whether a stored weight is one that training could give. Sums of products of these stay finite. */
static inline bool weight_is_sound(float weight)
{
    return weight >= 0 && weight <= 1e9F;
}

#endif
