#include <float.h>

#include "ml/dbscan/kernels.h"
#include "ml/neighbors/distances.h"

/* Rows that are exactly eps apart, as on a grid, must stay neighbours whatever scaling did to their last
 * digits. This much of the values' size is forgiven. */
constexpr double TIE_ALLOWANCE = 0x1p-36;

/* Points that walk the tree together, outward from a leaf near them. */
typedef struct {
    const dbscan_model *model;
    const kd_tree *tree;
    const float *points;    /* Laid out like a leaf's. */
    const uint32_t *rows;   /* Their rows of `residues`. */
    const float *residues;  /* May be null. */
    float limits[KD_LEAF];  /* No squared distance above this is within eps. */
    float certain[KD_LEAF]; /* Any up to this is. */
    size_t depth;
    size_t path[KD_MAX_DEPTH + 1]; /* From the root down to that leaf, which is path[depth]. */
} group;

VEC_INLINE uint32_t lowest(uint64_t bits)
{
    return (uint32_t)__builtin_ctzll(bits);
}

VEC_INLINE uint64_t bit(size_t position)
{
    return UINT64_C(1) << position;
}

/* Rounding moves a distance by less than FLT_EPSILON of the point's length, for which the sum of its values'
 * sizes stands in, and by that much of the distance for each step of the sum. */
static void set_limits(group *g, size_t count)
{
    size_t cols = g->tree->cols;
    float eps = (float)g->model->eps;
    for (size_t i = 0; i < count; i += LANES) {
        vec size = vec_all(eps * (float)(cols + 4));
        for (size_t j = 0; j < cols; j++) {
            vec values = vec_load(g->points + kd_offset(i, cols) + j * KD_BLOCK);
            size += vec_max(values, -values);
        }
        vec most = eps + size * FLT_EPSILON, least = eps - size * FLT_EPSILON;
        vec_store(g->limits + i, most * most);
        vec_store(g->certain + i, least * vec_max(least, -least)); /* Negative if nothing is certain. */
    }
}

static void start_walk(group *g, size_t first, size_t count)
{
    const kd_node *nodes = g->tree->nodes;
    set_limits(g, count);
    for (size_t node = 0; nodes[node].right; g->path[++g->depth] = node)
        node = first < nodes[node + 1].end ? node + 1 : nodes[node].right;
}

static void start_group(group *g, const dbscan_model *model, size_t first)
{
    const kd_tree *tree = &model->tree;
    *g = (group){model, tree, kd_values(tree, first), tree->rows + first, .residues = model->residues};
    start_walk(g, first, KD_LEAF);
}

static size_t sibling(const group *g, size_t level)
{
    size_t parent = g->path[level - 1];
    return g->path[level] == parent + 1 ? g->tree->nodes[parent].right : parent + 1;
}

VEC_INLINE const float *point_of(const group *g, size_t i)
{
    return g->points + kd_offset(i, g->tree->cols);
}

/* Those of `active` that have some of the node's box within their limit, or with `whole` all of it for
 * certain. */
VEC_INLINE uint64_t reaching(const group *g, size_t node, uint64_t active, bool whole)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < KD_LEAF; i += LANES) {
        if (!(active >> i & ALL_LANES))
            continue;
        vec squares = whole ? kd_box_farthest(g->tree, node, point_of(g, i))
                            : kd_box_nearest(g->tree, node, point_of(g, i));
        bits |= (uint64_t)vec_at_most_bits(squares, vec_load((whole ? g->certain : g->limits) + i)) << i;
    }
    return bits & active;
}

static double precise_value(const float *point, const float *residues, size_t row, size_t cols, size_t j)
{
    return (double)point[j * KD_BLOCK] + (residues ? residues[row * cols + j] : 0);
}

static bool is_within_eps(const group *g, size_t i, size_t place)
{
    const kd_tree *tree = g->tree;
    double squares = 0, size = g->model->eps;
    for (size_t j = 0; j < tree->cols; j++) {
        double own = precise_value(point_of(g, i), g->residues, g->rows[i], tree->cols, j);
        double other =
            precise_value(kd_values(tree, place), g->model->residues, tree->rows[place], tree->cols, j);
        squares += (own - other) * (own - other);
        size += fabs(own) + fabs(other);
    }
    return sqrt(squares) <= g->model->eps + size * TIE_ALLOWANCE;
}

/* The places of the leaf at `first` that are within eps of point i, and within its limit. */
VEC_INLINE uint64_t within(const group *g, size_t i, size_t first, vec squares[1][KD_LEAF_VECS])
{
    const float *point = point_of(g, i);
    kd_leaf_squares(g->tree, first, &point, 1, KD_BLOCK, squares);
    uint64_t found = kd_leaf_within(squares[0], g->limits[i]);
    uint64_t doubtful = found & ~kd_leaf_within(squares[0], g->certain[i]);
    for (; doubtful; doubtful &= doubtful - 1)
        if (!is_within_eps(g, i, first + lowest(doubtful)))
            found &= ~bit(lowest(doubtful));
    return found;
}

/* The node's children, beginning with the one on the side of the first active point. */
VEC_INLINE void order_children(const group *g, size_t node, uint64_t active, size_t children[2])
{
    const kd_node *n = &g->tree->nodes[node];
    bool right_first = point_of(g, lowest(active))[(size_t)n->axis * KD_BLOCK] > n->split;
    children[right_first] = node + 1;
    children[!right_first] = n->right;
}

/* Counting. */

typedef struct {
    size_t min_samples, counts[KD_LEAF];
    uint64_t short_of; /* The points that have not counted enough yet. */
} tally;

VEC_INLINE void add_neighbors(tally *t, size_t i, size_t count)
{
    t->counts[i] += count;
    t->short_of &= ~((uint64_t)(t->counts[i] >= t->min_samples) << i);
}

static void count_in(const group *g, size_t node, uint64_t active, tally *t)
{
    const kd_node *n = &g->tree->nodes[node];
    active = reaching(g, node, active & t->short_of, false);
    if (t->min_samples > KD_LEAF) { /* Else the box's first leaf ends the count as soon. */
        uint64_t whole = reaching(g, node, active, true);
        for (active &= ~whole; whole; whole &= whole - 1)
            add_neighbors(t, lowest(whole), n->end - n->begin);
    }
    if (active && n->right) {
        size_t children[2];
        order_children(g, node, active, children);
        count_in(g, children[0], active, t);
        count_in(g, children[1], active, t);
        return;
    }
    for (; active; active &= active - 1) {
        vec squares[1][KD_LEAF_VECS];
        uint64_t found = within(g, lowest(active), n->begin, squares);
        add_neighbors(t, lowest(active), (size_t)__builtin_popcountll(found));
    }
}

static uint64_t find_cores(const dbscan_model *model, size_t first, size_t min_samples, uint64_t *lonely)
{
    group g;
    start_group(&g, model, first);
    uint64_t present = kd_leaf_places(&model->tree, first);
    tally t = {.min_samples = min_samples, .short_of = present};
    count_in(&g, g.path[g.depth], present, &t);
    for (size_t level = g.depth; level > 0 && t.short_of; level--)
        count_in(&g, sibling(&g, level), present, &t);
    *lonely = 0;
    for (uint64_t rest = t.short_of; rest; rest &= rest - 1)
        *lonely |= t.counts[lowest(rest)] == 1 ? bit(lowest(rest)) : 0;
    return present & ~t.short_of;
}

/* Linking. */

/* Records it if the node's core points have come to be in one component. Gives what is known of it. */
static uint32_t settle(const group *g, size_t node, components *c)
{
    const kd_node *n = &g->tree->nodes[node];
    uint32_t known = relaxed_load(&c->nodes[node]);
    if (known != NODE_DIVIDED)
        return known;
    if (n->right) {
        uint32_t left = relaxed_load(&c->nodes[node + 1]), right = relaxed_load(&c->nodes[n->right]);
        if (left == NODE_DIVIDED || right == NODE_DIVIDED)
            return NODE_DIVIDED;
        if (left != NODE_CORELESS && right != NODE_CORELESS && !components_same(c, left, right))
            return NODE_DIVIDED;
        known = left == NODE_CORELESS ? right : left;
    } else {
        uint64_t cores = g->model->cores[n->begin / KD_LEAF];
        known = cores ? n->begin + lowest(cores) : NODE_CORELESS;
        for (; cores; cores &= ~c->pieces[n->begin + lowest(cores)])
            if (!components_same(c, known, n->begin + lowest(cores)))
                return NODE_DIVIDED;
    }
    relaxed_store(&c->nodes[node], known);
    return known;
}

static void find_pieces(const dbscan_model *model, size_t first, components *c)
{
    group g;
    start_group(&g, model, first);
    for (uint64_t left = model->cores[first / KD_LEAF]; left;) {
        uint32_t head = lowest(left);
        uint64_t piece = bit(head), waiting = piece;
        for (left &= ~piece; waiting && left;) {
            vec squares[1][KD_LEAF_VECS];
            uint64_t found = within(&g, lowest(waiting), first, squares) & left;
            waiting = (waiting & (waiting - 1)) | found;
            piece |= found;
            left &= ~found;
        }
        for (uint64_t rest = piece; rest; rest &= rest - 1) {
            c->pieces[first + lowest(rest)] = piece;
            relaxed_store(&c->parents[first + lowest(rest)], (uint32_t)first + head);
        }
    }
    settle(&g, g.path[g.depth], c);
}

/* Those of `active`, in the leaf at `first`, that are not yet in the component of `place`. */
static uint64_t apart_from(components *c, uint32_t first, uint64_t active, uint32_t place)
{
    uint32_t root = components_root(c, place);
    for (uint64_t rest = active; rest;) {
        uint32_t own = first + lowest(rest);
        if (components_root(c, own) == root)
            active &= ~c->pieces[own];
        rest &= ~c->pieces[own];
    }
    return active;
}

static void link_leaves(const group *g, uint32_t first, uint64_t active, uint32_t other, components *c)
{
    uint64_t cores = g->model->cores[other / KD_LEAF];
    while (active) {
        vec squares[1][KD_LEAF_VECS];
        uint32_t own = first + lowest(active);
        uint64_t found = within(g, lowest(active), other, squares) & cores, unjoined = cores;
        for (; found; found &= unjoined) {
            components_join(c, own, other + lowest(found));
            unjoined &= ~c->pieces[other + lowest(found)];
        }
        active &= unjoined ? active - 1 : ~c->pieces[own];
    }
}

static void link_in(const group *g, size_t node, uint64_t active, components *c)
{
    const kd_node *n = &g->tree->nodes[node], *home = &g->tree->nodes[g->path[g->depth]];
    uint32_t known = settle(g, node, c), own = relaxed_load(&c->nodes[g->path[g->depth]]);
    if (known == NODE_CORELESS)
        return;
    if (known != NODE_DIVIDED && own != NODE_DIVIDED && components_same(c, known, own))
        return;
    active = reaching(g, node, active, false);
    if (known != NODE_DIVIDED)
        active = apart_from(c, home->begin, active, known);
    if (!active)
        return;
    if (!n->right) {
        link_leaves(g, home->begin, active, n->begin, c);
        return;
    }
    size_t children[2];
    order_children(g, node, active, children);
    link_in(g, children[0], active, c);
    link_in(g, children[1], active, c);
}

static void link_earlier(const dbscan_model *model, size_t first, components *c)
{
    group g;
    start_group(&g, model, first);
    uint64_t cores = model->cores[first / KD_LEAF];
    for (size_t level = g.depth; level > 0 && cores; level--) {
        if (sibling(&g, level) < g.path[level]) {
            link_in(&g, sibling(&g, level), cores, c);
            settle(&g, g.path[g.depth], c);
        }
    }
    for (size_t level = g.depth; level > 0; level--)
        settle(&g, g.path[level], c);
}

/* Assigning. Each point's limit shrinks to the nearest core point so far. */

typedef struct {
    uint32_t places[KD_LEAF];
    uint64_t found;
    uint64_t open; /* The points that a nearer core point may still be found for. */
} nearest_cores;

static bool comes_before(const kd_tree *tree, size_t one, size_t other)
{
    const float *a = kd_values(tree, one), *b = kd_values(tree, other);
    for (size_t j = 0; j < tree->cols * KD_BLOCK; j += KD_BLOCK)
        if (a[j] != b[j])
            return a[j] < b[j];
    return false;
}

static void search_leaf(group *g, size_t i, uint32_t first, nearest_cores *best)
{
    vec squares[1][KD_LEAF_VECS];
    uint64_t near = within(g, i, first, squares) & g->model->cores[first / KD_LEAF];
    for (; near; near &= near - 1) {
        uint32_t at = lowest(near);
        float square = squares[0][at / LANES][at % LANES];
        bool tied = square == g->limits[i] && (best->found & bit(i));
        if (tied ? comes_before(g->tree, first + at, best->places[i]) : square <= g->limits[i]) {
            g->limits[i] = square;
            best->places[i] = first + at;
            best->found |= bit(i);
        }
    }
    if (g->limits[i] == 0)
        best->open &= ~(best->found & bit(i));
}

static bool is_one_spot(const kd_tree *tree, size_t node)
{
    for (size_t j = 0; j < tree->cols; j++)
        if (kd_low(tree, node)[j] != kd_high(tree, node)[j])
            return false;
    return true;
}

static void search_in(group *g, size_t node, uint64_t active, nearest_cores *best)
{
    const kd_node *n = &g->tree->nodes[node];
    if (!n->right && !g->model->cores[n->begin / KD_LEAF])
        return;
    active = reaching(g, node, active & best->open, false);
    if (active && n->right) {
        size_t children[2];
        order_children(g, node, active, children);
        search_in(g, children[0], active, best);
        search_in(g, children[1], is_one_spot(g->tree, node) ? active & ~best->found : active, best);
        return;
    }
    for (; active; active &= active - 1)
        search_leaf(g, lowest(active), n->begin, best);
}

static void assign(group *g, uint64_t wanted, int32_t *labels)
{
    nearest_cores best = {.open = wanted};
    search_in(g, g->path[g->depth], wanted, &best);
    for (size_t level = g->depth; level > 0 && best.open; level--)
        search_in(g, sibling(g, level), wanted, &best);
    for (; wanted; wanted &= wanted - 1) {
        size_t i = lowest(wanted);
        labels[i] = best.found & bit(i) ? g->model->labels[best.places[i]] : CLUSTER_NOISE;
    }
}

static void assign_leaf(const dbscan_model *model, size_t first, uint64_t wanted, int32_t *labels)
{
    group g;
    start_group(&g, model, first);
    assign(&g, wanted, labels);
}

static int32_t assign_query(const dbscan_model *model, size_t first, const float *block,
                            const float *residues)
{
    group g = {model, &model->tree, block, &(uint32_t){}, .residues = residues};
    int32_t label = CLUSTER_NOISE;
    start_walk(&g, first, 1);
    assign(&g, bit(0), &label);
    return label;
}

const dbscan_kernels ISA_NAME(dbscan_kernels) = {find_cores, find_pieces, link_earlier, assign_leaf,
                                                 assign_query};
