/* Turns cells into the values of a column, a batch at a time. */
#ifndef TABLE_READ_CONVERT_H
#define TABLE_READ_CONVERT_H

#include "table/read/evidence.h"

/* Makes room for `rows` rows in a column that was zeroed, given a type, and only filled here.
 * If it has to grow, it grows to `expected_rows` at once. */
[[nodiscard]] err_code convert_reserve(arena *a, column *c, size_t rows, size_t expected_rows, err_info *err);

/* Appends padded cells, for which there must be room, read as `how` says. An empty one is missing.
 * If `is_inferring`, `seen` learns all that the cells have to show, given that it has had the column's first
 * value. `refused` is the first cell that has no value in the type, or NOT_FOUND; such rows are left missing.
 */
typedef struct {
    verdict how;
    evidence *seen;
    bool is_inferring;
} conversion;
[[nodiscard]] err_code convert_cells(arena *a, column *c, const span *cells, size_t count, conversion by,
                                     size_t *refused, err_info *err);

/* Appends all rows of a column of the same type. */
[[nodiscard]] err_code convert_append(arena *a, column *c, const column *more, err_info *err);

/* Says why convert_cells refused a cell of that column, and gives ERR_INVALID. */
err_code convert_refusal(const column *c, span cell, err_info *err);

#endif
