/* The tree is condensed from the leaves up, in one pass over the edges. Parts below the least size never
 * become nodes: their points wait in a ring until the part grows large enough or joins a branch. */
#include "ml/hdbscan/hierarchy.h"

#include <math.h>

constexpr uint32_t NONE = UINT32_MAX;
enum { EDGES_AHEAD = 16 };

/* A node of the condensed tree. It comes after its children. */
typedef struct {
    uint32_t parent, size;
    double density_sum; /* Over its rows, the density at which each joined it. */
    double below;       /* The most stability that a choice among its descendants has. */
    bool is_chosen;     /* Unless an ancestor is. */
} branch;

/* A connected part, kept at its root point. A ring is known by any one member, or is NONE. */
typedef struct {
    uint32_t size;
    uint32_t waiting;  /* The ring of its points that are in no branch yet. */
    uint32_t branches; /* The ring of its topmost branches: several only in the middle of a level. */
} part;

typedef struct {
    const spanning_tree *tree;
    size_t min_cluster_size;
    float least_level;

    /* For each point. */
    uint32_t *leaders, *next_waiting, *joined_branch;
    float *joined_level;
    part *parts;

    /* For each branch. */
    branch *branches;
    cluster_life *lives;
    uint32_t *next_branch;
    uint32_t branch_count;
} condenser;

/* Equal rows would be infinitely dense. They count as half as far apart as the closest that differ. */
static float least_level(const spanning_tree *tree)
{
    float least = INFINITY;
    for (size_t e = 0; e < tree->edge_count && isinf(least); e++)
        if (tree->weights[e] > 0)
            least = tree->weights[e];
    for (size_t point = 0; point <= tree->edge_count; point++)
        if (tree->core_distances[point] > 0 && tree->core_distances[point] < least)
            least = tree->core_distances[point];
    return isinf(least) ? 1 : least / 2;
}

static uint32_t find_root(uint32_t *leaders, uint32_t point)
{
    while (leaders[point] != point) {
        leaders[point] = leaders[leaders[point]];
        point = leaders[point];
    }
    return point;
}

static uint32_t join_rings(uint32_t *next, uint32_t a, uint32_t b)
{
    if (a == NONE || b == NONE)
        return a == NONE ? b : a;
    uint32_t after_a = next[a];
    next[a] = next[b];
    next[b] = after_a;
    return a;
}

/* Its stability is now known, and so is whether it beats its descendants. */
static void end_branch(condenser *c, uint32_t child, uint32_t parent, float level)
{
    branch *b = &c->branches[child];
    double stability = fmax(b->density_sum - b->size / (double)level, 0);
    b->parent = parent;
    b->is_chosen = stability >= b->below;
    c->branches[parent].below += fmax(stability, b->below);
    c->lives[child].merged = level;
}

static uint32_t start_branch(condenser *c, uint32_t children, float level)
{
    uint32_t started = c->branch_count++;
    c->branches[started] = (branch){.parent = NONE};
    c->lives[started] = (cluster_life){level, level};
    c->next_branch[started] = started;
    for (uint32_t child = children; child != NONE && c->branches[child].parent == NONE;
         child = c->next_branch[child])
        end_branch(c, child, started, level);
    return started;
}

/* Once a level's edges are in, a part that is large enough becomes one branch, with no point waiting. */
static void settle(condenser *c, part *p, float level)
{
    if (p->size < c->min_cluster_size)
        return;
    if (level < c->least_level)
        level = c->least_level;
    if (p->branches == NONE || c->next_branch[p->branches] != p->branches)
        p->branches = start_branch(c, p->branches, level);
    branch *b = &c->branches[p->branches];
    b->density_sum += (p->size - b->size) / (double)level;
    b->size = p->size;

    for (uint32_t point = p->waiting; point != NONE && c->joined_branch[point] == NONE;
         point = c->next_waiting[point]) {
        c->joined_branch[point] = p->branches;
        c->joined_level[point] = level;
    }
    p->waiting = NONE;
}

/* The root of an edge's end. A pile of equal rows may have been a branch since before its first edge. */
static uint32_t reach_part(condenser *c, uint32_t point, float level)
{
    uint32_t root = find_root(c->leaders, point);
    part *p = &c->parts[root];
    bool is_lone = p->waiting == root && p->branches == NONE && c->next_waiting[root] == root;
    if (p->size >= c->min_cluster_size && is_lone && c->tree->core_distances[root] < level)
        settle(c, p, c->tree->core_distances[root]);
    return root;
}

static inline __attribute__((always_inline)) void prefetch_point(const condenser *c, uint32_t point)
{
    __builtin_prefetch(&c->leaders[point]);
    __builtin_prefetch(&c->parts[point]);
    __builtin_prefetch(&c->next_waiting[point]);
    __builtin_prefetch(&c->joined_branch[point]);
    __builtin_prefetch(&c->joined_level[point]);
}

static void add_edge(condenser *c, size_t edge)
{
    /* Edges come by weight, so their ends lie anywhere in memory. */
    if (edge + EDGES_AHEAD < c->tree->edge_count) {
        prefetch_point(c, c->tree->from[edge + EDGES_AHEAD]);
        prefetch_point(c, c->tree->to[edge + EDGES_AHEAD]);
    }
    uint32_t a = reach_part(c, c->tree->from[edge], c->tree->weights[edge]);
    uint32_t b = reach_part(c, c->tree->to[edge], c->tree->weights[edge]);
    uint32_t larger = c->parts[a].size >= c->parts[b].size ? a : b;
    uint32_t smaller = larger == a ? b : a;
    part *kept = &c->parts[larger], gone = c->parts[smaller];
    c->leaders[smaller] = larger;
    kept->size += gone.size;
    kept->waiting = join_rings(c->next_waiting, kept->waiting, gone.waiting);
    kept->branches = join_rings(c->next_branch, kept->branches, gone.branches);
}

static void condense(condenser *c)
{
    const spanning_tree *tree = c->tree;
    for (size_t begin = 0, end = 0; begin < tree->edge_count; begin = end) {
        float level = tree->weights[begin];
        do
            add_edge(c, end++);
        while (end < tree->edge_count && tree->weights[end] == level);
        for (size_t edge = begin; edge < end; edge++)
            settle(c, &c->parts[find_root(c->leaders, tree->from[edge])], level);
    }
}

/* A point's cluster is the topmost chosen branch above it. `owners` has room for each branch. */
static void label_points(const condenser *c, int32_t *owners, flat_clusters *out)
{
    for (uint32_t i = c->branch_count; i-- > 0;) {
        const branch *b = &c->branches[i];
        owners[i] = b->parent == NONE ? CLUSTER_NOISE : owners[b->parent];
        if (owners[i] == CLUSTER_NOISE && b->is_chosen)
            owners[i] = (int32_t)i;
    }
    for (size_t point = 0; point <= c->tree->edge_count; point++) {
        int32_t label = c->joined_branch[point] == NONE ? CLUSTER_NOISE : owners[c->joined_branch[point]];
        out->labels[point] = label;
        out->probabilities[point] =
            label == CLUSTER_NOISE ? 0 : cluster_membership(c->lives[label], c->joined_level[point]);
    }
}

err_code hierarchy_find_clusters(const spanning_tree *tree, const uint32_t *counts, size_t min_cluster_size,
                                 arena *a, flat_clusters *out, err_info *err)
{
    size_t points = tree->edge_count + 1, rows = 0;
    for (size_t point = 0; point < points; point++)
        rows += counts[point];
    size_t most_branches = 2 * size_min(points, rows / min_cluster_size) + 1;
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    *out = (flat_clusters){.labels = arena_array(a, points, sizeof *out->labels),
                           .probabilities = arena_array(a, points, sizeof *out->probabilities),
                           .lives = arena_array(a, most_branches, sizeof *out->lives)};
    condenser c = {
        .tree = tree,
        .min_cluster_size = min_cluster_size,
        .least_level = least_level(tree),
        .leaders = arena_array(scratch, points, sizeof *c.leaders),
        .next_waiting = arena_array(scratch, points, sizeof *c.next_waiting),
        .joined_branch = arena_array(scratch, points, sizeof *c.joined_branch),
        .joined_level = arena_array(scratch, points, sizeof *c.joined_level),
        .parts = arena_array(scratch, points, sizeof *c.parts),
        .branches = arena_array(scratch, most_branches, sizeof *c.branches),
        .lives = out->lives,
        .next_branch = arena_array(scratch, most_branches, sizeof *c.next_branch),
    };
    int32_t *owners = arena_array(scratch, most_branches, sizeof *owners);
    TRY(arena_status(a, err));
    TRY(arena_status(scratch, err));

    for (uint32_t point = 0; point < points; point++) {
        c.leaders[point] = c.next_waiting[point] = point;
        c.joined_branch[point] = NONE;
        c.parts[point] = (part){counts[point], point, NONE};
    }
    condense(&c);
    label_points(&c, owners, out);
    out->bound = c.branch_count;
    arena_free(scratch);
    return ERR_OK;
}
