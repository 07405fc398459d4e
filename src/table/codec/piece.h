/* One stored column on its way to its place in a joined one. Pieces do not overlap, so threads may fill
 * them in any order. */
#ifndef TABLE_CODEC_PIECE_H
#define TABLE_CODEC_PIECE_H

#include "table/codec/chunk.h"

typedef struct {
    const stored_column *from; /* null where the chunk lacks the column. */
    column *to;
    size_t row, rows;
    size_t entry;  /* The first entry of text. */
    size_t offset; /* The first byte of text, or item of a list. */
} piece;

/* Whether piece_fill can turn the one type into the other. */
bool piece_converts(column_type from, column_type to);

/* Fills the column but not its children, which are pieces of their own. False if the values are damaged. */
[[nodiscard]] bool piece_fill(const piece *p);

#endif
