/* Follows the rows' ids from one version to the next. */
#ifndef ML_LINEAGE_MOVES_H
#define ML_LINEAGE_MOVES_H

#include "ml/lineage/generation.h"

/* Numbers as each generation has them; MISSING_INTEGER for an id that it lacks. */
typedef struct {
    int64_t from, to;
    size_t count;
} move;

typedef struct {
    move *items;
    size_t count;
} move_list;

/* For each of `ids`, its row among `old_ids` or NOT_FOUND. */
[[nodiscard]] err_code moves_find_old_rows(const column *old_ids, const column *ids, team *t, arena *a,
                                           const size_t **out, err_info *err);

/* Both generations have ids. Also gives each of the new rows its old number in `previous`, unless null. */
[[nodiscard]] err_code moves_trace(const generation *old, const generation *young, team *t, arena *a,
                                   int64_t *previous, move_list *out, err_info *err);

/* Sorts them, and adds them as the table `moves`. */
void moves_add_table(move_list moves, ml_draft *draft);

#endif
