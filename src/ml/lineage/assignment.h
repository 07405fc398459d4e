/* The one-to-one pairing of rows with columns that has the greatest total weight. */
#ifndef ML_LINEAGE_ASSIGNMENT_H
#define ML_LINEAGE_ASSIGNMENT_H

#include "base/arena.h"
#include "base/team.h"

typedef struct {
    size_t row, col;
    int64_t weight; /* Above 0. */
} pairing;

/* The pairs that are allowed, in any order. Start with no `pairs`. */
typedef struct {
    size_t rows, cols;
    pairing *pairs;
    size_t count, capacity;
} assignment;

/* A failure is left in the arena. */
void assignment_allow(assignment *problem, pairing pair, arena *a);

/* Sets col_of_row[row] for each row that gets a column, and leaves the others as they are. Exact. */
[[nodiscard]] err_code assignment_solve(assignment *problem, team *t, arena *a, size_t *col_of_row,
                                        err_info *err);

#endif
