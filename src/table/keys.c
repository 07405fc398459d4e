#include "table/keys.h"

#include "base/dictionary.h"

struct key_set {
    dictionary *values;
    int64_t least,
        greatest; /* Of integers. New order numbers lie above most old ones, which saves hashing. */
};

key_set *keys_new(arena *a)
{
    key_set keys = {dictionary_new(a, 0), INT64_MAX, INT64_MIN};
    return keys.values ? arena_copy(a, &keys, 1, sizeof keys) : nullptr;
}

void keys_add(key_set *keys, const column *c)
{
    for (size_t row = 0; row < c->rows; row++) {
        if (column_is_missing(c, row))
            continue;
        dictionary_add(keys->values, column_key(c, row));
        if (c->type == COLUMN_INTEGER && c->integers[row] < keys->least)
            keys->least = c->integers[row];
        if (c->type == COLUMN_INTEGER && c->integers[row] > keys->greatest)
            keys->greatest = c->integers[row];
    }
}

err_code keys_find_others(const key_set *keys, const column *c, arena *a, uint32_t **rows, size_t *count,
                          err_info *err)
{
    uint32_t *others = arena_array(a, c->rows, sizeof *others);
    if (!others)
        return err_nomem(err);
    size_t found = 0;
    bool is_other = false;
    for (size_t row = 0; row < c->rows; row++) {
        if (c->type == COLUMN_INTEGER &&
            (c->integers[row] < keys->least || c->integers[row] > keys->greatest))
            is_other = true;
        else if (row == 0 ||
                 !span_equal(column_key(c, row), column_key(c, row - 1))) /* An order's lines adjoin. */
            is_other = dictionary_find(keys->values, column_key(c, row)) == NOT_FOUND;
        others[found] = (uint32_t)row;
        found += is_other;
    }
    *rows = others;
    *count = found;
    return ERR_OK;
}
