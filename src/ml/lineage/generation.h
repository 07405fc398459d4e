/* One version's groups, as its artifact has them. A group is a row of the groups' table. */
#ifndef ML_LINEAGE_GENERATION_H
#define ML_LINEAGE_GENERATION_H

#include "base/dictionary.h"
#include "ml/algorithm.h"

enum { UNGROUPED = -1 };

typedef struct {
    const ml_algorithm *algorithm;
    const table *groups, *rows;
    size_t count;
    const column *numbers, *names, *centers; /* Of the groups. */
    const column *row_numbers;
    const column *ids; /* Null if the rows are only numbered. */
    const dictionary *by_number;
} generation;

/* For an algorithm with a `grouping`. ERR_CORRUPT if the tables do not fit it. */
[[nodiscard]] err_code generation_read(const ml_artifact *artifact, const ml_algorithm *algorithm, arena *a,
                                       generation *out, err_info *err);

/* The group with that number or, if there is none, `count`. */
size_t generation_find(const generation *g, int64_t number);

/* The field of the centres that has the name and type of `like`, or null. */
const column *generation_feature(const generation *g, const column *like);

/* A copy of `own` in which each group has its entry of `numbers`. Null when out of memory. */
[[nodiscard]] column *numbers_translate(const column *numbers, const column *own, arena *a);

/* Gives the artifact its own list of tables, with a copy of `original` whose columns may be exchanged. */
[[nodiscard]] table *generation_edit(ml_artifact *artifact, const table *original, arena *a);

/* These take a null for `c`, whose failure the table's arena remembers. */
void columns_replace(table *t, const column *old, column *c);
void columns_insert_after(table *t, const char *name, column *c);

#endif
