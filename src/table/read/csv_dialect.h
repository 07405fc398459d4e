/* How a CSV file is laid out, as its first lines and the user's options tell. */
#ifndef TABLE_READ_CSV_DIALECT_H
#define TABLE_READ_CSV_DIALECT_H

#include "table/read/csv_looks.h"
#include "table/read/warnings.h"

typedef struct {
    char delimiter;
    size_t width;
    const span *names;      /* Distinct, one for each column, and ended by NULs. */
    const span *header;     /* The names as the file spells them, or null if it has none. */
    const cell_look *looks; /* Of each column in the first rows. */
} csv_dialect;

/* What is known beforehand, and where guesses are reported. */
typedef struct {
    const read_options *options;
    const table_binding *binding; /* Or null. */
    warning_list *warnings;
} csv_context;

/* Reads what comes before the rows, and leaves the cursor at the first. If the view is cut short, nothing
 * has been reported yet. */
[[nodiscard]] err_code csv_read_dialect(cursor *c, const csv_context *context, csv_dialect *out);

#endif
