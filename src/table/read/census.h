/* What the blocks of an upload add up to: its columns, their evidence and their profiles. */
#ifndef TABLE_READ_CENSUS_H
#define TABLE_READ_CENSUS_H

#include "table/read/fields.h"
#include "table/read/profile.h"

typedef struct {
    arena *arena;
    size_t rows;
    dictionary *names; /* Numbers the columns, in the order in which the text names them. */
    evidence *evidence;
    profile *profiles;
    size_t capacity;
    bool is_overturned; /* Some block was converted to a type that the rest of the evidence rules out. */
} census;

MUST_CHECK err_code census_init(census *c, arena *a, err_info *err);

/* Adds the next block. `profiles` has one for each field, or is NULL. */
MUST_CHECK err_code census_add(census *c, const field_set *fields, const profile *profiles, err_info *err);

/* A plan that starts each column from what the census has seen. Nothing may be added while it is in use. */
field_plan census_plan(const census *c);

MUST_CHECK err_code census_summarize(const census *c, arena *a, table_summary *out, err_info *err);

#endif
