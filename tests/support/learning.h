/* Small tables and trained models, for the tests of src/ml. All is in test_arena. */
#ifndef TESTS_SUPPORT_LEARNING_H
#define TESTS_SUPPORT_LEARNING_H

#include "ml/ml.h"
#include "support/suite.h"

extern const ml_limits test_ml_limits;

/* From a header such as "name:t,age:i" and lines of cells, with no quoting. The types are t (text),
 * i (integer), b (boolean), d (a date, in days) and by default number. An empty cell is missing. */
table *typed_table(const char *text);

/* Columns x0, x1... of Gaussian clusters that lie far apart. Row r is in cluster r % clusters. */
table *blob_table(size_t rows, size_t cols, size_t clusters, uint64_t seed);

/* Adds a text column in which row r holds names[r % count], as coded text. */
column *add_category(table *t, const char *name, const char *const *names, size_t count);

/* JSON in which ' stands for ". */
json_t *quoted_json(const char *text);

typedef struct {
    ml_artifact artifact;
    ml_model *model;
} trained;

/* Checks the job, gives the fit only the columns that it asked for, and opens the model. */
err_code try_training(const json_t *job, const table *data, team *t, arena *a, trained *out, err_info *err);

/* The same for quoted_json, where it must succeed or fail. */
trained train_model(const char *job, const table *data);
err_code training_error(const char *job, const table *data);

const table *predictions(trained m, const table *rows);
const column *model_column(trained m, const char *table_name, const char *name);

/* NaN for null. */
double model_metric(trained m, const char *name);

/* A member of the report, as JSON in which ' stands for ". */
const char *report_text(trained m, const char *key);

/* Rows as JSON objects, in which ' stands for ". */
const char *rows_text(const table *t, size_t first, size_t count);

#define assert_holds(text, words) ck_assert_msg(strstr(text, words), "%.600s lacks %s", text, words)

#endif
