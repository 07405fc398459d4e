/* Walks the tree with a leaf's points as the queries. A query skips the nodes that lie wholly in its own
 * component, and those whose box or least core distance reaches its limit. */
#include "ml/neighbors/bridges.h"

#include <float.h>

#include "ml/neighbors/distances.h"

typedef uint64_t query_set;

typedef struct {
    const forest *forest;
    size_t first;
    float *limits;
} walk;

/* A node, and the least that a bridge into it can weigh for each query. */
typedef struct {
    vec weights[KD_LEAF_VECS];
    size_t node;
} branch;

VEC_INLINE bool has_any(query_set queries, size_t v)
{
    return queries >> (v * LANES) & ALL_LANES;
}

/* Bit i is set where the leaf's place i is in another component. */
VEC_INLINE uint64_t outside_of(const forest *f, size_t first, uint32_t component)
{
    uint64_t bits = 0;
    UNROLLED
    for (size_t v = 0; v < KD_LEAF_VECS; v++) {
        ivec components = ivec_load(f->components + first + v * LANES);
        bits |= (uint64_t)ivec_unequal_bits(components, ivec_all((int32_t)component)) << (v * LANES);
    }
    return bits;
}

static void record(const walk *w, size_t place, bridge found)
{
    const forest *f = w->forest;
    f->bridges[place] = found;
    ivec component = ivec_all((int32_t)f->components[place]), weight = (ivec)vec_all(found.weight);
    UNROLLED
    for (size_t v = 0; v < KD_LEAF_VECS; v++) {
        ivec same = ivec_load(f->components + w->first + v * LANES) == component;
        ivec limits = (ivec)vec_load(w->limits + v * LANES);
        vec_store(w->limits + v * LANES, (vec)((weight & same) | (limits & ~same)));
    }
}

VEC_INLINE void scan_leaf(const walk *w, size_t first, size_t query)
{
    const forest *f = w->forest;
    size_t place = w->first + query;
    const float *point = kd_values(f->tree, place);
    vec squares[1][KD_LEAF_VECS];
    kd_leaf_squares(f->tree, first, &point, 1, KD_BLOCK, squares);

    float weights[KD_LEAF];
    uint64_t lighter = 0;
    UNROLLED
    for (size_t v = 0; v < KD_LEAF_VECS; v++) {
        vec cores = vec_max(vec_load(f->cores + first + v * LANES), vec_all(f->cores[place]));
        vec reach = vec_max(vec_min(squares[0][v], vec_all(FLT_MAX)), cores);
        vec_store(weights + v * LANES, reach);
        lighter |= (uint64_t)vec_less_bits(reach, vec_all(w->limits[query])) << (v * LANES);
    }
    if (lighter)
        lighter &= outside_of(f, first, f->components[place]);
    if (!lighter)
        return;
    bridge best = {.weight = INFINITY};
    for (; lighter; lighter &= lighter - 1) {
        size_t i = (size_t)__builtin_ctzll(lighter);
        if (weights[i] < best.weight)
            best = (bridge){weights[i], (uint32_t)(first + i)};
    }
    record(w, place, best);
}

/* Weighs both branches, and gives the queries that are nearer to the second. */
VEC_INLINE query_set weigh(const walk *w, query_set queries, branch children[2])
{
    const forest *f = w->forest;
    query_set prefer_right = 0;
    for (size_t v = 0; v < KD_LEAF_VECS; v++) {
        if (!has_any(queries, v))
            continue;
        size_t place = w->first + v * LANES;
        vec squares[2];
        kd_boxes_nearest(f->tree, (size_t[]){children[0].node, children[1].node}, 2,
                         kd_values(f->tree, place), squares);
        prefer_right |= (query_set)vec_less_bits(squares[1], squares[0]) << (v * LANES);
        UNROLLED
        for (size_t side = 0; side < 2; side++) {
            vec least = vec_max(vec_load(f->floors + place), vec_all(f->least_cores[children[side].node]));
            children[side].weights[v] = vec_max(vec_min(squares[side], vec_all(FLT_MAX)), least);
        }
    }
    return prefer_right & queries;
}

VEC_INLINE query_set able_to_gain(const walk *w, const branch *b, query_set queries)
{
    query_set below = 0;
    for (size_t v = 0; v < KD_LEAF_VECS; v++)
        if (has_any(queries, v))
            below |= (query_set)vec_less_bits(b->weights[v], vec_load(w->limits + v * LANES)) << (v * LANES);
    queries &= below;
    uint32_t component = w->forest->node_components[b->node];
    if (queries && component != SEVERAL_COMPONENTS)
        queries &= outside_of(w->forest, w->first, component);
    return queries;
}

static void visit(const walk *w, size_t number, query_set queries)
{
    const kd_node *node = &w->forest->tree->nodes[number];
    if (!node->right) {
        for (; queries; queries &= queries - 1)
            scan_leaf(w, node->begin, (size_t)__builtin_ctzll(queries));
        return;
    }
    branch children[2];
    children[0].node = number + 1;
    children[1].node = node->right;
    query_set prefer_right = weigh(w, queries, children);
    size_t nearer = 2 * __builtin_popcountll(prefer_right) > __builtin_popcountll(queries);
    for (size_t turn = 0; turn < 2; turn++) {
        const branch *child = &children[nearer ^ turn];
        query_set gaining = able_to_gain(w, child, queries);
        if (gaining)
            visit(w, child->node, gaining);
    }
}

static void search(const forest *f, size_t first, float limits[KD_LEAF])
{
    query_set queries = 0;
    for (size_t i = 0; i < KD_LEAF; i += LANES)
        queries |= (query_set)vec_less_bits(vec_load(f->floors + first + i), vec_load(limits + i)) << i;
    if (queries)
        visit(&(walk){f, first, limits}, 0, queries);
}

const bridge_kernels ISA_NAME(bridge_kernels) = {search};
