/* The first lines of a CSV file, split by the delimiter that suits them best. */
#ifndef TABLE_READ_CSV_SAMPLE_H
#define TABLE_READ_CSV_SAMPLE_H

#include "table/read/csv_looks.h"

enum { SAMPLE_LINES = 48 };

typedef struct {
    char delimiter;
    size_t count;
    csv_line lines[SAMPLE_LINES]; /* Those with a value, up to the first that cannot be split. */
} csv_sample;

/* Guesses the delimiter if it is 0. It fails only if not even one line can be split, and otherwise leaves
 * the cursor where it is. */
[[nodiscard]] err_code csv_sample_take(cursor *c, char delimiter, csv_sample *out);

/* The commonest number of cells up to a line's last value; the larger of two that are as common. */
size_t csv_sample_width(const csv_sample *s);

#endif
