#include "table/read/cell.h"

#include "base/text.h"
#include "table/read/numeral.h"
#include "table/table.h"

/* A plus before this many digits marks a telephone number. */
enum { SHORTEST_PHONE_NUMBER = 7 };

static span without_zero_fraction(span cell)
{
    size_t size = cell.size;
    while (size > 0 && cell.data[size - 1] == '0')
        size--;
    return size > 0 && cell.data[size - 1] == '.' ? (span){cell.data, size - 1} : cell;
}

bool cell_parse_integer(span cell, int64_t *out)
{
    return number_parse_integer(without_zero_fraction(cell), out) && *out != MISSING_INTEGER;
}

bool cell_parse_boolean(span cell, int8_t *out)
{
    bool is_true = text_is(cell, "true");
    *out = (int8_t)is_true;
    return is_true || text_is(cell, "false");
}

/* For a cell that reads as a double. */
static cell_kind classify_number(span cell)
{
    size_t sign = *cell.data == '-' || *cell.data == '+', whole = 0;
    while (sign + whole < cell.size && is_digit(cell.data[sign + whole]))
        whole++;
    bool is_bare = sign + whole == cell.size;
    if (whole > 1 && cell.data[sign] == '0')
        return CELL_CODE;
    if (is_bare && *cell.data == '+' && whole >= SHORTEST_PHONE_NUMBER)
        return CELL_CODE;

    int64_t value;
    if (!cell_parse_integer(cell, &value))
        return is_bare ? CELL_CODE : CELL_DECIMAL;
    if (value > EXACT_INTEGER_MAX || value < -EXACT_INTEGER_MAX)
        return CELL_LONG_INTEGER;
    return is_bare ? CELL_INTEGER : CELL_DECIMAL;
}

cell_kind cell_classify(span cell)
{
    double number;
    int8_t boolean;
    int64_t instant;
    if (number_parse_double(cell, &number))
        return classify_number(cell);
    if (cell_parse_boolean(cell, &boolean))
        return CELL_BOOLEAN;
    return cell_parse_datetime(cell, &instant) ? CELL_DATETIME : CELL_TEXT;
}
