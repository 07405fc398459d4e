/* Writing a model's tables and report, and reading them back with checks. */
#ifndef ML_ARTIFACT_H
#define ML_ARTIFACT_H

#include "ml/matrix.h"
#include "ml/ml.h"

/* An artifact being written. A failure sticks, so a fit need not check these calls. */
typedef struct {
    arena *arena;
    ml_artifact artifact;
    bool failed;
} ml_draft;

ml_draft draft_new(arena *a, const char *algorithm);
[[nodiscard]] err_code draft_status(const ml_draft *draft, err_info *err);

/* Adds an empty table, or gives null. `name` is a string literal. */
table *draft_add_table(ml_draft *draft, const char *name, size_t rows);

/* Adds a table that holds a copy of `m`. */
void draft_add_matrix(ml_draft *draft, const char *name, matrix m);

/* These take over the reference to `value`, which may be the null of a failure. */
void draft_set(ml_draft *draft, const char *key, json_t *value);
void draft_append(ml_draft *draft, const char *key, json_t *value);
void draft_metric(ml_draft *draft, const char *name, json_t *value);

void draft_warn(ml_draft *draft, const char *format, ...) PRINTF_LIKE(2);

/* Reading. What is absent or of the wrong type is ERR_CORRUPT. */

/* Names the table that makes no sense. */
err_code artifact_damaged(const char *table_name, err_info *err);

/* The table of that name, or null. */
const table *artifact_find(const ml_artifact *artifact, const char *name);

[[nodiscard]] err_code artifact_column(const ml_artifact *artifact, const char *table_name, const char *name,
                                       column_type type, const column **out, err_info *err);

/* What draft_add_matrix stored: a row or more, of `cols` finite values. */
[[nodiscard]] err_code artifact_matrix(const ml_artifact *artifact, const char *name, size_t cols, arena *a,
                                       matrix *out, err_info *err);

#endif
