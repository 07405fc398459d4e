/* Compares the centres of two versions' groups, on the features that both have. */
#ifndef ML_LINEAGE_LIKENESS_H
#define ML_LINEAGE_LIKENESS_H

#include "ml/lineage/generation.h"

typedef struct likeness likeness;

/* Numbers are measured in their standard deviations in `data` or, failing that, in the new rows' table.
 * `out` is null if no feature is shared. */
[[nodiscard]] err_code likeness_new(const generation *old, const generation *young, const table *data,
                                    team *t, arena *a, const likeness **out, err_info *err);

/* 1 for equal centres; 0 for those that are about as far apart as either is from its own neighbours. */
double likeness_of(const likeness *l, size_t old_group, size_t young_group);

#endif
