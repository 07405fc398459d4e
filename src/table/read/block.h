/* Reads a stretch of the text into typed columns. */
#ifndef TABLE_READ_BLOCK_H
#define TABLE_READ_BLOCK_H

#include "table/read/csv_oddities.h"
#include "table/read/fields.h"
#include "table/read/layout.h"
#include "table/read/warnings.h"

/* What all the blocks of one body share. */
typedef struct {
    const read_request *request;
    source text;
    layout layout;
    premise_book premises;
    field_plan plan;
    warning_list warnings;
    bool has_warned_of_oddities; /* The text may be read more than once. */
} reading;

/* Opens the body and reads its head. The plan holds only the premises and `binding`, which may be null. */
[[nodiscard]] err_code reading_open(const read_request *request, const table_binding *binding, arena *a,
                                    reading *out, err_info *err);

/* The bytes of text that make one block. */
size_t reading_block_bytes(const reading *r);

typedef struct {
    arena *arena;    /* The caller's: it owns the columns. */
    buffer *scratch; /* The caller's: for text that is not in memory. */

    size_t start, end; /* Offsets of the first row and of the one after the last. */
    field_set fields;
    oddity_tally oddities;

    size_t fault_offset; /* After a failure: where it lies, or NOT_FOUND if not in the text. */
    size_t fault_row;    /* Within the block, from 0. */
} block;

/* Reads the rows that start in [start, limit), given that one starts at `start`. To bound its memory, a
 * block of inferred columns may end sooner; so may any block before a very long row. It always advances. */
[[nodiscard]] err_code block_read(const reading *r, size_t start, size_t limit, block *b, err_info *err);

/* The same from the first place at or after `from` that looks like the start of a row. Only the block
 * before can prove that it is one. Gives false if no such place led to good rows. */
[[nodiscard]] bool block_guess(const reading *r, size_t from, size_t limit, block *b);

/* Adds the line and the row to the error of a block_read, and gives its code. */
err_code block_locate(const reading *r, const block *b, size_t rows_before, err_info *err);

#endif
