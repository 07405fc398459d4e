/* Finds rows by id. */
#ifndef TABLE_INDEX_H
#define TABLE_INDEX_H

#include "table/table.h"

typedef struct column_index column_index;

/* Indexes an integer or text column, which it borrows. null when out of memory. Threads may share it. */
[[nodiscard]] column_index *column_index_new(arena *a, const column *c);

/* The first row whose cell is spelled exactly `id`, or NOT_FOUND. */
size_t column_index_find(const column_index *index, span id);

/* The first row that repeats an earlier value, or NOT_FOUND. Missing cells are not indexed. */
size_t column_index_first_repeat(const column_index *index);

#endif
