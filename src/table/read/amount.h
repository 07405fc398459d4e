/* Numbers as people write them: 1.234,50 €, $1,234.50, 1 234, 12,34,567, (80), 80-, −80 and 12%. */
#ifndef TABLE_READ_AMOUNT_H
#define TABLE_READ_AMOUNT_H

#include "base/span.h"

typedef struct {
    double number;
    int64_t integer; /* If `is_whole`. */
    bool is_whole;   /* It fits 64 bits and has no fraction but zeros, as 17850.0. */
    bool is_decimal; /* It is spelled with a fraction or an exponent. */
    bool is_long;    /* A whole number that a double might change. */
    bool is_code;    /* A number would lose its spelling: 0042, +4930123456, or too many digits. */
    uint32_t unit;   /* A bit of its own for each currency and for percent; 0 for none. */
} amount;

/* Reads a trimmed cell whose decimal mark is '.' or ','. A unit is dropped, so 12% is 12. */
[[nodiscard]] bool amount_read(span cell, char decimal, amount *out);

/* The same, but by the other mark if only that one makes a number of the cell. */
[[nodiscard]] bool amount_read_either(span cell, char decimal, amount *out);

static inline char other_decimal(char decimal)
{
    return decimal == ',' ? '.' : ',';
}

#endif
