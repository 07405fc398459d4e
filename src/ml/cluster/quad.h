/* Four floats at once, which every supported processor can do. The metrics use no wider vectors, so they
 * are the same to the last bit on each instruction set. */
#ifndef ML_CLUSTER_QUAD_H
#define ML_CLUSTER_QUAD_H

#include <string.h>

enum { QUAD_LANES = 4 };

typedef float quad __attribute__((vector_size(QUAD_LANES * sizeof(float))));

static inline quad quad_load(const float *values)
{
    quad loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

static inline quad quad_square(quad q)
{
    return q * q;
}

static inline float quad_sum(quad q)
{
    return (q[0] + q[2]) + (q[1] + q[3]);
}

#endif
