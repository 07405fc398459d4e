/* An isolation forest: random splits part a strange row from the others in few steps. */
#ifndef ML_ANOMALY_FOREST_H
#define ML_ANOMALY_FOREST_H

#include "ml/algorithm.h"
#include "ml/kernels/isa.h"

enum {
    FOREST_MAX_TREES = 1000,
    FOREST_MAX_DEPTH = 13,
    FOREST_MAX_SAMPLE = 1 << FOREST_MAX_DEPTH,
};

/* The stored trees follow one another, each in preorder. A split has a `feature`, and rows above its `value`
 * go right. A leaf has the feature FOREST_LEAF, and its `value` counts the sampled rows that end there. */
#define FOREST_TABLE "_isolation_trees"
enum { FOREST_LEAF = -1 };

/* Path lengths are whole numbers of this part of a step, so their sums are exact in any order. A path has
 * under 32 steps, which keeps the sum over all trees within 31 bits. */
enum { PATH_UNIT = 1 << 16 };

/* For walking one row down. A leaf leads to itself, so every walk may take the same number of steps. */
typedef struct {
    float threshold;
    uint32_t feature;
    uint32_t left; /* The right child follows it. */
    int32_t path;  /* Of a leaf. */
} forest_node;

/* For folding a tree up from its leaves, for many rows at once. */
typedef struct {
    float threshold;
    uint32_t feature;
    int32_t left, right; /* A leaf's path, or FOREST_SUBTREE. */
} forest_split;

enum { FOREST_SUBTREE = -1 };

typedef struct {
    size_t trees, depth;
    double usual_path; /* That of an average row, in PATH_UNITs. */
    forest_node *nodes;
    uint32_t *roots;
    forest_split *splits; /* Each tree's in postorder. */
    uint32_t *split_ends; /* For each tree. */
} forest;

typedef struct {
    size_t trees, sample_size;
    uint64_t seed;
} forest_options;

/* Adds FOREST_TABLE to the draft. `samples` gets each tree's rows, one tree after another. */
[[nodiscard]] err_code forest_grow(matrix x, forest_options options, team *t, arena *scratch, ml_draft *draft,
                                   const uint32_t **samples, err_info *err);

[[nodiscard]] err_code forest_open(const ml_artifact *artifact, size_t cols, arena *a, forest *out,
                                   err_info *err);

/* The sum of a row's paths in `count` trees from `first`. */
int32_t forest_walk(const forest *f, size_t first, size_t count, const float *row);

/* Each row's sum over all trees. */
[[nodiscard]] err_code forest_sum_paths(const forest *f, matrix x, team *t, arena *scratch, int32_t *sums,
                                        err_info *err);

typedef struct {
    size_t block_rows;

    /* The same sums for at most `block_rows` rows. `columns` has room for a whole block. */
    void (*sum_paths)(const forest *f, matrix x, float *columns, int32_t *sums);
} forest_kernels;

ISA_DECLARE(forest_kernels, forest_kernels);

/* The depth at which a tree stops: that of a balanced one. */
static inline size_t forest_depth_for(size_t sample_size)
{
    size_t depth = 0;
    while ((size_t)1 << depth < sample_size)
        depth++;
    return depth;
}

#endif
