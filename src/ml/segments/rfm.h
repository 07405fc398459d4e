/* Recency, frequency and monetary value, their scores from 1 to 5, and the groups that those make. */
#ifndef ML_SEGMENTS_RFM_H
#define ML_SEGMENTS_RFM_H

#include "base/json.h"
#include "ml/segments/order_lines.h"

enum { RFM_MEASURES = 3, RFM_CUTS = 4 };

/* For recency, frequency and monetary value: the highest value in each of the four lower bands. */
typedef struct {
    double limits[RFM_MEASURES][RFM_CUTS];
} rfm_cuts;

/* The columns up to RFM_MONETARY, each customer as of the later of `today` and their last line.
 * null when out of memory. */
[[nodiscard]] table *rfm_measure(const order_tally *tally, int32_t today, arena *a);

/* Bands that are as even as ties allow, among the customers with an order, of whom there must be one. */
[[nodiscard]] err_code rfm_find_cuts(const table *customers, team *t, arena *scratch, rfm_cuts *out,
                                     err_info *err);

/* Adds the scores and the group. */
[[nodiscard]] err_code rfm_score(table *customers, const rfm_cuts *cuts, err_info *err);

/* A new reference, or null: the limits under the name of each measure. */
json_t *rfm_cuts_json(const rfm_cuts *cuts);

#endif
