#include "table/keys.h"

static span key_at(const column *c, size_t row)
{
    if (c->type == COLUMN_TEXT)
        return column_text(c, row);
    size_t size = column_value_size(c->type);
    return (span){(const char *)c->values + row * size, size};
}

void keys_add(dictionary *keys, const column *c)
{
    for (size_t row = 0; row < c->rows; row++)
        if (!column_is_missing(c, row))
            dictionary_add(keys, key_at(c, row));
}

err_code keys_find_others(const dictionary *keys, const column *c, arena *a, uint32_t **rows, size_t *count,
                          err_info *err)
{
    uint32_t *others = arena_array(a, c->rows, sizeof *others);
    if (!others)
        return err_nomem(err);
    size_t found = 0;
    bool is_other = false;
    for (size_t row = 0; row < c->rows; row++) {
        span key = key_at(c, row);
        if (row == 0 || !span_equal(key, key_at(c, row - 1))) /* The lines of one order stand together. */
            is_other = dictionary_find(keys, key) == NOT_FOUND;
        others[found] = (uint32_t)row;
        found += is_other;
    }
    *rows = others;
    *count = found;
    return ERR_OK;
}
