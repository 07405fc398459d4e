/* Finds where the table starts among a file's first lines, and whether it has a header. */
#ifndef TABLE_READ_CSV_HEADER_H
#define TABLE_READ_CSV_HEADER_H

#include "table/read/csv_sample.h"

typedef struct {
    size_t line; /* Of the sample; those before it are titles. */
    bool is_header;
} table_start;

/* The sample has a line. The names of `binding`, which may be null, tell a header for sure. */
[[nodiscard]] err_code csv_find_start(const csv_sample *s, const read_options *options,
                                      const table_binding *binding, table_start *out, err_info *err);

/* Whether the first of `rows` gives the columns' units, as `,kg,[EUR]` does. */
bool csv_starts_with_units(const csv_line *rows, size_t count);

/* What a column with no name is called, before its number. */
#define UNNAMED_PREFIX "column_"

#endif
