/* Prints tables. */
#ifndef TABLE_WRITE_H
#define TABLE_WRITE_H

#include "base/buffer.h"
#include "base/team.h"
#include "table/table.h"

typedef enum { FORMAT_JSON, FORMAT_NDJSON, FORMAT_CSV } table_format;

typedef struct {
    table_format format;
    bool raw; /* CSV: leave text that a spreadsheet would run as a formula as it is. */
} write_options;

/* What comes before the rows: in CSV the header line, otherwise nothing. */
void table_write_header(const table *t, write_options options, buffer *out);

/* Appends rows [first, first + count): lines, or in FORMAT_JSON objects with commas between them. */
void table_write_rows(const table *t, size_t first, size_t count, write_options options, buffer *out);

/* Prints many rows of CSV or NDJSON on a team's threads, and keeps its buffers from call to call. */
typedef struct line_writer line_writer;

/* Borrows `t`. null when out of memory. */
[[nodiscard]] line_writer *line_writer_new(arena *a, team *t, write_options options);

/* Appends the same bytes as table_write_rows does for all of `rows`. */
[[nodiscard]] err_code line_writer_append(line_writer *w, const table *rows, buffer *out, err_info *err);

/* Appends one row's JSON members, without braces, so that a caller can add members of its own. */
void table_write_members(const table *t, size_t row, buffer *out);

/* Appends GeoJSON features with commas between them. The first two columns are the longitude and the
 * latitude, and the rest are properties. */
void table_write_features(const table *t, buffer *out);

/* Appends one cell as a JSON value. */
void column_write_json(const column *c, size_t row, buffer *out);

#endif
