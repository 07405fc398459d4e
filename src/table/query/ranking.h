/* Finds the first rows in a sort order, holding about twice as many as are wanted. */
#ifndef TABLE_QUERY_RANKING_H
#define TABLE_QUERY_RANKING_H

#include "table/table.h"

typedef struct {
    size_t column; /* Among the query's criteria. */
    bool descending;
} sort_key;

typedef struct ranking ranking;

/* Ranks up to `most_rows` rows of tables with the columns of `criteria`, of which the first `wanted` (at
 * least one) matter. Ties keep their order, and missing cells come last either way. null when out of memory.
 */
[[nodiscard]] ranking *ranking_new(arena *a, const table *criteria, const sort_key *keys, size_t key_count,
                                   size_t wanted, size_t most_rows);

/* Takes at most QUERY_BLOCK `rows` of a batch whose first row is number `first`. Numbers must rise. */
[[nodiscard]] err_code ranking_add(ranking *r, const table *batch, size_t first, const uint32_t *rows,
                                   size_t count, err_info *err);

/* The numbers of the rows in places [offset, offset + count), which must be wanted and have been added. */
void ranking_finish(ranking *r, size_t offset, size_t count, uint32_t *out);

#endif
