/* Walking rows down a tree in vectors needs a gather at each step. Instead, every split is tried on every row
 * of a block, from the leaves up: a split's path lengths are its right child's where the row is above the
 * threshold, and else its left child's. That is one comparison and one blend, and isolation trees are sparse:
 * about 70 splits for 256 rows. */
#include "ml/anomaly/forest.h"
#include "ml/kernels/vec.h"

/* As many as stay in registers, with the masks of their comparisons. */
enum { VECTORS = 8, BLOCK_ROWS = VECTORS * LANES };

/* `latest` holds the paths of the subtree that was folded last. Earlier ones wait on a stack for their
 * sibling. Gives the stack's new top. */
VEC_INLINE ivec *fold_split(forest_split split, const float *values, ivec *latest, ivec *top)
{
    vec threshold = vec_all(split.threshold);
    ivec left = ivec_all(split.left), right = ivec_all(split.right);
    if (split.left != FOREST_SUBTREE && split.right != FOREST_SUBTREE) {
        UNROLLED
        for (size_t i = 0; i < VECTORS; i++) {
            top[i] = latest[i];
            latest[i] = ivec_if_less(threshold, vec_load(values + i * LANES), right, left);
        }
        top += VECTORS;
    } else if (split.left != FOREST_SUBTREE) {
        UNROLLED
        for (size_t i = 0; i < VECTORS; i++)
            latest[i] = ivec_if_less(threshold, vec_load(values + i * LANES), latest[i], left);
    } else if (split.right != FOREST_SUBTREE) {
        UNROLLED
        for (size_t i = 0; i < VECTORS; i++)
            latest[i] = ivec_if_less(threshold, vec_load(values + i * LANES), right, latest[i]);
    } else {
        top -= VECTORS;
        UNROLLED
        for (size_t i = 0; i < VECTORS; i++)
            latest[i] = ivec_if_less(threshold, vec_load(values + i * LANES), latest[i], top[i]);
    }
    return top;
}

static void add_tree(const forest *f, size_t tree, const float *columns, ivec *sums)
{
    ivec latest[VECTORS], stack[FOREST_MAX_DEPTH * VECTORS], *top = stack;
    UNROLLED
    for (size_t i = 0; i < VECTORS; i++)
        latest[i] = ivec_all(f->nodes[f->roots[tree]].path); /* The answer, if the root is a leaf. */
    const forest_split *split = f->splits + (tree > 0 ? f->split_ends[tree - 1] : 0);
    for (const forest_split *end = f->splits + f->split_ends[tree]; split < end; split++)
        top = fold_split(*split, columns + (size_t)split->feature * BLOCK_ROWS, latest, top);
    UNROLLED
    for (size_t i = 0; i < VECTORS; i++)
        sums[i] += latest[i];
}

static void sum_paths(const forest *f, matrix x, float *columns, int32_t *sums)
{
    for (size_t col = 0; col < x.cols; col++)
        for (size_t row = 0; row < x.rows; row++)
            columns[col * BLOCK_ROWS + row] = matrix_row(x, row)[col];
    ivec block_sums[VECTORS] = {};
    for (size_t tree = 0; tree < f->trees; tree++)
        add_tree(f, tree, columns, block_sums);
    memcpy(sums, block_sums, x.rows * sizeof *sums);
}

const forest_kernels ISA_NAME(forest_kernels) = {BLOCK_ROWS, sum_paths};
