/* A column's format and caveat. */
#include "table/table.h"

enum {
    PACKED_ORDER = 3,
    PACKED_POINT = 1 << 2,
    PACKED_COMMA = 1 << 3,
    PACKED_DATE_NUMBERS = 1 << 4,
    PACKED_LONG_INTEGERS = 1 << 5,
    PACKED_BLANK = 1 << 6,
};

unsigned column_format_pack(column_format format)
{
    unsigned bits = format.date_order;
    bits |= format.decimal == '.' ? PACKED_POINT : 0;
    bits |= format.decimal == ',' ? PACKED_COMMA : 0;
    bits |= format.has_date_numbers ? PACKED_DATE_NUMBERS : 0;
    bits |= format.has_long_integers ? PACKED_LONG_INTEGERS : 0;
    bits |= format.is_blank ? PACKED_BLANK : 0;
    return bits;
}

bool column_format_unpack(uint64_t bits, column_format *out)
{
    *out = (column_format){.has_date_numbers = bits & PACKED_DATE_NUMBERS,
                           .has_long_integers = bits & PACKED_LONG_INTEGERS,
                           .is_blank = bits & PACKED_BLANK};
    if ((bits & PACKED_ORDER) <= ORDER_MDY)
        out->date_order = (date_order)(bits & PACKED_ORDER);
    if (bits & (PACKED_POINT | PACKED_COMMA))
        out->decimal = bits & PACKED_POINT ? '.' : ',';
    return column_format_pack(*out) == bits;
}

static err_code refuse_type(const column *c, const char *wanted, const char *field, err_info *err)
{
    if (c->caveat)
        err_field(err, field, "'%s' must hold %s, but is text, since %s.", c->name, wanted, c->caveat);
    else
        err_field(err, field, "'%s' must hold %s, but its type is %s.", c->name, wanted,
                  column_type_name(c->type));
    return err_at_column(err, c->name);
}

err_code column_demand_numbers(const column *c, const char *field, err_info *err)
{
    bool fits = c->type == COLUMN_INTEGER || c->type == COLUMN_NUMBER || c->type == COLUMN_FLOAT;
    return fits ? ERR_OK : refuse_type(c, "numbers", field, err);
}

err_code column_demand_dates(const column *c, const char *field, err_info *err)
{
    return c->type == COLUMN_DATETIME ? ERR_OK : refuse_type(c, "dates", field, err);
}
