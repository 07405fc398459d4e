/* Tells a marketer what each segment is: its name, its traits and a rule that picks it out. */
#ifndef ML_SEGMENTS_PORTRAITS_H
#define ML_SEGMENTS_PORTRAITS_H

#include "ml/algorithm.h"
#include "ml/cluster/partition.h"
#include "ml/features/profile.h"

typedef struct {
    /* In the user's units, with a row for each of the partition's, and named as in the table `customers`. */
    feature_list features;
    const partition *segments; /* It has no noise. */
    bool is_rfm;               /* The features are recency_days, frequency and monetary, in that order. */
} portrait_subjects;

/* Pushes a distinct name for each segment to the column `name` of `out`, which has a row for each, and adds
 * `traits`, `rule`, `rule_sql`, `rule_precision` and `rule_recall`. */
[[nodiscard]] err_code portraits_add(const portrait_subjects *subjects, team *t, arena *scratch, table *out,
                                     err_info *err);

#endif
