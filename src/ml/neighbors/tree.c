#include "ml/neighbors/tree.h"

#include <math.h>

#include "base/random.h"
#include "ml/neighbors/kernels.h"

/* One thread finishes a subtree of this many points, while they are in its cache. */
enum { SUBTREE_POINTS = 8192 };
enum { LEAST_SAMPLE = 32, GREATEST_SAMPLE = 512, AXES_AT_ONCE = 8, ROWS_AHEAD = 64 };

typedef struct {
    matrix points;
    kd_tree *tree;
    const split_kernels *kernels;
    float *keys, *spare_keys[2]; /* For each place, like `spare_rows`. */
    uint32_t *spare_rows;
    bool ordered; /* The points already are in the tree's order. */
    size_t depth; /* Of the nodes that the current loop works on. */
} builder;

/* The variances, times `count`, of AXES_AT_ONCE columns from `first`. The matrix's padding allows it. */
static void measure_spreads(matrix points, const uint32_t *rows, size_t count, size_t first, float *out)
{
    const float *origin = matrix_row(points, rows[0]) + first;
    float sums[AXES_AT_ONCE] = {}, squares[AXES_AT_ONCE] = {};
    for (size_t i = 1; i < count; i++) {
        const float *values = matrix_row(points, rows[i]) + first;
        for (size_t j = 0; j < AXES_AT_ONCE; j++) {
            float gap = values[j] - origin[j];
            sums[j] += gap;
            squares[j] += gap * gap;
        }
    }
    for (size_t j = 0; j < AXES_AT_ONCE; j++)
        out[j] = squares[j] - sums[j] * sums[j] / (float)count;
}

/* The column in which a sample of the rows varies most. */
static uint32_t widest_axis(matrix points, const uint32_t *rows, size_t count, rng *random)
{
    uint32_t sample[GREATEST_SAMPLE] = {};
    size_t size = size_min(LEAST_SAMPLE + count / 32, GREATEST_SAMPLE);
    for (size_t i = 0; i < size; i++)
        sample[i] = rows[rng_below(random, count)];

    size_t axis = 0;
    float widest = 0, spreads[AXES_AT_ONCE];
    for (size_t j = 0; j < points.cols; j++) {
        if (j % AXES_AT_ONCE == 0)
            measure_spreads(points, sample, size, j, spreads);
        if (spreads[j % AXES_AT_ONCE] > widest) {
            widest = spreads[j % AXES_AT_ONCE];
            axis = j;
        }
    }
    return (uint32_t)axis;
}

static float draw_pivot(const float *keys, size_t count, rng *random)
{
    float a = keys[rng_below(random, count)], b = keys[rng_below(random, count)];
    float c = keys[rng_below(random, count)];
    float low = a < b ? a : b, high = a > b ? a : b;
    float capped = high < c ? high : c;
    return low > capped ? low : capped;
}

/* Quickselect: the key that has `rank` keys before it in sorted order. `ties` of those equal it. */
static float select_key(const builder *b, const kd_node *node, size_t rank, rng *random, size_t *ties)
{
    const float *keys = b->keys + node->begin;
    float *lower = b->spare_keys[0] + node->begin, *higher = b->spare_keys[1] + node->begin;
    for (size_t count = node->end - node->begin;;) {
        float pivot = draw_pivot(keys, count, random);
        key_counts found = b->kernels->separate(keys, count, pivot, lower, higher);
        if (rank < found.lower) {
            keys = lower;
            count = found.lower;
        } else if (rank >= count - found.higher) {
            keys = higher;
            rank -= count - found.higher;
            count = found.higher;
        } else {
            *ties = rank - found.lower;
            return pivot;
        }
    }
}

static bool fits_leaf(const kd_node *node)
{
    return node->end - node->begin <= KD_LEAF;
}

static void gather_keys(matrix points, size_t axis, const uint32_t *rows, size_t count, float *keys)
{
    const float *values = points.values + axis;
    size_t i = 0;
    for (; i + ROWS_AHEAD < count; i++) {
        __builtin_prefetch(values + rows[i + ROWS_AHEAD] * points.cols);
        keys[i] = values[rows[i] * points.cols];
    }
    for (; i < count; i++)
        keys[i] = values[rows[i] * points.cols];
}

/* Moves the lowest `left` of the node's rows to its front. Rows stay in rising order within each part. */
static void divide_rows(const builder *b, size_t number, size_t left)
{
    kd_node *node = &b->tree->nodes[number];
    size_t count = node->end - node->begin;
    uint32_t *rows = b->tree->rows + node->begin;
    float *keys = b->keys + node->begin;
    rng random = rng_new(0, number);

    node->axis = widest_axis(b->points, rows, count, &random);
    gather_keys(b->points, node->axis, rows, count, keys);
    size_t ties;
    node->split = select_key(b, node, left, &random, &ties);
    b->kernels->partition(keys, count, node->split, ties, rows, b->spare_rows + node->begin);
}

/* Gives the node its children. */
static void split_node(const builder *b, size_t number)
{
    kd_node *nodes = b->tree->nodes, *node = &nodes[number];
    size_t left_leaves = size_groups(node->end - node->begin, KD_LEAF) / 2;
    const uint32_t *rows = b->tree->rows + node->begin;
    if (!b->ordered)
        divide_rows(b, number, left_leaves * KD_LEAF);

    uint32_t middle = node->begin + (uint32_t)(left_leaves * KD_LEAF);
    node->right = (uint32_t)(number + 2 * left_leaves);
    nodes[number + 1] = (kd_node){.begin = node->begin, .end = middle, .lowest_row = rows[0]};
    nodes[node->right] = (kd_node){.begin = middle, .end = node->end, .lowest_row = b->tree->rows[middle]};
}

static void fill_leaf(const builder *b, size_t number)
{
    kd_tree *tree = b->tree;
    const kd_node *node = &tree->nodes[number];
    size_t cols = tree->cols;
    for (uint32_t place = node->begin; place < node->end; place++) {
        const float *point = matrix_row(b->points, tree->rows[place]);
        float *values = kd_values(tree, place);
        for (size_t j = 0; j < cols; j++)
            values[j * KD_BLOCK] = point[j];
        tree->places[tree->rows[place]] = place;
    }
    for (size_t place = node->end; place < node->begin + KD_LEAF; place++) {
        for (size_t j = 0; j < cols; j++)
            kd_values(tree, place)[j * KD_BLOCK] = INFINITY;
        tree->rows[place] = KD_NO_ROW;
    }
    b->kernels->enclose(b->points, tree->rows + node->begin, node->end - node->begin,
                        tree->boxes + 2 * number * cols);
}

static void grow(const builder *b, size_t number)
{
    if (fits_leaf(&b->tree->nodes[number])) {
        fill_leaf(b, number);
        return;
    }
    split_node(b, number);
    grow(b, number + 1);
    grow(b, b->tree->nodes[number].right);
}

/* The bits of `path` are the turns from the root. */
static size_t node_at(const builder *b, size_t path)
{
    size_t number = 0;
    for (size_t level = b->depth; level-- > 0;)
        number = (path >> level & 1) ? b->tree->nodes[number].right : number + 1;
    return number;
}

static void split_level(void *context, slice s)
{
    split_node(context, node_at(context, s.index));
}

static void grow_subtree(void *context, slice s)
{
    grow(context, node_at(context, s.index));
}

static void join_boxes(kd_tree *tree)
{
    size_t cols = tree->cols;
    for (size_t number = tree->node_count; number-- > 0;) {
        if (!tree->nodes[number].right)
            continue;
        float *box = tree->boxes + 2 * number * cols;
        const float *left = kd_low(tree, number + 1), *right = kd_low(tree, tree->nodes[number].right);
        for (size_t j = 0; j < cols; j++)
            box[j] = left[j] < right[j] ? left[j] : right[j];
        for (size_t j = cols; j < 2 * cols; j++)
            box[j] = left[j] > right[j] ? left[j] : right[j];
    }
}

static err_code build(matrix points, bool ordered, team *t, arena *a, kd_tree *out, err_info *err)
{
    size_t count = points.rows, leaves = size_groups(count, KD_LEAF);
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    *out = (kd_tree){.count = count, .cols = points.cols, .node_count = 2 * leaves - 1};
    out->nodes = arena_array(a, out->node_count, sizeof *out->nodes);
    out->boxes = arena_array(a, out->node_count, 2 * points.cols * sizeof *out->boxes);
    out->blocks = arena_array(a, leaves * KD_LEAF, points.cols * sizeof *out->blocks);
    out->rows = arena_array(a, leaves * KD_LEAF, sizeof *out->rows);
    out->places = arena_array(a, count, sizeof *out->places);
    float *keys = arena_array(scratch, count, 3 * sizeof *keys);
    if (!out->nodes || !out->boxes || !out->blocks || !out->rows || !out->places || !keys)
        return err_nomem(err);

    builder b = {.points = points,
                 .tree = out,
                 .kernels = ISA_PICK(split_kernels),
                 .keys = keys,
                 .ordered = ordered,
                 .spare_keys = {keys + count, keys + 2 * count},
                 .spare_rows = arena_array(scratch, count, sizeof *b.spare_rows)};
    if (!b.spare_rows)
        return err_nomem(err);
    for (size_t row = 0; row < count; row++)
        out->rows[row] = (uint32_t)row;
    out->nodes[0] = (kd_node){.end = (uint32_t)count};
    for (; count >> b.depth > SUBTREE_POINTS; b.depth++)
        TRY(parallel_for(t, (size_t)1 << b.depth, 1, split_level, &b, err));
    TRY(parallel_for(t, (size_t)1 << b.depth, 1, grow_subtree, &b, err));
    join_boxes(out);
    arena_free(scratch);
    return ERR_OK;
}

err_code kd_build(matrix points, team *t, arena *a, kd_tree *out, err_info *err)
{
    return build(points, false, t, a, out, err);
}

/* The split is where the children's boxes lie farthest apart. */
static void recover_split(kd_tree *tree, size_t number)
{
    kd_node *node = &tree->nodes[number];
    const float *left = kd_high(tree, number + 1), *right = kd_low(tree, node->right);
    for (uint32_t j = 1; j < tree->cols; j++)
        if (right[j] - left[j] > right[node->axis] - left[node->axis])
            node->axis = j;
    node->split = left[node->axis];
}

err_code kd_restore(matrix points, team *t, arena *a, kd_tree *out, err_info *err)
{
    TRY(build(points, true, t, a, out, err));
    for (size_t number = 0; number < out->node_count; number++)
        if (out->nodes[number].right)
            recover_split(out, number);
    return ERR_OK;
}

size_t kd_locate(const kd_tree *tree, const float *point)
{
    size_t number = 0;
    for (const kd_node *node = tree->nodes; node->right; node = &tree->nodes[number])
        number = point[node->axis] <= node->split ? number + 1 : node->right;
    return number;
}
