/* What cells and lines look like at a glance, before any column has a type or a number format. */
#ifndef TABLE_READ_CSV_LOOKS_H
#define TABLE_READ_CSV_LOOKS_H

#include "table/read/csv_split.h"

typedef enum {
    LOOK_BLANK,  /* Empty, or a mark such as NA. */
    LOOK_AMOUNT, /* 12, -1.5e3, $1,200, 7 % */
    LOOK_MOMENT, /* 2024-03-25, 25.3.2024, 14:30 */
    LOOK_WORDS,
} cell_look;

cell_look look_of_cell(span cell);

/* The look that most of a column's first values have. */
cell_look look_of_column(const csv_line *lines, size_t count, size_t position);

static inline bool look_is_numeric(cell_look look)
{
    return look == LOOK_AMOUNT || look == LOOK_MOMENT;
}

/* Whether any cell looks like an amount or a moment. */
bool line_has_numbers(const csv_line *line);

bool line_is_comment(const csv_line *line);

bool spells_total(span cell);

/* "Total", "Summe:" and the like, with nothing else. It is asked of every row, so most leave at once. */
static inline bool is_total_label(span cell)
{
    if (cell.size < 3)
        return false;
    char initial = (char)(cell.data[0] | ('a' - 'A'));
    return (initial == 't' || initial == 's' || initial == 'g') && spells_total(cell);
}

/* Whether its first value is such a label, and amounts alone follow. */
bool line_is_labelled_total(const csv_line *line);

#endif
