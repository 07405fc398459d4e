/* What an algorithm is to the rest of the program: this descriptor, and one line in registry.c.
 * The descriptor asks for no features, matrix or row table. An algorithm that wants them calls for them. */
#ifndef ML_ALGORITHM_H
#define ML_ALGORITHM_H

#include "ml/artifact.h"
#include "ml/erasure/erasing.h"
#include "ml/params.h"
#include "ml/spec.h"

/* One fit. */
typedef struct {
    const ml_spec *spec;
    const table *data; /* Has a row or more, and the columns that `plan` asked for. */
    void *params;      /* The report shows them as the fit leaves them, so it replaces each "auto". */
    const ml_history *history;
    team *team;
    arena *scratch; /* Ends with the fit. What the model keeps belongs in the draft's arena. */
    ml_draft draft;
} ml_training;

/* One model being opened. All that `open` makes belongs in `arena`, so there is nothing to close. */
typedef struct {
    const ml_algorithm *algorithm;
    const ml_artifact *artifact;
    team *team;
    arena *arena;

    /* For `open` to fill in. */
    const void *state; /* Given to `predict`, from many threads at once. */
    table *inputs;     /* The columns that `predict` reads; empty at first. */
    double row_cost;   /* Roughly the nanoseconds that it takes for a row. */
    bool merges_rows;  /* Its answers are not one for each row, so `predict` sets their count and ids. */
} ml_opening;

/* A table that a model works out on request. */
typedef struct {
    const char *table; /* The table whose row it is about; or null. */
    const char *name;

    /* For messages: its path below the model, unless it is about a row or answers a body. */
    const char *usage;
    const char *const *options; /* Its own query options, ended by null. Or null. */
    err_code (*run)(const void *state, const ml_view_request *request, size_t row, arena *a, table **out,
                    err_info *err);
} ml_view;

/* Where an algorithm that divides rows keeps its groups. It numbers them from 0 in the order of the groups'
 * table, with -1 for none. The shared code then gives them lasting numbers and names, in the tables and in
 * predictions, and adds `moves`. */
typedef struct {
    const char *number;       /* The column, in both tables and in predictions: "cluster". */
    const char *groups_table; /* With `center`, and `name`: "Cluster 3" where it is left missing. */
    const char *rows_table;   /* With `id` first. */

    /* If not null, `name` follows the number in rows and predictions, and this is the name of -1. The rows
     * then also get previous_<number>. */
    const char *ungrouped_name;
} ml_grouping;

struct ml_algorithm {
    const char *name, *summary;
    param_list params;

    /* The `params` that the columns' names suggest, as a new reference. Null if it makes no guesses. */
    json_t *(*guess)(const table *schema);

    /* At submission: checks the parameters against one another, and says which columns to load. */
    err_code (*plan)(ml_spec *spec, err_info *err);

    /* Fills in the draft. */
    err_code (*fit)(ml_training *training, err_info *err);

    /* Trusts nothing in the artifact. A new model is opened like a stored one. */
    err_code (*open)(ml_opening *opening, err_info *err);

    /* Adds the predict fields to `answers`, in its arena. It comes with a row for each of `rows`, and
     * their ids if they have any. Null for an algorithm that does not predict. */
    err_code (*predict)(const void *state, const ml_question *question, table *answers, err_info *err);
    const char *const *predict_options; /* Ended by null. Or null. */

    /* Takes people out of the private tables of an artifact that opens. Null if those hold nothing of one
     * row. */
    err_code (*erase)(ml_erasing *erasing, err_info *err);

    const void *variant;         /* What sets it apart from others that share its functions. */
    const ml_grouping *grouping; /* Or null. */
    const ml_view *views;
    size_t view_count;
};

/* Ended by null. */
extern const ml_algorithm *const ml_registry[];

/* The algorithm of that name, or null. */
const ml_algorithm *ml_algorithm_find(const char *name);

/* The same for a name that a user gave, or an ERR_INVALID with the nearest one. */
[[nodiscard]] err_code ml_algorithm_resolve(const char *name, const ml_algorithm **out, err_info *err);

#endif
