#include "table/read/profile.h"

profile profile_of(const column *c)
{
    size_t present = 0;
    switch (c->type) {
    case COLUMN_INTEGER:
    case COLUMN_DATETIME:
        for (size_t row = 0; row < c->rows; row++)
            present += c->integers[row] != MISSING_INTEGER;
        break;
    case COLUMN_NUMBER:
        for (size_t row = 0; row < c->rows; row++)
            present += !isnan(c->numbers[row]);
        break;
    case COLUMN_BOOLEAN:
        for (size_t row = 0; row < c->rows; row++)
            present += c->booleans[row] != MISSING_BOOLEAN;
        break;
    default:
        for (size_t row = 0; row < c->rows; row++)
            present += column_text(c, row).size > 0;
    }
    return (profile){present};
}

void profile_merge(profile *p, const profile *more)
{
    p->present += more->present;
}

json_t *profile_describe(const profile *p, const column *c, size_t rows)
{
    return json_pack("{s:s, s:s, s:I}", "name", c->name, "type", column_type_name(c->type), "missing",
                     (json_int_t)(rows - p->present));
}
