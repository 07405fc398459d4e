/* Least squares over a design, with a ridge penalty on every term but the intercept. */
#ifndef ML_SUPERVISED_LEAST_SQUARES_H
#define ML_SUPERVISED_LEAST_SQUARES_H

#include "ml/supervised/design.h"

enum { MOST_PARTNERS = 5 };

/* A term that earlier ones add up to. Its weight is 0. */
typedef struct {
    size_t term;
    size_t partners[MOST_PARTNERS], partner_count; /* The first of those terms, the intercept apart. */
} dependence;

typedef struct {
    double *weights;
    dependence *dependences;
    size_t dependence_count;
} least_squares;

[[nodiscard]] err_code least_squares_fit(design d, const encoded_rows *rows, const double *targets, double l2,
                                         team *t, arena *a, least_squares *out, err_info *err);

#endif
