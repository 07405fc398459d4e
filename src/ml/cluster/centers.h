/* Each cluster's typical row, in the user's own columns and units. */
#ifndef ML_CLUSTER_CENTERS_H
#define ML_CLUSTER_CENTERS_H

#include "ml/cluster/partition.h"
#include "ml/features/profile.h"

/* Adds the struct `center` to a table with a row for each cluster. It holds the mean of a number or a date
 * and the commonest value of anything else, among the values that are present. */
[[nodiscard]] err_code cluster_add_centers(feature_list features, const partition *p, team *t, arena *scratch,
                                           table *clusters, err_info *err);

#endif
