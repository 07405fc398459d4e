/* Counts the rows that were skipped or mended, for one warning about each kind. */
#ifndef TABLE_READ_CSV_ODDITIES_H
#define TABLE_READ_CSV_ODDITIES_H

#include "table/read/source.h"
#include "table/read/warnings.h"

typedef enum {
    ODD_NONE,
    ODD_TRAILING_SEPARATOR,
    ODD_SHORT,
    ODD_NAMED_TOTAL,
    ODD_QUOTED_ROWS,

    /* Rows of the kinds from here on are skipped. */
    ODD_EMPTY,
    ODD_HEADER,
    ODD_COMMENT,
    ODD_SUBTOTAL,
    ODD_KINDS,
} csv_oddity;

static inline bool oddity_is_skipped(csv_oddity kind)
{
    return kind >= ODD_EMPTY;
}

typedef struct {
    size_t counts[ODD_KINDS];
    size_t first_offsets[ODD_KINDS];
} oddity_tally;

void oddities_add(oddity_tally *tally, csv_oddity kind, size_t offset);
void oddities_merge(oddity_tally *tally, const oddity_tally *later);
void oddities_warn(const oddity_tally *tally, const source *text, warning_list *warnings);

#endif
