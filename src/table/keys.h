/* The set of a column's values, for dropping the rows of other tables that have one of them. */
#ifndef TABLE_KEYS_H
#define TABLE_KEYS_H

#include "table/table.h"

typedef struct key_set key_set;

/* null when out of memory. */
[[nodiscard]] key_set *keys_new(arena *a);

/* Adds the values that are not missing. A failure is left in the set's arena. */
void keys_add(key_set *keys, const column *c);

/* Lists the rows of `c`, a column of the same type, whose value is not among the keys. */
[[nodiscard]] err_code keys_find_others(const key_set *keys, const column *c, arena *a, uint32_t **rows,
                                        size_t *count, err_info *err);

#endif
