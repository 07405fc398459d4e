/* The mean of the points within a radius. A box that lies wholly inside costs the same whatever it holds. */
#ifndef ML_MEANSHIFT_WINDOW_H
#define ML_MEANSHIFT_WINDOW_H

#include "ml/kernels/isa.h"
#include "ml/neighbors/tree.h"

typedef struct {
    kd_tree tree;
    double *sums; /* For each node, of each column. */
} summed_tree;

/* The floats of scratch space that a kernel needs for each column. */
enum { WINDOW_SCRATCH = 16 };

typedef struct {
    /* Gives how many points are within `radius` of `center`, and in `shift` the sum of their offsets from it.
     */
    size_t (*sum_window)(const summed_tree *points, const float *center, float radius, float *scratch,
                         double *shift);
} window_kernels;

ISA_DECLARE(window_kernels, window_kernels);

#endif
