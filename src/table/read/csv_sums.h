/* Tells a totals row by its arithmetic. */
#ifndef TABLE_READ_CSV_SUMS_H
#define TABLE_READ_CSV_SUMS_H

#include "table/read/csv_dialect.h"
#include "table/read/source.h"

typedef enum {
    SUMS_NO,
    SUMS_PERHAPS, /* Its amounts are the sums, but so few that it could be chance. */
    SUMS_YES,
} sums_verdict;

/* Compares the amounts of `line` with the sums of `rows`, the text of the rows above it. For an ordinary
 * row it stops within the first few. */
[[nodiscard]] err_code csv_check_sums(const source *rows, size_t first_row, const csv_dialect *d,
                                      const csv_line *line, const cursor *like, sums_verdict *out);

#endif
