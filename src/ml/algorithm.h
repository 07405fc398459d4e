/* What an algorithm is to the rest of the program: this descriptor, and one line in registry.c.
 * The descriptor asks for no features, matrix or row table. An algorithm that wants them calls for them. */
#ifndef ML_ALGORITHM_H
#define ML_ALGORITHM_H

#include "ml/artifact.h"
#include "ml/params.h"
#include "ml/spec.h"

/* One fit. */
typedef struct {
    const ml_spec *spec;
    const table *data; /* Has a row or more, and the columns that `plan` asked for. */
    void *params;      /* The report shows them as the fit leaves them, so it replaces each "auto". */
    team *team;
    arena *scratch; /* Ends with the fit. What the model keeps belongs in the draft's arena. */
    ml_draft draft;
} ml_training;

/* One model being opened. All that `open` makes belongs in `arena`, so there is nothing to close. */
typedef struct {
    const ml_artifact *artifact;
    team *team;
    arena *arena;

    /* For `open` to fill in. */
    const void *state; /* Given to `predict`, from many threads at once. */
    table *inputs;     /* The columns that `predict` reads; empty at first. */
    double row_cost;   /* Roughly the nanoseconds that it takes for a row. */
} ml_opening;

struct ml_algorithm {
    const char *name, *summary;
    param_list params;

    /* At submission: checks the parameters against one another, and says which columns to load. */
    err_code (*plan)(ml_spec *spec, err_info *err);

    /* Fills in the draft. */
    err_code (*fit)(ml_training *training, err_info *err);

    /* Trusts nothing in the artifact. A new model is opened like a stored one. */
    err_code (*open)(ml_opening *opening, err_info *err);

    /* Adds the predict fields to `answers`, in its arena. It comes with a row for each of `rows`, and
     * their ids if they have any. NULL for an algorithm that does not predict. */
    err_code (*predict)(const void *state, const table *rows, team *t, table *answers, err_info *err);
};

/* Ended by NULL. */
extern const ml_algorithm *const ml_registry[];

/* The algorithm of that name, or NULL. */
const ml_algorithm *ml_algorithm_find(const char *name);

/* The same for a name that a user gave, or an ERR_INVALID with the nearest one. */
MUST_CHECK err_code ml_algorithm_resolve(const char *name, const ml_algorithm **out, err_info *err);

#endif
