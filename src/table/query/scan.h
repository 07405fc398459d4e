/* Reads a source, holding one batch at a time. */
#ifndef TABLE_QUERY_SCAN_H
#define TABLE_QUERY_SCAN_H

#include "table/query/plan.h"

/* The caller sets the first five members, and zeroes the rest. */
typedef struct {
    const table_query *query;
    table_source source;
    const table *wanted; /* The columns to fetch. */
    arena *arena;
    size_t next_row;

    arena *batch_arena;
    const table *batch;
    size_t first; /* The number of the batch's first row. */

    const table *criteria;      /* Of the batch. */
    uint32_t rows[QUERY_BLOCK]; /* Within the batch: those of the last block that passed the filters. */
    size_t count;
} scan;

/* Makes `batch` one that holds the row. */
[[nodiscard]] err_code scan_seek(scan *s, size_t row, err_info *err);

/* Filters the next block of rows, of which perhaps none passes. `next_row` must be a row of the source. */
[[nodiscard]] err_code scan_block(scan *s, err_info *err);

/* The batch's columns that have the names of `columns`, in that order. They last as long as the batch. */
[[nodiscard]] err_code scan_project(const scan *s, const table *columns, const table **out, err_info *err);

#endif
