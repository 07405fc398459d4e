/* Reads the rows of a CSV file whose dialect is known. */
#ifndef TABLE_READ_CSV_H
#define TABLE_READ_CSV_H

#include "table/read/csv_dialect.h"
#include "table/read/csv_oddities.h"
#include "table/read/fields.h"

typedef struct {
    const csv_dialect *dialect;
    span **targets; /* The cells of the field that each of the header's names stands for. */
    bool
        keeps_empty_rows; /* In a prediction without ids, whose answers are matched to rows by their place. */
} csv_reader;

[[nodiscard]] err_code csv_reader_init(csv_reader *r, const csv_dialect *dialect, field_set *fields,
                                       err_info *err);

/* Reads one row into the fields' cells at `row`, and says what is odd about it, which may be that it is
 * to be skipped. That depends on the row and the dialect alone. */
[[nodiscard]] err_code csv_read_row(const csv_reader *r, cursor *c, size_t row, csv_oddity *out);

#endif
