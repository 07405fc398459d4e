/* Splits CSV into cells. A quote is special only at the start of a cell, so `12" tray` is plain text.
 * A row ends at LF, CRLF or CR, and empty lines are no rows. */
#ifndef TABLE_READ_CSV_H
#define TABLE_READ_CSV_H

#include "table/read/fields.h"
#include "table/read/layout.h"

/* Reads one row and the line ends after it. Cell i goes to targets[i][row] if i is below `width`.
 * Gives the number of cells that the row has. */
MUST_CHECK err_code csv_split_row(cursor *c, char delimiter, span *const *targets, size_t width, size_t row,
                                  size_t *count);

void csv_skip_empty_lines(cursor *c);

typedef struct {
    const csv_dialect *dialect;
    span **targets; /* The cells of the field that each of the header's names stands for. */
} csv_reader;

MUST_CHECK err_code csv_reader_init(csv_reader *r, const csv_dialect *dialect, field_set *fields,
                                    err_info *err);

/* Reads one row, which must be as wide as the header, into the fields' cells at `row`. */
MUST_CHECK err_code csv_read_row(const csv_reader *r, cursor *c, size_t row);

/* The first place in [from, end) where a row may start, or `end`. The byte before `from` is readable. */
const char *csv_guess_row(const char *from, const char *end);

#endif
