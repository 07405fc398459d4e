/* A balanced k-d tree, for the neighbour search and for algorithms that walk it themselves.
 * It keeps the points in an order of its own, in which every node is a run of `places`. Nodes are halved by
 * count, so no duplicates can deepen it. The same points give the same tree at any thread count. */
#ifndef ML_NEIGHBORS_TREE_H
#define ML_NEIGHBORS_TREE_H

#include "base/team.h"
#include "ml/matrix.h"

/* Leaf i holds the places from i * KD_LEAF; only the last leaf may be short. A leaf is stored as blocks. */
enum { KD_BLOCK = 16, KD_LEAF = 64, KD_MAX_DEPTH = 32 };

constexpr uint32_t KD_NO_ROW = UINT32_MAX;

/* The root is node 0. A node's left child comes right after it, so children always follow their parent. */
typedef struct {
    uint32_t begin, end; /* Its places. */
    uint32_t right;      /* Its right child, or 0 for a leaf. */
    uint32_t lowest_row;

    /* Along `axis`, left <= split <= right. Of points on the split, the lower rows go left. */
    uint32_t axis;
    float split;
} kd_node;

/* `blocks` and `rows` are filled up to a whole leaf, with infinite points of row KD_NO_ROW. */
typedef struct {
    size_t count, cols, node_count;
    kd_node *nodes;
    float *boxes;     /* For each node, the least value of each column and then the greatest. */
    float *blocks;    /* For each KD_BLOCK places, their values in column 0, then in column 1 and so on. */
    uint32_t *rows;   /* For each place. */
    uint32_t *places; /* For each row. */
} kd_tree;

/* Copies the points, of which there is at least one. */
[[nodiscard]] err_code kd_build(matrix points, team *t, arena *a, kd_tree *out, err_info *err);

/* The same, in linear time, for points that are in the order of an earlier tree's places. In any other order
 * the boxes still hold, but not the splits. */
[[nodiscard]] err_code kd_restore(matrix points, team *t, arena *a, kd_tree *out, err_info *err);

/* The leaf, as a node, on whose side of every split the point lies. */
size_t kd_locate(const kd_tree *tree, const float *point);

static inline const float *kd_low(const kd_tree *tree, size_t node)
{
    return tree->boxes + 2 * node * tree->cols;
}

static inline const float *kd_high(const kd_tree *tree, size_t node)
{
    return kd_low(tree, node) + tree->cols;
}

/* Bit i is set if the leaf that begins at `first` has a point in its place i. */
static inline uint64_t kd_leaf_places(const kd_tree *tree, size_t first)
{
    return UINT64_MAX >> (KD_LEAF - size_min(KD_LEAF, tree->count - first));
}

/* Where blocks hold a place's value in column 0. That in column j is j * KD_BLOCK further on. */
static inline size_t kd_offset(size_t place, size_t cols)
{
    return place / KD_BLOCK * KD_BLOCK * cols + place % KD_BLOCK;
}

static inline float *kd_values(const kd_tree *tree, size_t place)
{
    return tree->blocks + kd_offset(place, tree->cols);
}

static inline void kd_copy_point(const kd_tree *tree, size_t place, float *out)
{
    const float *values = kd_values(tree, place);
    for (size_t j = 0; j < tree->cols; j++)
        out[j] = values[j * KD_BLOCK];
}

#endif
