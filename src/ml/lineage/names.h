/* Keeps the names of one version's groups distinct. */
#ifndef ML_LINEAGE_NAMES_H
#define ML_LINEAGE_NAMES_H

#include "table/table.h"

typedef struct {
    span text;
    int64_t number;
    bool has_priority;
} name_claim;

/* A text column `name` with a row for each claim. Of those that differ only in case, one with priority or
 * else the first stays as it is, and the others get their number added. Null when out of memory. */
[[nodiscard]] column *names_settle(const name_claim *claims, size_t count, arena *a);

#endif
