/* The columns of a block while it is read. A tokenizer finds each by name and fills in a batch of its cells;
 * the batch is converted while it is still in the cache. */
#ifndef TABLE_READ_FIELDS_H
#define TABLE_READ_FIELDS_H

#include "base/dictionary.h"
#include "table/read.h"
#include "table/read/premises.h"
#include "table/read/strays.h"

enum { BATCH_ROWS_MAX = 120 };

/* Where columns and their types come from. */
typedef struct {
    const table_binding *binding; /* If null, every name is a column and its type is inferred. */
    const premise_book *premises;
    const dictionary *known;  /* Names that an earlier reading met, or null. */
    const evidence *evidence; /* What it saw of each. */
} field_plan;

typedef struct {
    column column;
    span *cells; /* Of the batch. `data` is null where a row does not name the field. */
    evidence evidence;
    stray_tally *strays; /* Or null. */
    size_t mentions;     /* How often a name led to it; 0 if neither the header nor any row has it. */
} field;

typedef struct {
    const field_plan *plan;
    const read_limits *limits;
    arena *arena;
    size_t batch_rows; /* The length of each array of cells. */
    span *ignored;     /* Takes the cells that no field wants. */

    field **items; /* In the schema's order, or else in the order in which they were named. */
    size_t count, capacity;
    dictionary *names;
    size_t likely; /* The field after the one that was found last. */

    /* Where the rows of the batch start, and the place in memory of the text's offset `view_offset`. */
    const char *const *row_starts;
    const char *view;
    size_t view_offset;

    size_t rows;   /* Converted so far. */
    bool is_stale; /* A type or a format changed under values that were already converted. */
} field_set;

[[nodiscard]] err_code fields_init(field_set *set, const field_plan *plan, const read_limits *limits,
                                   size_t batch_rows, arena *a, err_info *err);

/* The field for a name in the text, which may be new. null if the schema has no use for it. */
[[nodiscard]] err_code fields_find(field_set *set, span name, field **out, err_info *err);

void fields_clear_cells(field_set *set);

/* Converts a batch of `count` rows. `expected_rows` is a guess at the final number, to size the columns.
 * If a row of the batch is at fault, `fault` says which. */
[[nodiscard]] err_code fields_convert(field_set *set, size_t count, size_t expected_rows, size_t *fault,
                                      err_info *err);

/* Forgets the rows, and keeps the fields with their types. */
void fields_rewind(field_set *set);

#endif
