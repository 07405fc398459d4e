/* Finds what stands below a CSV file's rows: notes, and totals. */
#ifndef TABLE_READ_CSV_FOOTER_H
#define TABLE_READ_CSV_FOOTER_H

#include "table/read/csv_dialect.h"
#include "table/read/source.h"

/* Shortens `text` to end with its last true row, and reports what it leaves out. The first row stays. */
[[nodiscard]] err_code csv_drop_footer(source *text, size_t first_row, const csv_dialect *d,
                                       const read_limits *limits, warning_list *warnings, err_info *err);

#endif
