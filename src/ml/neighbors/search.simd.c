/* Walks the tree with a group of queries. Boxes are tested with the queries in the lanes, and a leaf is
 * scanned, with its points in the lanes, only by the queries that can gain from it. Where boxes prune
 * nothing, what is left is brute force in tiles of a group by a leaf. */
#include "ml/neighbors/distances.h"
#include "ml/neighbors/kernels.h"

/* Queries that scan a leaf at once: as many as the registers can hold the sums of. */
enum { GROUP_VECS = GROUP_QUERIES / LANES, TILE_QUERIES = VEC_BYTES == 64 ? 4 : 1 };

/* Up to this length, rewriting a whole list costs less than a branch that stops at the right place. */
enum { SHORT_LIST = 8 * DOUBLE_LANES };

/* Infinitely far, and of no row. */
#define NO_CANDIDATE UINT64_C(0x7f800000ffffffff)

typedef uint64_t query_set;

typedef struct {
    const kd_tree *tree;
    query_group group;
    query_set unfilled; /* Those with fewer than k candidates. */

    /* Each query's kth candidate, which a point must beat. */
    float limits[GROUP_QUERIES];
    uint32_t limit_rows[GROUP_QUERIES];
} walk;

/* A node, and how far its box is from each query. */
typedef struct {
    vec squares[GROUP_VECS];
    size_t node;
} branch;

VEC_INLINE const float *query_values(const walk *w, size_t query)
{
    return w->group.blocks + kd_offset(query, w->tree->cols);
}

VEC_INLINE size_t take_first(uint64_t *bits)
{
    size_t first = (size_t)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return first;
}

/* Candidates also sort as doubles, for which every set has a minimum and a maximum. */
VEC_INLINE dvec load_candidates(const candidate *from)
{
    dvec v;
    memcpy(&v, from, sizeof v);
    return v;
}

/* Entries of a sorted list once `added` is in it. Each is the median of itself, the one before and `added`.
 */
VEC_INLINE dvec with_candidate(dvec before, dvec entries, dvec added)
{
#if VEC_BYTES == 64
    dvec shifted = __builtin_shufflevector(before, entries, 7, 8, 9, 10, 11, 12, 13, 14);
    return _mm512_min_pd(entries, _mm512_max_pd(shifted, added));
#elif VEC_BYTES == 32
    dvec shifted = __builtin_shufflevector(before, entries, 3, 4, 5, 6);
    return _mm256_min_pd(entries, _mm256_max_pd(shifted, added));
#elif defined(__x86_64__)
    return _mm_min_pd(entries, _mm_max_pd(__builtin_shufflevector(before, entries, 1, 2), added));
#else
    return (dvec){fmin(entries[0], fmax(before[1], added[0])), fmin(entries[1], fmax(entries[0], added[0]))};
#endif
}

VEC_INLINE void insert(candidate *list, size_t k, float square, uint32_t row)
{
    uint32_t square_bits;
    memcpy(&square_bits, &square, sizeof square_bits);
    candidate found = (candidate)square_bits << 32 | row;
    double as_double;
    memcpy(&as_double, &found, sizeof as_double);
    dvec added = as_double - (dvec){0};

    size_t at = (k - 1) / DOUBLE_LANES * DOUBLE_LANES;
    dvec entries = load_candidates(list + at);
    for (; at > 0; at -= DOUBLE_LANES) {
        dvec before = load_candidates(list + at - DOUBLE_LANES);
        entries = with_candidate(before, entries, added);
        memcpy(list + at, &entries, sizeof entries);
        if (k > SHORT_LIST && list[at - 1] < found)
            return;
        entries = before;
    }
    entries = with_candidate((dvec){0}, entries, added);
    memcpy(list, &entries, sizeof entries);
}

/* Offers a query the places of a leaf that are in `hits`. */
static void admit(walk *w, size_t query, const float *squares, const uint32_t *rows, uint64_t hits)
{
    size_t k = w->group.k;
    candidate *list = w->group.lists + query * w->group.room;
    while (hits) {
        size_t i = take_first(&hits);
        insert(list, k, squares[i], rows[i]);
    }
    w->limits[query] = candidate_square(list[k - 1]);
    w->limit_rows[query] = candidate_row(list[k - 1]);
    w->unfilled &= ~((query_set)(list[k - 1] != NO_CANDIDATE) << query);
}

/* Takes the first `count` queries out of the set. */
VEC_INLINE void scan_tile(walk *w, size_t first, query_set *queries, size_t count)
{
    size_t taken[TILE_QUERIES];
    const float *points[TILE_QUERIES];
    vec squares[TILE_QUERIES][KD_LEAF_VECS];
    UNROLLED
    for (size_t p = 0; p < count; p++) {
        taken[p] = take_first(queries);
        points[p] = query_values(w, taken[p]);
    }
    kd_leaf_squares(w->tree, first, points, count, KD_BLOCK, squares);
    UNROLLED
    for (size_t p = 0; p < count; p++) {
        uint64_t hits = kd_leaf_within(squares[p], w->limits[taken[p]]);
        if (!hits)
            continue;
        float stored[KD_LEAF];
        UNROLLED
        for (size_t v = 0; v < KD_LEAF_VECS; v++)
            vec_store(stored + v * LANES, squares[p][v]);
        admit(w, taken[p], stored, w->tree->rows + first, hits);
    }
}

static void scan_leaf(walk *w, size_t first, query_set queries)
{
    while (TILE_QUERIES > 1 && __builtin_popcountll(queries) >= TILE_QUERIES)
        scan_tile(w, first, &queries, TILE_QUERIES);
    while (queries)
        scan_tile(w, first, &queries, 1);
}

VEC_INLINE bool has_any(query_set queries, size_t v)
{
    return queries >> (v * LANES) & ALL_LANES;
}

/* Measures both boxes, and gives the queries that are nearer to the right one. */
VEC_INLINE query_set measure(const walk *w, query_set queries, branch *left, branch *right)
{
    query_set prefer_right = 0;
    for (size_t v = 0; v < GROUP_VECS; v++) {
        if (!has_any(queries, v))
            continue;
        left->squares[v] = kd_box_nearest(w->tree, left->node, query_values(w, v * LANES));
        right->squares[v] = kd_box_nearest(w->tree, right->node, query_values(w, v * LANES));
        prefer_right |= (query_set)vec_less_bits(right->squares[v], left->squares[v]) << (v * LANES);
    }
    return prefer_right & queries;
}

/* A box exactly at a query's limit helps only if it has a lower row. This keeps duplicates cheap. */
VEC_INLINE query_set able_to_gain(const walk *w, const branch *b, query_set queries)
{
    uint32_t lowest_row = w->tree->nodes[b->node].lowest_row;
    query_set within = 0, tied = 0;
    for (size_t v = 0; v < GROUP_VECS; v++) {
        if (!has_any(queries, v))
            continue;
        vec limits = vec_load(w->limits + v * LANES);
        within |= (query_set)vec_less_bits(b->squares[v], limits) << (v * LANES);
        tied |= (query_set)vec_at_most_bits(b->squares[v], limits) << (v * LANES);
    }
    for (tied &= queries & ~within; tied;) {
        size_t query = take_first(&tied);
        within |= (query_set)(lowest_row < w->limit_rows[query]) << query;
    }
    return within & queries;
}

static void visit(walk *w, size_t number, query_set queries);

static void enter(walk *w, const branch *b, query_set queries)
{
    queries = able_to_gain(w, b, queries);
    if (queries)
        visit(w, b->node, queries);
}

/* The queries go first to the child that most of them are nearer to. But one that has no limit yet would
 * fill its list with far points there, so it keeps to its own order. */
static void visit(walk *w, size_t number, query_set queries)
{
    const kd_node *node = &w->tree->nodes[number];
    if (!node->right) {
        scan_leaf(w, node->begin, queries);
        return;
    }
    branch children[2];
    children[0].node = number + 1;
    children[1].node = node->right;
    query_set prefer_right = measure(w, queries, &children[0], &children[1]);
    bool right_first = 2 * __builtin_popcountll(prefer_right) > __builtin_popcountll(queries);
    query_set contrary = queries & w->unfilled & (right_first ? ~prefer_right : prefer_right);

    enter(w, &children[right_first], queries & ~contrary);
    enter(w, &children[!right_first], queries);
    if (contrary)
        enter(w, &children[right_first], contrary);
}

static void search(const kd_tree *tree, const query_group *group)
{
    query_set all = UINT64_MAX >> (GROUP_QUERIES - group->count);
    walk w = {.tree = tree, .group = *group, .unfilled = all};
    for (size_t query = 0; query < group->count; query++) {
        w.limits[query] = INFINITY;
        w.limit_rows[query] = KD_NO_ROW;
    }
    for (size_t i = 0; i < group->count * group->room; i++)
        group->lists[i] = NO_CANDIDATE;
    visit(&w, 0, all);
}

const search_kernels ISA_NAME(search_kernels) = {search};
