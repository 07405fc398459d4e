/* Names for segments, made from their traits. */
#ifndef ML_SEGMENTS_NAMES_H
#define ML_SEGMENTS_NAMES_H

#include "ml/segments/rule.h"
#include "ml/segments/traits.h"

typedef struct {
    const binned_customers *customers;
    const trait *traits;
    const segment_rule *rules;
    bool is_rfm;
} name_sources;

/* Gives a name for each segment: the shortest that no other has. */
[[nodiscard]] err_code names_find(const name_sources *sources, arena *a, const char ***out, err_info *err);

#endif
