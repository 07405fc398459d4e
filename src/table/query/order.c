#include "table/query/order.h"

#include <endian.h>

int64_t order_key_of_number(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int64_t magnitude = bits & INT64_MAX, sign = -(int64_t)(bits < 0);
    return isfinite(value) ? (magnitude ^ sign) - sign : MISSING_INTEGER;
}

static int64_t key_of_text(span text)
{
    uint64_t prefix = 0;
    if (text.size >= sizeof prefix) {
        memcpy(&prefix, text.data, sizeof prefix);
        prefix = be64toh(prefix);
    } else {
        for (size_t i = 0; i < text.size; i++)
            prefix |= (uint64_t)(unsigned char)text.data[i] << (56 - 8 * i);
    }
    return (int64_t)(prefix + (uint64_t)MISSING_INTEGER);
}

void order_keys(const column *c, const uint32_t *rows, size_t count, int64_t *keys)
{
    switch (c->type) {
    case COLUMN_NUMBER:
        for (size_t i = 0; i < count; i++)
            keys[i] = order_key_of_number(c->numbers[rows[i]]);
        break;
    case COLUMN_FLOAT:
        for (size_t i = 0; i < count; i++)
            keys[i] = order_key_of_number(c->floats[rows[i]]);
        break;
    case COLUMN_BOOLEAN:
        for (size_t i = 0; i < count; i++)
            keys[i] = c->booleans[rows[i]] == MISSING_BOOLEAN ? MISSING_INTEGER : c->booleans[rows[i]];
        break;
    case COLUMN_TEXT:
        for (size_t i = 0; i < count; i++)
            keys[i] = key_of_text(column_text(c, rows[i]));
        break;
    default:
        for (size_t i = 0; i < count; i++)
            keys[i] = c->integers[rows[i]];
    }
}

int order_compare_text(span a, span b)
{
    int order = memcmp(a.data, b.data, size_min(a.size, b.size));
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}
