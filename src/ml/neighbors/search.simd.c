/* Walks the tree with a group of queries. Boxes are tested with the queries in the lanes, and a leaf is
 * scanned, with its points in the lanes, only by the queries that can gain from it. Where boxes prune
 * nothing, what is left is brute force in tiles of a group by a leaf. */
#include "ml/neighbors/distances.h"
#include "ml/neighbors/kernels.h"

/* Queries that scan a leaf at once: as many as the registers can hold the sums of. */
enum { GROUP_VECS = GROUP_QUERIES / LANES, TILE_QUERIES = VEC_BYTES == 64 ? 4 : 1 };

/* A list of up to this many candidates is held in registers while a leaf's points go into it. */
enum { SHORT_LIST = 4 * CANDIDATE_STEP };

/* Narrowing pays when a leaf offers so many more than k points. */
enum { NARROWING_GAIN = 12, NARROWING_STEPS = 5 };

/* Infinitely far, and of no row. */
constexpr uint64_t NO_CANDIDATE = UINT64_C(0x7f800000ffffffff);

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
VEC_INLINE dvec candidate_in_all_lanes(float square, uint32_t row)
{
    uint32_t square_bits;
    memcpy(&square_bits, &square, sizeof square_bits);
    candidate bits = (candidate)square_bits << 32 | row;
    double as_double;
    memcpy(&as_double, &bits, sizeof as_double);
    return as_double - (dvec){};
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

/* Some of a leaf's places, with their distances from one query. */
typedef struct {
    const float *squares;
    const uint32_t *rows;
    uint64_t places;
} hits;

/* `room` is a constant. */
VEC_INLINE void insert_in_short_list(candidate *list, size_t room, hits found)
{
    dvec held[SHORT_LIST / DOUBLE_LANES];
    size_t count = room / DOUBLE_LANES;
    UNROLLED
    for (size_t v = 0; v < count; v++)
        memcpy(&held[v], list + v * DOUBLE_LANES, sizeof(dvec));
    while (found.places) {
        size_t i = take_first(&found.places);
        dvec added = candidate_in_all_lanes(found.squares[i], found.rows[i]), before = {};
        UNROLLED
        for (size_t v = 0; v < count; v++) {
            dvec entries = held[v];
            held[v] = with_candidate(before, entries, added);
            before = entries;
        }
    }
    UNROLLED
    for (size_t v = 0; v < count; v++)
        memcpy(list + v * DOUBLE_LANES, &held[v], sizeof(dvec));
}

/* Works from the end, as far as the new candidate's place. */
static void insert_in_long_list(candidate *list, size_t room, hits found)
{
    while (found.places) {
        size_t i = take_first(&found.places);
        dvec added = candidate_in_all_lanes(found.squares[i], found.rows[i]);
        size_t at = room - DOUBLE_LANES;
        dvec entries, before;
        memcpy(&entries, list + at, sizeof entries);
        for (; at > 0 && candidate_square(list[at - 1]) >= found.squares[i]; at -= DOUBLE_LANES) {
            memcpy(&before, list + at - DOUBLE_LANES, sizeof before);
            entries = with_candidate(before, entries, added);
            memcpy(list + at, &entries, sizeof entries);
            entries = before;
        }
        entries = with_candidate((dvec){}, entries, added);
        memcpy(list + at, &entries, sizeof entries);
    }
}

/* Drops most of the places that k others of the leaf beat, by bisecting the distance. */
static uint64_t narrow(hits found, size_t k)
{
    vec squares[KD_LEAF_VECS], greatest = {};
    UNROLLED
    for (size_t v = 0; v < KD_LEAF_VECS; v++) {
        squares[v] = vec_load(found.squares + v * LANES);
        greatest = vec_max(greatest, squares[v]);
    }
    float enough = greatest[0], step = enough; /* Any guess is safe. */
    uint64_t kept = UINT64_MAX;
    for (int i = 0; i < NARROWING_STEPS; i++) {
        step /= 2;
        uint64_t within = kd_leaf_within(squares, enough - step);
        uint64_t suffices = (size_t)__builtin_popcountll(within) >= k;
        kept &= within | (suffices - 1);
        enough -= step * (float)suffices;
    }
    return found.places & kept;
}

static void admit(walk *w, size_t query, hits found)
{
    size_t k = w->group.k, room = w->group.room;
    candidate *list = w->group.lists + query * room;
    if ((size_t)__builtin_popcountll(found.places) >= k + NARROWING_GAIN)
        found.places = narrow(found, k);
    if (room == CANDIDATE_STEP)
        insert_in_short_list(list, CANDIDATE_STEP, found);
    else if (room == 2 * CANDIDATE_STEP)
        insert_in_short_list(list, 2 * CANDIDATE_STEP, found);
    else if (room == 3 * CANDIDATE_STEP)
        insert_in_short_list(list, 3 * CANDIDATE_STEP, found);
    else if (room == SHORT_LIST)
        insert_in_short_list(list, SHORT_LIST, found);
    else
        insert_in_long_list(list, room, found);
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
        uint64_t places = kd_leaf_within(squares[p], w->limits[taken[p]]);
        if (!places)
            continue;
        float stored[KD_LEAF];
        UNROLLED
        for (size_t v = 0; v < KD_LEAF_VECS; v++)
            vec_store(stored + v * LANES, squares[p][v]);
        admit(w, taken[p], (hits){stored, w->tree->rows + first, places});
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
        vec squares[2];
        kd_boxes_nearest(w->tree, (size_t[]){left->node, right->node}, 2, query_values(w, v * LANES),
                         squares);
        left->squares[v] = squares[0];
        right->squares[v] = squares[1];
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
