/* Customers whose features are alike. */
#ifndef ML_SEGMENTS_LOOKALIKES_H
#define ML_SEGMENTS_LOOKALIKES_H

#include "ml/neighbors/neighbors.h"
#include "ml/recommend/recommend.h"

/* The `depth` others nearest to a customer, with a similarity of 1 / (1 + distance). */
[[nodiscard]] err_code lookalikes_find(const neighbor_index *positions, size_t customer, size_t depth,
                                       arena *a, similar_customers *out, err_info *err);

#endif
