/* Turns cells into the values of a column, a batch at a time. */
#ifndef TABLE_READ_CONVERT_H
#define TABLE_READ_CONVERT_H

#include "table/read/evidence.h"

/* Makes room for `rows` rows in a column that was zeroed, given a type, and only filled here.
 * If it has to grow, it grows to `expected_rows` at once. */
MUST_CHECK err_code convert_reserve(arena *a, column *c, size_t rows, size_t expected_rows, err_info *err);

/* Appends padded cells, for which there must be room. An empty one is missing.
 * Cells that the column's type does not explain are added to `seen`. `refused` is the first that has no
 * value in that type, or NOT_FOUND; the rows of such cells are left missing. */
MUST_CHECK err_code convert_cells(arena *a, column *c, const span *cells, size_t count, evidence *seen,
                                  size_t *refused, err_info *err);

/* Appends all rows of a column of the same type. */
MUST_CHECK err_code convert_append(arena *a, column *c, const column *more, err_info *err);

/* What a cell of that type looks like, to end the sentence "It must be ...". */
const char *convert_expectation(column_type type);

#endif
