/* An algorithm declares each parameter once. Defaults, validation, messages, the report and the list of
 * algorithms all follow from that. */
#ifndef ML_PARAMS_H
#define ML_PARAMS_H

#include "ml/ml.h"

/* Each kind with the field that holds its value. */
typedef enum {
    PARAM_COUNT,  /* size_t; AUTO_COUNT for "auto". */
    PARAM_REAL,   /* double; NaN for "auto". */
    PARAM_CHOICE, /* size_t: a position in `choices`, of which the first is the default. */
    PARAM_COLUMN, /* const column *, of the schema; null if absent. It is loaded for the fit. */
    PARAM_DATE,   /* int64_t, an instant; MISSING_INTEGER if absent. */
    PARAM_NAMES,  /* const json_t *, a list of strings; null if absent. */
    PARAM_VALUE,  /* const json_t *: a string, a number or a boolean; null if absent. */
} param_kind;

constexpr size_t AUTO_COUNT = SIZE_MAX;

typedef struct {
    const char *name, *help;
    size_t offset;              /* Of its field in the algorithm's own struct. */
    double min, max, fallback;  /* The bounds are inclusive. */
    const char *const *choices; /* Ended by null. */
    param_kind kind;
    bool automatic;       /* It takes "auto", which is then the default. */
    bool counts_clusters; /* The server's limit on clusters stands in for `max`. */
    bool required;
} param_spec;

#define PARAM_FIELD(type, field) .name = #field, .offset = offsetof(type, field)

typedef struct {
    const param_spec *specs;
    size_t count;
    size_t struct_size;
} param_list;

/* What values are checked against. */
typedef struct {
    ml_limits limits;
    const table *schema;
    arena *arena;
} param_context;

/* Makes the algorithm's struct from a job's `params`. What is absent or null takes its default. */
[[nodiscard]] err_code params_parse(param_list list, const json_t *given, const param_context *context,
                                    void **out, err_info *err);

/* Reads one value, which may be absent, into its field of `values`. */
[[nodiscard]] err_code param_parse(const param_spec *spec, const json_t *given, const param_context *context,
                                   void *values, err_info *err);

/* The column that a parameter names; null if it names none, or is of another kind. */
const column *param_column(const param_spec *spec, const void *values);

/* Each gives a new reference, or null: the values as an object, and the specs as a list. */
json_t *params_report(param_list list, const void *values);
json_t *params_describe(param_list list);

/* A list of ids as strings, in `a`. Users may give whole numbers too. Errors are about `field`. */
[[nodiscard]] err_code params_read_names(const json_t *given, const char *field, arena *a, const json_t **out,
                                         err_info *err);

#endif
