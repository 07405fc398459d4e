/* What each column of a dataset is to an algorithm that learns from one row for each thing. */
#ifndef ML_ROLES_H
#define ML_ROLES_H

#include "ml/features/profile.h"
#include "ml/ids.h"

/* Has every column loaded that may have a role. ERR_INVALID if none can be a feature. */
[[nodiscard]] err_code roles_plan(ml_spec *spec, err_info *err);

typedef struct {
    row_ids ids;
    const column *target; /* Or null. */
    feature_list features;
} column_roles;

/* Settles the roles now that the values are known, and reports `features` and `ignored`. */
[[nodiscard]] err_code roles_assign(ml_training *training, column_roles *out, err_info *err);

/* Whether shared code adds a field of that name to the algorithm's rows. */
bool roles_reserves(const ml_algorithm *algorithm, const char *name);

/* Shares a column of the data with a table of the draft, adding `_input` to a name that is taken. Null when
 * out of memory. */
const column *roles_carry(const ml_training *training, table *rows, const column *c);

/* Adds the table `rows`: the ids, the columns of `fields`, which it shares, and those of `keep`. */
[[nodiscard]] err_code roles_add_rows(ml_training *training, const column_roles *roles, const table *fields,
                                      err_info *err);

#endif
