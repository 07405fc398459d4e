/* Splits CSV into cells. A quote is special only at the start of a cell, so `12" tray` is plain text.
 * Spaces around a cell are no part of it. A row ends at LF, CRLF or CR, and empty lines are no rows. */
#ifndef TABLE_READ_CSV_SPLIT_H
#define TABLE_READ_CSV_SPLIT_H

#include "table/read/cursor.h"

/* The delimiter of a file with one column. No text holds it. */
#define NO_DELIMITER '\0'

typedef struct {
    size_t count;
    span first;
    bool overflows; /* A cell past the wanted width has a value. */
    bool has_quotes;
} csv_shape;

/* Reads one row and the line ends after it. Cell i goes to targets[i][row] if i is below `width`.
 * A space as `delimiter` stands for any run of spaces. */
[[nodiscard]] err_code csv_split_row(cursor *c, char delimiter, span *const *targets, size_t width,
                                     size_t row, csv_shape *out);

/* A row with all of its cells, for the few that get a closer look. */
typedef struct {
    span text; /* Without its line end. */
    span *cells;
    size_t count;
    size_t filled; /* Cells that have a value. */
    size_t extent; /* Cells up to the last of those. */
} csv_line;

/* The cells point into the view or the cursor's arena. */
[[nodiscard]] err_code csv_split_line(cursor *c, char delimiter, csv_line *out);

static inline bool csv_is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

void csv_skip_empty_lines(cursor *c);

/* The first place in [from, end) where a row may start, or `end`. The byte before `from` is readable. */
const char *csv_guess_row(const char *from, const char *end);

#endif
