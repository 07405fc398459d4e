#include "ml/recommend/sparse.h"

#include <stdlib.h>

#include "base/random.h"

/* Floats that are not negative sort as their bits do. */
static uint64_t rank_of(weighted cell)
{
    uint32_t bits;
    memcpy(&bits, &cell.weight, sizeof bits);
    return (uint64_t)bits << 32 | ~cell.id;
}

static void swap_cells(weighted *x, weighted *y)
{
    weighted held = *x;
    *x = *y;
    *y = held;
}

/* Brings to the front the cells that beat a bar, and gives their number, or `count` if they are too few.
 * A sample sets the bar so that about twice the wanted number pass. */
static size_t shortlist(weighted *cells, size_t count, size_t wanted)
{
    enum { SAMPLE = 128, LEAST_RANK = 4, WORTHWHILE = 8 };
    if (count < WORTHWHILE * size_max(wanted, SAMPLE))
        return count;
    weighted sample[SAMPLE];
    for (size_t i = 0; i < SAMPLE; i++)
        sample[i] = cells[i * (count / SAMPLE)];
    uint64_t bar =
        rank_of(sample[heaviest_first(sample, SAMPLE, LEAST_RANK + 2 * wanted * SAMPLE / count) - 1]);
    size_t passed = 0;
    for (size_t i = 0; i < count; i++)
        if (rank_of(cells[i]) > bar)
            swap_cells(&cells[i], &cells[passed++]);
    return passed >= wanted ? passed : count;
}

/* Quickselect. It always swaps, since a branch on the comparison would be mispredicted half of the time. */
size_t heaviest(weighted *cells, size_t count, size_t wanted)
{
    rng pivots = rng_new(0, 0);
    size_t low = 0, high = shortlist(cells, count, wanted);
    while (low < wanted && wanted < high) {
        swap_cells(&cells[low + rng_below(&pivots, high - low)], &cells[high - 1]);
        uint64_t pivot = rank_of(cells[high - 1]);
        size_t split = low;
        for (size_t i = low; i < high - 1; i++) {
            bool is_heavier = rank_of(cells[i]) > pivot;
            swap_cells(&cells[i], &cells[split]);
            split += is_heavier;
        }
        swap_cells(&cells[split], &cells[high - 1]);
        if (split < wanted)
            low = split + 1;
        else
            high = split;
    }
    return size_min(count, wanted);
}

static int compare_ranks(const void *x, const void *y)
{
    uint64_t first = rank_of(*(const weighted *)x), second = rank_of(*(const weighted *)y);
    return (first < second) - (first > second);
}

size_t heaviest_first(weighted *cells, size_t count, size_t wanted)
{
    size_t kept = heaviest(cells, count, wanted);
    qsort(cells, kept, sizeof *cells, compare_ranks);
    return kept;
}

sums sums_new(arena *a, size_t most)
{
    size_t slots = 2;
    while (slots < 2 * most)
        slots *= 2;
    return (sums){.cells = arena_array(a, most, sizeof(weighted)),
                  .slots = arena_zeroed(a, slots, sizeof(uint32_t)),
                  .mask = slots - 1};
}

sums sums_of_all(arena *a, size_t bound)
{
    sums all = {.cells = arena_array(a, bound, sizeof(weighted)), .count = bound};
    for (uint32_t id = 0; all.cells && id < bound; id++)
        all.cells[id] = (weighted){id, 0};
    return all;
}

err_code sparse_new(arena *a, size_t rows, size_t cells, sparse *out, err_info *err)
{
    *out = (sparse){.rows = rows,
                    .starts = arena_zeroed(a, rows, sizeof *out->starts),
                    .sizes = arena_zeroed(a, rows, sizeof *out->sizes),
                    .cells = arena_array(a, cells, sizeof *out->cells)};
    return out->starts && out->sizes && out->cells ? ERR_OK : err_nomem(err);
}

err_code sparse_of_width(arena *a, size_t rows, size_t width, sparse *out, err_info *err)
{
    TRY(sparse_new(a, rows, rows * width, out, err));
    for (size_t row = 0; row < rows; row++)
        out->starts[row] = row * width;
    return ERR_OK;
}

static size_t count_cells(const sparse *m, size_t rows)
{
    size_t count = 0;
    for (size_t row = 0; row < rows; row++)
        count += m->sizes[row];
    return count;
}

err_code sparse_transpose(const sparse *m, size_t columns, arena *a, sparse *out, err_info *err)
{
    TRY(sparse_new(a, columns, count_cells(m, m->rows), out, err));
    for (size_t row = 0; row < m->rows; row++)
        for (size_t i = 0; i < m->sizes[row]; i++)
            out->sizes[sparse_row(m, row)[i].id]++;
    for (size_t id = 0, start = 0; id < columns; id++) {
        out->starts[id] = start;
        start += out->sizes[id];
        out->sizes[id] = 0;
    }
    for (uint32_t row = 0; row < m->rows; row++) {
        const weighted *cells = sparse_row(m, row);
        for (size_t i = 0; i < m->sizes[row]; i++)
            sparse_push(out, cells[i].id, (weighted){row, cells[i].weight});
    }
    return ERR_OK;
}

void sparse_store(const sparse *m, size_t rows, ml_draft *draft, const char *name)
{
    arena *a = draft->arena;
    column *list = table_add(draft_add_table(draft, name, rows), "items", COLUMN_LIST);
    column *pairs = column_add_child(a, list, "pair", COLUMN_STRUCT);
    if (!pairs)
        return;
    pairs->rows = count_cells(m, rows);
    column *ids = column_add_child(a, pairs, "item", COLUMN_INTEGER);
    column *weights = column_add_child(a, pairs, "weight", COLUMN_FLOAT);
    if (!ids || !weights)
        return;
    pairs->rows = 0;
    for (size_t row = 0; row < rows; row++) {
        const weighted *cells = sparse_row(m, row);
        for (size_t i = 0; i < m->sizes[row]; i++, pairs->rows++) {
            ids->integers[pairs->rows] = cells[i].id;
            weights->floats[pairs->rows] = cells[i].weight;
        }
        column_end_row(a, list);
    }
}

static bool holds_pairs(const column *list)
{
    const column *pairs = list->children[0];
    return pairs->type == COLUMN_STRUCT && pairs->child_count == 2 &&
           pairs->children[0]->type == COLUMN_INTEGER && pairs->children[1]->type == COLUMN_FLOAT;
}

err_code sparse_load(ml_opening *opening, const char *name, size_t rows, size_t columns, sparse *out,
                     err_info *err)
{
    const column *list;
    TRY(artifact_column(opening->artifact, name, "items", COLUMN_LIST, &list, err));
    if (list->rows != rows || !holds_pairs(list))
        return artifact_damaged(name, err);
    const column *ids = list->children[0]->children[0], *weights = list->children[0]->children[1];
    TRY(sparse_new(opening->arena, rows, ids->rows, out, err));
    for (size_t row = 0; row < rows; row++) {
        out->starts[row] = list->offsets[row];
        for (size_t i = list->offsets[row]; i < list->offsets[row + 1]; i++) {
            if ((uint64_t)ids->integers[i] >= columns || !weight_is_sound(weights->floats[i]))
                return artifact_damaged(name, err);
            sparse_push(out, row, (weighted){(uint32_t)ids->integers[i], weights->floats[i]});
        }
    }
    return ERR_OK;
}
