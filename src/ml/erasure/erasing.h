/* For an algorithm's `erase`, which takes people out of its private tables. The shared code has already taken
 * them out of the public table of rows. */
#ifndef ML_ERASURE_ERASING_H
#define ML_ERASURE_ERASING_H

#include "base/dictionary.h"
#include "ml/artifact.h"
#include "ml/spec.h"

typedef struct {
    const ml_algorithm *algorithm;
    ml_artifact artifact; /* Its tables may be replaced. */
    arena *arena;
    bool is_changed;

    /* Of the public table as it was. */
    size_t row_count;
    const uint32_t *kept;
    size_t kept_count;

    const table *erased; /* The people's rows of the dataset. */
    dictionary *secrets; /* Their ids and own values, in the columns that the model learnt from. */
} ml_erasing;

/* Keeps some of the `total` equal runs of rows that a table consists of; all if `kept` is null. Gives the
 * copy that takes its place, or null when out of memory. */
table *erasing_keep(ml_erasing *e, const char *table_name, const uint32_t *kept, size_t count, size_t total);

/* For a table that has so many rows for each of the public table's. One that is absent is passed over. */
[[nodiscard]] err_code erasing_drop_rows(ml_erasing *e, const char *table_name, err_info *err);

/* Replaces a table with a copy that may be changed, and gives that; null when out of memory. */
table *erasing_edit(ml_erasing *e, const char *table_name);

/* The erased rows as the model encodes them; none if the dataset no longer has its features. */
[[nodiscard]] err_code erasing_encode(ml_erasing *e, bool keeps_residues, matrix *out, err_info *err);

/* Removes one equal point for each of `points` from a stored matrix, and its rows from the `companions`, a
 * list ended by null. If the first of those has a `count`, a point that stands for more rows only
 * loses one. */
[[nodiscard]] err_code erasing_drop_points(ml_erasing *e, matrix points, const char *matrix_name,
                                           const char *const *companions, err_info *err);

/* What the shared code writes over a secret in the tables' cells, in the arena; any other text as it is. */
const char *erasing_blotted(ml_erasing *e, const char *text);

#endif
