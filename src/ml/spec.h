/* A job's fields, checked against the dataset's schema. */
#ifndef ML_SPEC_H
#define ML_SPEC_H

#include "ml/ml.h"

typedef struct ml_algorithm ml_algorithm;

typedef enum { SCALE_AUTO, SCALE_STANDARD, SCALE_ROBUST, SCALE_MINMAX, SCALE_NONE } scale_kind;

/* Its columns are the schema's, and so have no rows. */
struct ml_spec {
    const ml_algorithm *algorithm;
    void *params;
    ml_limits limits;
    const table *schema;

    table *features, *exclude, *keep; /* Empty unless the job names some. */
    const column *id, *target;        /* Null unless the job names one. */
    size_t scale;                     /* A scale_kind. */
    size_t seed;

    table *needed;
};

/* For an algorithm's `plan`: has a column of the schema loaded for the fit. Null is ignored. */
void spec_need(ml_spec *spec, const column *c);

#endif
