#include "ml/groups.h"

#include "base/dictionary.h"
#include "base/text.h"
#include "ml/ids.h"

/* Numbers the values, and lists the first row of each. Lines of one order stand together, and coded text
 * repeats its entries, so most rows need no hashing. */
static err_code number_values(const column *c, arena *scratch, groups *out, uint32_t *first_rows,
                              err_info *err)
{
    dictionary *seen = dictionary_new(scratch, 0);
    uint32_t *entry_plus_one = arena_zeroed(scratch, c->codes ? c->entries : 0, sizeof *entry_plus_one);
    if (!seen || !entry_plus_one)
        return err_nomem(err);
    for (size_t row = 0; row < c->rows; row++) {
        uint32_t *known = c->codes ? &entry_plus_one[c->codes[row]] : nullptr;
        if (known && *known) {
            out->of_row[row] = *known - 1;
        } else if (!known && row > 0 && span_equal(column_key(c, row), column_key(c, row - 1))) {
            out->of_row[row] = out->of_row[row - 1];
        } else if (column_is_missing(c, row)) {
            out->of_row[row] = NO_GROUP;
        } else {
            size_t number = dictionary_add(seen, column_key(c, row));
            if (number == NOT_FOUND)
                return err_nomem(err);
            if (number == out->count)
                first_rows[out->count++] = (uint32_t)row;
            out->of_row[row] = (uint32_t)number;
            if (known)
                *known = (uint32_t)number + 1;
        }
    }
    return ERR_OK;
}

err_code groups_find(const column *c, arena *a, groups *out, err_info *err)
{
    arena *scratch = arena_child(a);
    uint32_t *first_rows = scratch ? arena_array(scratch, c->rows, sizeof *first_rows) : nullptr;
    *out = (groups){.of_row = arena_array(a, c->rows, sizeof *out->of_row)};
    if (!first_rows || !out->of_row)
        return err_nomem(err);
    TRY(number_values(c, scratch, out, first_rows, err));
    const column *values = column_take(a, c, first_rows, out->count);
    arena_free(scratch);
    out->ids = values ? ids_from_column(a, values) : nullptr;
    return out->ids ? ERR_OK : err_nomem(err);
}

struct item_index {
    dictionary *folded;
    uint32_t *number_of_row; /* In `folded`. */
    uint32_t *first_row;     /* Of each number. */
};

item_index *item_index_new(arena *a, const column *ids)
{
    item_index index = {dictionary_new(a, ids->rows), arena_array(a, ids->rows, sizeof(uint32_t)),
                        arena_array(a, ids->rows, sizeof(uint32_t))};
    buffer folded = {};
    for (size_t row = 0, count = 0; row < ids->rows && !arena_failed(a); row++) {
        char scratch[NUMBER_TEXT_MAX];
        folded.size = 0;
        text_fold(column_spell(ids, row, scratch), &folded);
        size_t number = dictionary_add(index.folded, buffer_span(&folded));
        if (number == count)
            index.first_row[count++] = (uint32_t)row;
        index.number_of_row[row] = (uint32_t)number;
    }
    bool failed = folded.failed || arena_failed(a);
    buffer_destroy(&folded);
    return failed ? arena_fail(a) : arena_copy(a, &index, 1, sizeof index);
}

size_t item_index_find(const item_index *index, span name, arena *scratch)
{
    buffer folded = {};
    text_fold(name, &folded);
    if (folded.failed)
        arena_fail(scratch);
    size_t number = dictionary_find(index->folded, buffer_span(&folded));
    buffer_destroy(&folded);
    return number == NOT_FOUND ? NOT_FOUND : index->first_row[number];
}

err_code groups_find_items(const column *c, arena *a, groups *out, err_info *err)
{
    TRY(groups_find(c, a, out, err));
    if (c->type != COLUMN_TEXT)
        return ERR_OK;
    const item_index *index = item_index_new(a, out->ids);
    uint32_t *uses = arena_zeroed(a, out->count, sizeof *uses);
    if (!index || !uses)
        return err_nomem(err);
    if (dictionary_count(index->folded) == out->count)
        return ERR_OK;

    for (size_t row = 0; row < c->rows; row++) {
        if (out->of_row[row] != NO_GROUP) {
            uses[out->of_row[row]]++;
            out->of_row[row] = index->number_of_row[out->of_row[row]];
        }
    }
    uint32_t *commonest = index->first_row;
    for (uint32_t spelling = 0; spelling < out->count; spelling++)
        if (uses[spelling] > uses[commonest[index->number_of_row[spelling]]])
            commonest[index->number_of_row[spelling]] = spelling;
    out->count = dictionary_count(index->folded);
    out->ids = column_take(a, out->ids, commonest, out->count);
    return out->ids ? ERR_OK : err_nomem(err);
}
