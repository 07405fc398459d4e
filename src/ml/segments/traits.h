/* How each segment differs from the whole base in each feature. All goes by ranks, so skew does not matter.
 */
#ifndef ML_SEGMENTS_TRAITS_H
#define ML_SEGMENTS_TRAITS_H

#include "ml/segments/bins.h"

typedef struct {
    const binned_feature *feature;
    bool is_known; /* If not, nobody in the segment has a value, and the rest is zero. */

    /* From -1 to 1. Of an ordered feature: the chance that a member is above a random customer, less that of
     * being below. Otherwise: share - overall_share, which for two values is the same thing. */
    double lean;

    double median, overall_median; /* Of an ordered feature. */
    size_t level;                  /* Of any other: the bin that the segment has most in excess. */
    double share, overall_share;
} trait;

/* Gives a trait for each feature in turn, of each segment in turn. */
[[nodiscard]] err_code traits_find(const binned_customers *customers, team *t, arena *a, trait **out,
                                   err_info *err);

/* From 0 to 1. It is 0 where the typical values would show no difference. */
double trait_strength(const trait *it);

/* Adds the column `traits`, with each segment's strongest few. */
[[nodiscard]] err_code traits_add(const binned_customers *customers, const trait *traits, arena *scratch,
                                  table *out, err_info *err);

#endif
