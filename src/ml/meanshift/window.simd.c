#include "ml/meanshift/window.h"

#include "ml/neighbors/distances.h"

typedef enum { BOX_OUTSIDE, BOX_ACROSS, BOX_INSIDE } box_position;

VEC_INLINE box_position place_box(const kd_tree *tree, size_t node, const float *center, float limit)
{
    const float *low = kd_low(tree, node), *high = kd_high(tree, node);
    float nearest = 0, farthest = 0;
    for (size_t j = 0; j < tree->cols; j++) {
        float below = low[j] - center[j], above = center[j] - high[j];
        float gap = below > above ? below : above, reach = below > above ? above : below;
        nearest += gap > 0 ? gap * gap : 0;
        farthest += reach * reach;
    }
    if (nearest > limit)
        return BOX_OUTSIDE;
    return farthest <= limit ? BOX_INSIDE : BOX_ACROSS;
}

/* Adds the offsets of the leaf's points within the limit to each column's lanes, and gives their number. */
VEC_INLINE size_t sum_leaf(const kd_tree *tree, size_t first, const float *center, float limit, float *lanes)
{
    vec squares[1][KD_LEAF_VECS];
    kd_leaf_squares(tree, first, &center, 1, 1, squares);
    uint64_t within = kd_leaf_within(squares[0], limit);
    for (size_t j = 0; within != 0 && j < tree->cols; j++) {
        vec sum = vec_load(lanes + j * LANES);
        UNROLLED
        for (size_t v = 0; v < KD_LEAF_VECS; v++) {
            vec offsets = vec_load(kd_values(tree, first + v * LANES) + j * KD_BLOCK) - center[j];
            sum += (vec)((ivec)offsets & (squares[0][v] <= limit));
        }
        memcpy(lanes + j * LANES, &sum, sizeof sum);
    }
    return (size_t)__builtin_popcountll(within);
}

static size_t sum_window(const summed_tree *points, const float *center, float radius, float *scratch,
                         double *shift)
{
    const kd_tree *tree = &points->tree;
    size_t cols = tree->cols, count = 0, waiting[KD_MAX_DEPTH + 1] = {}, depth = 1;
    float limit = fminf(radius * radius, 3e38F); /* The padding is infinitely far, and must stay outside. */
    memset(scratch, 0, cols * LANES * sizeof *scratch);
    memset(shift, 0, cols * sizeof *shift);
    while (depth > 0) {
        size_t number = waiting[--depth];
        const kd_node *node = &tree->nodes[number];
        box_position position = place_box(tree, number, center, limit);
        if (position == BOX_INSIDE) {
            size_t size = node->end - node->begin;
            for (size_t j = 0; j < cols; j++)
                shift[j] += points->sums[number * cols + j] - (double)size * center[j];
            count += size;
        } else if (position == BOX_ACROSS && node->right == 0) {
            count += sum_leaf(tree, node->begin, center, limit, scratch);
        } else if (position == BOX_ACROSS) {
            waiting[depth++] = node->right;
            waiting[depth++] = number + 1;
        }
    }
    for (size_t i = 0; i < cols * LANES; i++)
        shift[i / LANES] += scratch[i];
    return count;
}

const window_kernels ISA_NAME(window_kernels) = {sum_window};
