/* Filters, sorts and pages any table, also one that is too large to hold in memory. */
#ifndef TABLE_QUERY_H
#define TABLE_QUERY_H

#include "table/table.h"

/* Rows that can be fetched in batches. */
typedef struct {
    const table *schema;
    size_t rows;
    void *context;

    /* Gives a batch that holds row `row` and at least the columns of `wanted`, and the number of its first
     * row. The batch may live in `a`. */
    err_code (*fetch)(void *context, size_t row, const table *wanted, arena *a, const table **batch,
                      size_t *first, err_info *err);
} table_source;

/* Borrows `t`. */
table_source table_source_of(const table *t);

typedef struct table_query table_query;

/* Reads `limit`, `offset`, `columns`, `sort` and `where.*` from `options`, and leaves the others alone.
 * `default_limit` is SIZE_MAX for an export, which also lifts the cap on `limit`. */
[[nodiscard]] err_code table_query_parse(const name_value *options, size_t count, const table *schema,
                                         size_t default_limit, arena *a, table_query **out, err_info *err);

typedef struct {
    const table *rows;
    size_t total;       /* The rows that pass the filters. */
    size_t next_offset; /* 0 on the last page. */
} table_page;

[[nodiscard]] err_code table_query_page(const table_query *q, table_source source, arena *a, table_page *out,
                                        err_info *err);

/* The same rows a batch at a time, in bounded memory unless they must be sorted. */
typedef struct table_cursor table_cursor;
[[nodiscard]] err_code table_cursor_new(const table_query *q, table_source source, arena *a,
                                        table_cursor **out, err_info *err);

/* The columns that the batches have. */
const table *table_cursor_schema(const table_cursor *cursor);

/* Gives some thousands of rows, valid until the next call, or null at the end. Never an empty batch. */
[[nodiscard]] err_code table_cursor_next(table_cursor *cursor, const table **batch, err_info *err);

#endif
