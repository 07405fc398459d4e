/* Everything that the server may know about learning: tables go in, and tables and a report come out. */
#ifndef ML_ML_H
#define ML_ML_H

#include "base/dictionary.h"
#include "base/json.h"
#include "base/team.h"
#include "table/read.h"
#include "table/table.h"

/* Picks the vector kernels: `forced` is "base", "avx2" or "avx512", or null for the processor's best.
 * Call it before any thread starts. Gives the chosen name in `chosen`. */
[[nodiscard]] err_code ml_choose_instruction_set(const char *forced, const char **chosen, err_info *err);

/* A row for each algorithm, with `name`, `summary` and `params`; null when out of memory. */
[[nodiscard]] table *ml_algorithms(arena *a);

/* By algorithm, the `params` that the columns' names suggest. A new reference, or null. */
json_t *ml_guess_params(const table *schema);

/* Training. */

typedef struct {
    size_t features; /* After encoding; "--max-features". */
    size_t clusters; /* "--max-k". */
    size_t rules;    /* "--max-rules". */
} ml_limits;

typedef struct ml_spec ml_spec;

/* Checks a job's fields (`algorithm`, `params`, `features`, `exclude`, `keep`, `id`, `target`, `scale`,
 * `seed`) as far as the dataset's summary allows. `caller_fields`, ended by null, are the other keys that
 * the object may have. The spec borrows `fields` and `dataset`. */
[[nodiscard]] err_code ml_spec_parse(const json_t *fields, const char *const *caller_fields,
                                     const table_summary *dataset, ml_limits limits, arena *a, ml_spec **out,
                                     err_info *err);

/* The first of those checks, which needs no dataset: that every key of `fields` is known. */
[[nodiscard]] err_code ml_spec_check_names(const json_t *fields, const char *const *caller_fields, arena *a,
                                           err_info *err);

/* The part of the dataset's schema that a fit needs loaded. */
const table *ml_spec_columns(const ml_spec *spec);

typedef struct {
    const char *name; /* A leading '_' makes a table private. */
    table *table;
} named_table;

/* What a user calls the cluster or segment with that number. */
typedef struct {
    int64_t number;
    const char *name;
} ml_given_name;

/* All that is stored of a model. */
typedef struct {
    json_t *report; /* {"algorithm", "params", "features", "ignored", "metrics", "warnings", "tables"}. */
    named_table *tables;
    size_t table_count;
    const ml_given_name *given_names; /* Common to all of the model's versions. A fit gives none. */
    size_t given_name_count;
} ml_artifact;

/* What a new version inherits from the model's earlier ones. */
typedef struct {
    const ml_artifact *live; /* Or null. */
    size_t unused_number;    /* No version has had a cluster with this number or a higher one. */
} ml_history;

/* Takes the team's progress up to ML_FIT_PROGRESS. The artifact may share columns with `data`. */
constexpr double ML_FIT_PROGRESS = 0.9;
[[nodiscard]] err_code ml_fit(const ml_spec *spec, const table *data, const ml_history *history, team *t,
                              arena *a, ml_artifact *out, err_info *err);

/* Serving. A model lives in the arena that opened it and never changes, so threads may share it. */

typedef struct ml_model ml_model;

/* Checks and indexes an artifact, which it borrows. One that makes no sense is ERR_CORRUPT. */
[[nodiscard]] err_code ml_open(const ml_artifact *artifact, team *t, arena *a, ml_model **out, err_info *err);

/* How to read the rows for ml_predict. */
const table_binding *ml_model_inputs(const ml_model *model);

/* Roughly the nanoseconds that predicting one row takes. */
double ml_model_row_cost(const ml_model *model);

typedef struct {
    const table *rows;
    const name_value *options; /* Those of the query that are the algorithm's own. */
    size_t option_count;
    team *team;
} ml_question;

/* A row of `id` (if `rows` has it), the predict fields and `warnings` for each of `rows`. */
[[nodiscard]] err_code ml_predict(const ml_model *model, const ml_question *question, arena *a, table **out,
                                  err_info *err);

/* A public table, or ERR_NOT_FOUND with the names that there are. */
[[nodiscard]] err_code ml_model_table(const ml_model *model, const char *name, const table **out,
                                      err_info *err);

/* The row of a public table whose first column holds `id`, or ERR_NOT_FOUND. */
[[nodiscard]] err_code ml_model_find(const ml_model *model, const char *name, span id, const table **out,
                                     size_t *row, err_info *err);

/* One more than the highest number of its clusters or segments; 0 if it has none. */
size_t ml_model_unused_number(const ml_model *model);

/* The ids that both versions have, in different segments: `id`, `segment`, `name`, `previous_segment` and
 * `previous_name`. No rows unless the rows of both have ids and names. The table borrows from the models. */
[[nodiscard]] err_code ml_model_changes(const ml_model *before, const ml_model *after, team *t, arena *a,
                                        table **out, err_info *err);

/* Checks that the row `id` of the table `table_name` is a cluster or segment that may be called `name`,
 * which is valid UTF-8. `out` has the name without outer spaces. */
[[nodiscard]] err_code ml_model_check_name(const ml_model *model, const char *table_name, span id, span name,
                                           arena *a, ml_given_name *out, err_info *err);

/* A view: similar customers, say, or recommendations for a cart. */
typedef struct {
    const char *name;
    const char *table, *id;       /* The row that it is about, if any. */
    const json_t *body;           /* The object that it answers, if any. */
    const char *const *arguments; /* The parts of the path that its usage has in braces. */
    const name_value *options;    /* Those of the query that are not about paging or the format. */
    size_t option_count;
    size_t depth;  /* The most rows to give. */
    int64_t stamp; /* Tells this stored model from every other. */
} ml_view_request;

/* The best rows first. ERR_NOT_FOUND names the views that there are. */
[[nodiscard]] err_code ml_model_view(const ml_model *model, const ml_view_request *request, arena *a,
                                     table **out, err_info *err);

/* Erasure. */

typedef struct {
    const char *column;
    const dictionary *ids;        /* The people, as that column spells them. */
    const table *rows;            /* Their rows of the dataset, as it is now. */
    const dictionary *own_values; /* Text in those rows that is theirs alone. */
    const json_t *spec;           /* Of the job that made the model. */

    /* Those rows' numbers in the dataset, rising from 1. Null if it has lost or moved rows since the model
     * was trained, other than by erasures. */
    const column *row_numbers;
} ml_erasure;

typedef struct {
    dictionary *ids;  /* The people, as the model's rows name them. */
    bool is_numbered; /* Those names are only numbers, which no prediction knows. */
    bool is_changed;
    bool is_untraceable; /* It may have more rows of theirs, which nothing leads to. */
} ml_erased;

/* The text in some rows that stands nowhere else in their dataset, in any case or spacing. */
typedef struct ml_value_search ml_value_search;
[[nodiscard]] ml_value_search *ml_value_search_new(const table *rows, arena *a);

/* Takes the dataset's other rows, a part at a time. */
[[nodiscard]] err_code ml_value_search_exclude(ml_value_search *search, const table *others, team *t,
                                               err_info *err);

/* Adds what is left of one of the rows' text columns to `values`. */
[[nodiscard]] err_code ml_value_search_collect(const ml_value_search *search, const column *c,
                                               dictionary *values, err_info *err);

/* Changes the artifact's tables and report. ERR_CORRUPT if it was damaged, or if too little is left
 * to open. */
[[nodiscard]] err_code ml_erase(ml_artifact *artifact, const ml_erasure *request, arena *a, ml_erased *out,
                                err_info *err);

/* Images. */

typedef struct {
    span file;     /* A PNG or a JPEG. */
    size_t colors; /* 2 to 256. */
    bool dithers;
    size_t most_pixels; /* "--max-image-pixels". */
    team *team;
} ml_image_request;

/* Appends an indexed PNG. */
[[nodiscard]] err_code ml_quantize_png(const ml_image_request *request, arena *a, buffer *out, err_info *err);

/* Its colours in sRGB, the commonest first: `color`, `red`, `green`, `blue`, `alpha` and `share`. */
[[nodiscard]] err_code ml_quantize_colors(const ml_image_request *request, arena *a, table **out,
                                          err_info *err);

#endif
