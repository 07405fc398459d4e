/* What a column's cells have shown about its type. Evidence only grows, and may be merged in any order. */
#ifndef TABLE_READ_EVIDENCE_H
#define TABLE_READ_EVIDENCE_H

#include "table/table.h"

/* Zeroed, it has seen no value. */
typedef struct {
    unsigned kinds; /* A bit for each cell_kind. */
} evidence;

void evidence_add(evidence *e, span cell);
void evidence_merge(evidence *e, const evidence *other);
bool evidence_is_empty(const evidence *e);

/* The narrowest type that loses nothing of any cell; text if there were none. */
column_type evidence_type(const evidence *e);

/* Whether values that were read by the type of `earlier` still stand now that `e`, which includes it, is
 * known. If not, their cells must be read again. */
bool evidence_upholds(const evidence *e, const evidence *earlier);

#endif
