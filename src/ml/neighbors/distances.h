/* Squared distances to a tree's points and boxes, for *.simd.c files.
 * All subtract first and add the columns in order. So a pair of points has one distance, bit for bit, however
 * it is reached, and a box's bounds hold for its points with no allowance for rounding. */
#ifndef ML_NEIGHBORS_DISTANCES_H
#define ML_NEIGHBORS_DISTANCES_H

#include <math.h>

#include "ml/kernels/vec.h"
#include "ml/neighbors/tree.h"

enum { KD_LEAF_VECS = KD_LEAF / LANES };

/* From a point to LANES places, the first a multiple of LANES. The point's values are `step` apart: 1 in a
 * matrix, and KD_BLOCK from kd_values. */
VEC_INLINE vec kd_vec_squares(const kd_tree *tree, size_t first, const float *point, size_t step)
{
    const float *values = kd_values(tree, first);
    vec sum = {};
    for (size_t j = 0; j < tree->cols; j++) {
        vec gap = vec_all(point[j * step]) - vec_load(values + j * KD_BLOCK);
        sum = vec_fma(gap, gap, sum);
    }
    return sum;
}

/* From each of `count` points to the places of the leaf that begins at `first`. `count` is a constant. */
VEC_INLINE void kd_leaf_squares(const kd_tree *tree, size_t first, const float *const *points, size_t count,
                                size_t step, vec out[][KD_LEAF_VECS])
{
    size_t cols = tree->cols;
    const float *leaf = tree->blocks + first * cols;
    UNROLLED
    for (size_t p = 0; p < count; p++) {
        UNROLLED
        for (size_t v = 0; v < KD_LEAF_VECS; v++)
            out[p][v] = (vec){};
    }
    for (size_t j = 0; j < cols; j++) {
        UNROLLED
        for (size_t v = 0; v < KD_LEAF_VECS; v++) {
            size_t block = v * LANES / KD_BLOCK, lane = v * LANES % KD_BLOCK;
            vec values = vec_load(leaf + (block * cols + j) * KD_BLOCK + lane);
            UNROLLED
            for (size_t p = 0; p < count; p++) {
                vec gap = vec_all(points[p][j * step]) - values;
                out[p][v] = vec_fma(gap, gap, out[p][v]);
            }
        }
    }
}

/* Bit i is set where the leaf's place i is at most `limit` away. */
VEC_INLINE uint64_t kd_leaf_within(const vec squares[KD_LEAF_VECS], float limit)
{
    uint64_t bits = 0;
    UNROLLED
    for (size_t v = 0; v < KD_LEAF_VECS; v++)
        bits |= (uint64_t)vec_at_most_bits(squares[v], vec_all(limit)) << (v * LANES);
    return bits;
}

/* From LANES points of a block, as kd_values gives them, to the nearest spot of each node's box. `count` is a
 * constant; two boxes take little longer than one. */
VEC_INLINE void kd_boxes_nearest(const kd_tree *tree, const size_t *nodes, size_t count, const float *points,
                                 vec *out)
{
    UNROLLED
    for (size_t n = 0; n < count; n++)
        out[n] = (vec){};
    for (size_t j = 0; j < tree->cols; j++) {
        vec values = vec_load(points + j * KD_BLOCK);
        UNROLLED
        for (size_t n = 0; n < count; n++) {
            vec low = vec_all(kd_low(tree, nodes[n])[j]), high = vec_all(kd_high(tree, nodes[n])[j]);
            vec gap = values - vec_min(vec_max(values, low), high);
            out[n] = vec_fma(gap, gap, out[n]);
        }
    }
}

VEC_INLINE vec kd_box_nearest(const kd_tree *tree, size_t node, const float *points)
{
    vec squares;
    kd_boxes_nearest(tree, &node, 1, points, &squares);
    return squares;
}

/* The same to its farthest corner. */
VEC_INLINE vec kd_box_farthest(const kd_tree *tree, size_t node, const float *points)
{
    const float *low = kd_low(tree, node), *high = kd_high(tree, node);
    vec sum = {};
    for (size_t j = 0; j < tree->cols; j++) {
        vec values = vec_load(points + j * KD_BLOCK);
        vec gap = vec_max(values - low[j], high[j] - values);
        sum = vec_fma(gap, gap, sum);
    }
    return sum;
}

#endif
