#include "table/read/json_names.h"

/* Each member repeats its object's name, so long names would let a small body fill the memory. */
enum { LONGEST_JOINED_NAME = 512 };

err_code json_join_names(cursor *c, span outer, span key, span *out)
{
    size_t size = outer.size + 1 + key.size;
    if (size > LONGEST_JOINED_NAME)
        return err_set(
            c->err, ERR_TOO_LARGE,
            "Nested keys join into a name of more than %d bytes. Send flatter rows or shorter keys.",
            LONGEST_JOINED_NAME);
    char *name = cursor_new_cell(c, size);
    if (!name)
        return err_nomem(c->err);
    memcpy(name, outer.data, outer.size);
    name[outer.size] = '.';
    memcpy(name + outer.size + 1, key.data, key.size);
    *out = (span){name, size};
    return ERR_OK;
}

bool json_is_within(span name, span outer)
{
    return name.size > outer.size && name.data[outer.size] == '.' &&
           span_equal((span){name.data, outer.size}, outer);
}

void json_blank_members(json_reader *r, span outer, size_t row)
{
    if (r->is_flat)
        return;
    r->is_flat = true;
    for (size_t i = 0; i < r->fields->count; i++) {
        field *f = r->fields->items[i];
        r->is_flat &= !strchr(f->column.name, '.');
        if (!f->cells[row].data && json_is_within(span_of(f->column.name), outer))
            f->cells[row] = (span){outer.data, 0};
    }
}

err_code json_refuse_repeat(const field *f, err_info *err)
{
    return err_column(err, f->column.name, "The row gives '%s' twice.", f->column.name);
}
