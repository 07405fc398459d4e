/* Gives the groups of any algorithm with a `grouping` numbers and names that last from version to version.
 * The groups' table stays in the algorithm's own order, so its numbers are also the map between the two. */
#ifndef ML_LINEAGE_LINEAGE_H
#define ML_LINEAGE_LINEAGE_H

#include "ml/algorithm.h"

/* After a fit: renumbers and names the draft's groups, and adds `moves` and previous_<number>. */
[[nodiscard]] err_code lineage_inherit(ml_training *training, err_info *err);

typedef struct {
    const ml_grouping *grouping;
    const column *numbers;
    const column *names; /* Of each group and then, if rows have names, of none. */
    const column *row_ids, *row_numbers, *row_names; /* Null unless the rows have both ids and names. */
} lineage;

/* `named` is the artifact as users see it: with their names, and with `name` in the rows. */
[[nodiscard]] err_code lineage_open(const ml_artifact *stored, const ml_algorithm *algorithm, arena *a,
                                    lineage *out, const ml_artifact **named, err_info *err);

/* Turns the algorithm's own numbers into lasting ones, and adds names. A failure is left in the arena. */
void lineage_translate(const lineage *l, table *answers);

/* As ml_model_changes. */
[[nodiscard]] err_code lineage_changes(const lineage *old, const lineage *young, team *t, arena *a,
                                       table **out, err_info *err);

/* Refuses a name that is not one short line, or that a group other than `group` has. */
[[nodiscard]] err_code lineage_check_name(const lineage *l, size_t group, span name, arena *a, err_info *err);

#endif
