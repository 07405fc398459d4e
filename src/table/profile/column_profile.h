/* The profile of one column. While its different values fit a tally, that is all it needs and everything is
 * exact. Past that, numbers move to sketches, and text keeps its commonest values.
 * A want of memory makes these functions stop short; the arena remembers it. */
#ifndef TABLE_PROFILE_COLUMN_PROFILE_H
#define TABLE_PROFILE_COLUMN_PROFILE_H

#include "base/dictionary.h"
#include "table/profile/grid.h"
#include "table/profile/moments.h"
#include "table/profile/profile.h"
#include "table/profile/sample.h"
#include "table/profile/tally.h"

typedef struct {
    moments moments;
    int64_t least, greatest; /* Of integers and datetimes, which a double may not hold. */
    grid grid;
    sample sample;
} distribution;

typedef struct {
    column_type type; /* It says nothing until a value is present. */
    uint64_t present;
    tally tally;                /* Keyed by an integer itself, the bits of a number or the hash of a text. */
    distinct_sketch untallied;  /* It has no registers while the tally is complete. */
    distribution *distribution; /* Stands in for the tally of integers, numbers or datetimes. */
} column_profile;

struct profile {
    arena *arena;
    dictionary *names; /* Numbers the columns. */
    column_profile *columns;
    size_t capacity;
};

/* The named column; a new one gets a tally of `room`. Valid until the next call; null when out of memory. */
column_profile *profile_find_or_add(profile *p, span name, size_t room);

column_profile column_profile_empty(arena *a, size_t room);
void column_profile_add(column_profile *p, const column *c);
void column_profile_merge(column_profile *p, const column_profile *more);

/* Makes it a profile of the narrowest type that holds both its own values and those of `type`. */
void column_profile_widen(column_profile *p, column_type type);

/* Gives up exactness: makes `untallied` and, unless it is text, moves the tally to `distribution`. */
bool column_profile_sketch(column_profile *p);

static inline bool column_profile_is_exact(const column_profile *p)
{
    return !p->untallied.registers;
}

/* The value that a key of any type but text stands for. */
static inline double key_number(column_type type, uint64_t key)
{
    double number;
    memcpy(&number, &key, sizeof number);
    return type == COLUMN_NUMBER ? number : (double)(int64_t)key;
}

#endif
