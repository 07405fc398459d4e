/* The few things that the regressions ask of LAPACK. A matrix is square and column-major, and only its upper
 * triangle counts. No call allocates from the budget or starts a thread. */
#ifndef ML_SUPERVISED_ALGEBRA_H
#define ML_SUPERVISED_ALGEBRA_H

#include "base/span.h"

typedef struct {
    double *values;
    size_t size;
} triangle;

static inline double *triangle_column(triangle t, size_t index)
{
    return t.values + index * t.size;
}

/* Replaces a symmetric matrix with its Cholesky factor R, so that it was R'R. Gives false, and spoils it,
 * unless it is positive definite. */
bool triangle_factor(triangle t);

/* Replaces `values` with the x of R'R x = values. */
void triangle_solve_factored(triangle r, double *values);

/* Replaces `values` with the x of R x = values, in the first `count` columns. */
void triangle_solve(triangle r, size_t count, double *values);

/* The doubles of workspace that triangle_absorb needs for each column. */
enum { ABSORB_WORKSPACE = 16 };

/* R is that of the QR decomposition of some rows, and takes in `count` more. Their columns lie `stride`
 * apart, and are spoiled. */
void triangle_absorb(triangle r, double *rows, size_t count, size_t stride, double *workspace);

#endif
