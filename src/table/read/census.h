/* What the blocks of an upload add up to: its columns and their evidence. */
#ifndef TABLE_READ_CENSUS_H
#define TABLE_READ_CENSUS_H

#include "table/profile/profile.h"
#include "table/read/fields.h"

typedef struct {
    arena *arena;
    size_t rows;
    dictionary *names; /* Numbers the columns, in the order in which the text names them. */
    evidence *evidence;
    stray_tally **strays; /* null for a column that has none. */
    size_t capacity;
    bool is_json;
    bool is_overturned; /* Some block was converted to a type that the rest of the evidence rules out. */
} census;

[[nodiscard]] err_code census_init(census *c, arena *a, err_info *err);

/* Starts an empty census with the columns of the dataset that is appended to, if there is one. */
[[nodiscard]] err_code census_add_base(census *c, const premise_book *book, const read_limits *limits,
                                       err_info *err);

/* Adds the next block. */
[[nodiscard]] err_code census_add(census *c, const field_set *fields, err_info *err);

/* A plan that starts each column from what the census has seen. Nothing may be added while it is in use. */
field_plan census_plan(const census *c, const premise_book *book);

[[nodiscard]] err_code census_summarize(const census *c, const profile *values, arena *a, table_summary *out,
                                        err_info *err);

#endif
