/* No step is fused and no sum crosses lanes, so the distances are the same on every instruction set. */
#include "ml/cluster/point_set.h"
#include "ml/kernels/vec.h"

enum { BLOCK_VECS = POINT_BLOCK / LANES };

static void measure(const point_set *set, const float *from, float *out)
{
    for (size_t b = 0; b < set->block_count; b++) {
        const float *block = set->blocks + b * POINT_BLOCK * set->cols;
        vec squares[BLOCK_VECS] = {};
        for (size_t j = 0; j < set->cols; j++) {
            UNROLLED
            for (size_t v = 0; v < BLOCK_VECS; v++) {
                vec gap = vec_load(block + j * POINT_BLOCK + v * LANES) - from[j];
                squares[v] += gap * gap;
            }
        }
        UNROLLED
        for (size_t v = 0; v < BLOCK_VECS; v++)
            vec_store(out + b * POINT_BLOCK + v * LANES, vec_sqrt(squares[v]));
    }
}

const point_set_kernels ISA_NAME(point_set_kernels) = {measure};
