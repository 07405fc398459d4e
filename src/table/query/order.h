/* The order of cells, which filters and sorting share. Text is ordered by code point. */
#ifndef TABLE_QUERY_ORDER_H
#define TABLE_QUERY_ORDER_H

#include "table/table.h"

/* A key is an integer that orders as its cell does, and MISSING_INTEGER for a cell that prints as null.
 * That of text stands for its first eight bytes only. */
int64_t order_key_of_number(double value);
void order_keys(const column *c, const uint32_t *rows, size_t count, int64_t *keys);

/* Negative, zero or positive, as strcmp. */
int order_compare_text(span a, span b);

#endif
