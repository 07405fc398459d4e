/* The ids of a model's rows: found in the training data, and echoed by predictions. */
#ifndef ML_IDS_H
#define ML_IDS_H

#include "ml/algorithm.h"

/* A column with no gaps as text, or as integers with `is_id`. It may share the values. Null on failure. */
[[nodiscard]] column *ids_from_column(arena *a, const column *c);

/* Has the job's id loaded or, if it names none, every column that might be one. */
void ids_plan(ml_spec *spec);

typedef struct {
    const column *source; /* The data's column, or null if the ids are row numbers. */
    const column *values; /* Text, or integers with `is_id`: distinct, and none missing. */
} row_ids;

/* Takes the job's id, which is ERR_INVALID if it has gaps or repeats; else the first sound column that is
 * named like an id; else the row numbers from 1. The report gets `id_column`. */
[[nodiscard]] err_code ids_choose(ml_training *training, row_ids *out, err_info *err);

typedef struct {
    const char *name; /* Of the input column to echo, or null. */
    bool whole;       /* The model's ids are integers, so 17850.0 and 17,850 mean 17850. */
    char decimal;     /* Their decimal mark. */
} id_input;

/* Adds the model's id column to `inputs`, as optional text. A model of numbered rows echoes `id`. */
id_input ids_add_input(const ml_artifact *artifact, table *inputs);

/* Adds `id` to `answers` if `rows` has the column. A failure is left in the answers' arena. */
void ids_echo(id_input id, const table *rows, table *answers);

#endif
