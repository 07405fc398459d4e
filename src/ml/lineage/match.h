/* Decides which of the live version's groups live on, and as which of the new ones. */
#ifndef ML_LINEAGE_MATCH_H
#define ML_LINEAGE_MATCH_H

#include "ml/lineage/moves.h"

/* `forebears` comes with NOT_FOUND for each new group, and gets the old group of those that have one.
 * `moves` is empty without ids. */
[[nodiscard]] err_code match_groups(const ml_training *training, const generation *old,
                                    const generation *young, move_list moves, size_t *forebears,
                                    err_info *err);

#endif
