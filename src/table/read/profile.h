/* What a dataset's description says about the values of one column. It is worked out for each block on any
 * thread, and the blocks' profiles are merged in order. */
#ifndef TABLE_READ_PROFILE_H
#define TABLE_READ_PROFILE_H

#include "base/json.h"
#include "table/table.h"

/* Zeroed, it is the profile of no values. */
typedef struct {
    size_t present; /* Values that are not missing. A block may lack the column altogether. */
} profile;

profile profile_of(const column *c);

/* `more` may come from a block of integers while `p` comes from numbers, or the other way round. */
void profile_merge(profile *p, const profile *more);

/* The entry in "columns" for the schema's column `c`, in a dataset of `rows` rows. NULL when out of memory.
 */
MUST_CHECK json_t *profile_describe(const profile *p, const column *c, size_t rows);

#endif
