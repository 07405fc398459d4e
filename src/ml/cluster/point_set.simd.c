#include "ml/cluster/point_set.h"
#include "ml/kernels/vec.h"

/* With POINT_QUERIES, this makes enough running sums to hide the latency. */
enum { TILE_VECS = 2, TILE_POINTS = TILE_VECS * LANES };

VEC_INLINE void measure_tile(const point_set *set, size_t first, const float *const *from, matrix out)
{
    const float *tile = set->blocks + (first - first % POINT_BLOCK) * set->cols + first % POINT_BLOCK;
    vec squares[POINT_QUERIES][TILE_VECS] = {};
    for (size_t j = 0; j < set->cols; j++) {
        UNROLLED
        for (size_t q = 0; q < POINT_QUERIES; q++) {
            UNROLLED
            for (size_t v = 0; v < TILE_VECS; v++) {
                vec gap = vec_load(tile + j * POINT_BLOCK + v * LANES) - from[q][j];
                squares[q][v] = vec_fma(gap, gap, squares[q][v]);
            }
        }
    }
    UNROLLED
    for (size_t q = 0; q < POINT_QUERIES; q++) {
        UNROLLED
        for (size_t v = 0; v < TILE_VECS; v++)
            vec_store(matrix_row(out, q) + first + v * LANES, vec_sqrt(squares[q][v]));
    }
}

static void measure(const point_set *set, const float *const from[POINT_QUERIES], matrix out)
{
    for (size_t first = 0; first < out.cols; first += TILE_POINTS)
        measure_tile(set, first, from, out);
}

const point_set_kernels ISA_NAME(point_set_kernels) = {measure};
