/* Numbers the things that a column names again and again: the customers, orders or items of order lines. */
#ifndef ML_GROUPS_H
#define ML_GROUPS_H

#include "table/table.h"

constexpr uint32_t NO_GROUP = UINT32_MAX;

typedef struct {
    size_t count;
    uint32_t *of_row; /* In the order of first appearance; NO_GROUP where the cell is missing. */
    column *ids;      /* A row for each: text, or integers with `is_id`. 17850.0 is 17850. */
} groups;

/* Customers and orders are told apart by their exact spelling. */
[[nodiscard]] err_code groups_find(const column *c, arena *a, groups *out, err_info *err);

/* Items that differ only in case, outer spaces or Unicode form are one, under their commonest spelling. */
[[nodiscard]] err_code groups_find_items(const column *c, arena *a, groups *out, err_info *err);

/* Finds items by a name that a user gave, by the same rule. Threads may share it. Null when out of memory. */
typedef struct item_index item_index;
[[nodiscard]] item_index *item_index_new(arena *a, const column *ids);

/* The item's row, or NOT_FOUND. A failure is left in `scratch`. */
size_t item_index_find(const item_index *index, span name, arena *scratch);

#endif
