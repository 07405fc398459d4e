/* Boruvka's algorithm: in each round, every component takes its lightest bridge. Any of several equal ones
 * will do, because bridges that close a cycle all weigh the same, and the last of them is dropped. */
#include "ml/neighbors/spanning.h"

#include <float.h>
#include <math.h>

#include "base/sort.h"
#include "ml/neighbors/bridges.h"
#include "ml/neighbors/kernels.h"

enum {
    KEPT_NEIGHBORS = 8,
    PLACE_GRAIN = 64 * KD_LEAF,
    SEARCH_SLICES = 32, /* Few, since each has to find its own limits. */
    LIMIT_SLOTS = 512,
};

/* The part of the progress that goes to the core distances. */
static const double CORE_SHARE = 0.5;

/* The lightest known bridge of a component. */
typedef struct {
    float weight;
    uint32_t from;
} choice;

typedef struct {
    forest forest;
    team *team;
    const uint32_t *counts;
    size_t min_samples;
    query_group group;   /* With lists for each worker in turn. */
    uint32_t *neighbors; /* For each place, some within its core distance; the rest repeat the place. */
    bool is_regrouped;   /* The places have changed, and `neighbors` no longer holds. */

    /* For each component, by its name. */
    uint32_t *parents;
    choice *choices;

    uint32_t *names; /* Of the components that are left. */
    size_t component_count;
    spanning_tree edges; /* Squared, in the order found. */
} spanning_job;

static float lesser(float a, float b)
{
    return a < b ? a : b;
}

static float greater(float a, float b)
{
    return a > b ? a : b;
}

/* Makes a point a component of its own, given its nearest points with itself among them. */
static void start_point(const spanning_job *job, size_t place, const candidate *nearest)
{
    const forest *f = &job->forest;
    size_t last = 0;
    for (size_t rows = 0; last + 1 < job->group.k; last++) {
        rows += job->counts ? job->counts[candidate_row(nearest[last])] : 1;
        if (rows >= job->min_samples)
            break;
    }
    f->cores[place] = f->floors[place] = lesser(candidate_square(nearest[last]), FLT_MAX);
    f->bridges[place] = (bridge){INFINITY, (uint32_t)place};
    f->components[place] = job->parents[place] = job->names[place] = (uint32_t)place;
    uint32_t *kept = job->neighbors + place * KEPT_NEIGHBORS;
    for (size_t i = 0; i < KEPT_NEIGHBORS; i++)
        kept[i] = i < last ? f->tree->places[candidate_row(nearest[i + 1])] : (uint32_t)place;
}

/* Only one group's lists are held at a time, so memory does not grow with min_samples. */
static void find_cores(void *context, slice s)
{
    const spanning_job *job = context;
    const kd_tree *tree = job->forest.tree;
    query_group group = job->group;
    group.lists += s.worker * GROUP_QUERIES * group.room;
    group.count = s.end - s.begin;
    group.blocks = kd_values(tree, s.begin);
    ISA_PICK(search_kernels)->search(tree, &group);
    for (size_t i = 0; i < group.count; i++)
        start_point(job, s.begin + i, group.lists + i * group.room);
    team_advance(job->team, CORE_SHARE * (double)s.end / (double)tree->count);
}

static void find_least_cores(const forest *f)
{
    for (size_t number = f->tree->node_count; number-- > 0;) {
        const kd_node *node = &f->tree->nodes[number];
        float least = INFINITY;
        if (node->right)
            least = lesser(f->least_cores[number + 1], f->least_cores[node->right]);
        else
            for (size_t place = node->begin; place < node->end; place++)
                least = lesser(least, f->cores[place]);
        f->least_cores[number] = least;
    }
}

static void find_node_components(const forest *f)
{
    for (size_t number = f->tree->node_count; number-- > 0;) {
        const kd_node *node = &f->tree->nodes[number];
        const uint32_t *components = f->components + node->begin;
        bool one;
        if (node->right)
            one = f->node_components[number + 1] == *components &&
                  f->node_components[node->right] == *components;
        else
            one = memcmp(components, components + 1, (node->end - node->begin - 1) * sizeof *components) == 0;
        f->node_components[number] = one ? *components : SEVERAL_COMPONENTS;
    }
}

/* Within a point's core distance, an edge weighs the greater of the two core distances. */
static bridge bridge_to_neighbor(const spanning_job *job, size_t place)
{
    const forest *f = &job->forest;
    bridge best = {INFINITY, (uint32_t)place};
    for (size_t i = 0; i < KEPT_NEIGHBORS && !job->is_regrouped; i++) {
        uint32_t other = job->neighbors[place * KEPT_NEIGHBORS + i];
        if (f->components[other] == f->components[place])
            continue;
        float weight = greater(f->cores[place], f->cores[other]);
        if (weight < best.weight)
            best = (bridge){weight, other};
        if (weight <= f->floors[place])
            break;
    }
    return best;
}

/* Replaces the bridges that the last round has put inside a component. A point that had no bridge then has
 * no neighbour outside now. */
static void renew_bridges(void *context, slice s)
{
    const spanning_job *job = context;
    const forest *f = &job->forest;
    for (size_t place = s.begin; place < s.end; place++) {
        bridge known = f->bridges[place];
        bool enclosed = isinf(known.weight) && job->edges.edge_count > 0;
        if (!enclosed && f->components[known.to] == f->components[place])
            f->bridges[place] = bridge_to_neighbor(job, place);
    }
}

static void choose_bridges(const spanning_job *job)
{
    const forest *f = &job->forest;
    for (size_t place = 0; place < f->tree->count; place++) {
        choice *best = &job->choices[f->components[place]];
        if (f->bridges[place].weight < best->weight)
            *best = (choice){f->bridges[place].weight, (uint32_t)place};
    }
}

/* A leaf passes its limits on to the later leaves of its slice. Were they shared between slices, the timing
 * of the threads would decide between equal bridges. */
static void search_bridges(void *context, slice s)
{
    const spanning_job *job = context;
    const forest *f = &job->forest;
    struct {
        uint32_t component;
        float limit;
    } recent[LIMIT_SLOTS];
    for (size_t slot = 0; slot < LIMIT_SLOTS; slot++)
        recent[slot].component = SEVERAL_COMPONENTS;

    for (size_t first = s.begin; first < s.end; first += KD_LEAF) {
        if (team_check(job->team, &(err_info){}) != ERR_OK)
            return;
        size_t count = size_min(KD_LEAF, s.end - first);
        float limits[KD_LEAF] = {};
        for (size_t i = 0; i < count; i++) {
            uint32_t component = f->components[first + i], slot = component % LIMIT_SLOTS;
            bool met = recent[slot].component == component;
            limits[i] = met ? recent[slot].limit : job->choices[component].weight;
        }
        ISA_PICK(bridge_kernels)->search(f, first, limits);
        for (size_t i = 0; i < count; i++) {
            uint32_t component = f->components[first + i], slot = component % LIMIT_SLOTS;
            recent[slot].component = component;
            recent[slot].limit = limits[i];
            f->floors[first + i] = greater(f->floors[first + i], limits[i]);
        }
    }
}

static uint32_t root_of(uint32_t *parents, uint32_t name)
{
    while (parents[name] != name) {
        parents[name] = parents[parents[name]];
        name = parents[name];
    }
    return name;
}

/* Afterwards, the parent of each former component is the one that it is now part of. */
static void join_components(spanning_job *job)
{
    const forest *f = &job->forest;
    spanning_tree *edges = &job->edges;
    for (size_t i = 0; i < job->component_count; i++) {
        choice best = job->choices[job->names[i]];
        uint32_t to = f->bridges[best.from].to;
        uint32_t one = root_of(job->parents, job->names[i]), other = root_of(job->parents, f->components[to]);
        if (one == other)
            continue;
        job->parents[one] = other;
        edges->from[edges->edge_count] = f->tree->rows[best.from];
        edges->to[edges->edge_count] = f->tree->rows[to];
        edges->weights[edges->edge_count++] = best.weight;
    }
    size_t left = 0;
    for (size_t i = 0; i < job->component_count; i++) {
        uint32_t name = job->names[i];
        job->parents[name] = root_of(job->parents, name);
        if (job->parents[name] == name)
            job->names[left++] = name;
    }
    job->component_count = left;
}

static void rename_components(void *context, slice s)
{
    const spanning_job *job = context;
    for (size_t place = s.begin; place < s.end; place++)
        job->forest.components[place] = job->parents[job->forest.components[place]];
}

static err_code run_round(spanning_job *job, err_info *err)
{
    size_t count = job->forest.tree->count;
    size_t search_grain = size_groups(size_groups(count, KD_LEAF), SEARCH_SLICES) * KD_LEAF;
    for (size_t i = 0; i < job->component_count; i++)
        job->choices[job->names[i]].weight = INFINITY;
    TRY(parallel_for(job->team, count, PLACE_GRAIN, renew_bridges, job, err));
    choose_bridges(job);
    TRY(parallel_for(job->team, count, search_grain, search_bridges, job, err));
    TRY(team_check(job->team, err));
    choose_bridges(job);
    join_components(job);
    double done = 1 - log((double)job->component_count) / log((double)count);
    team_advance(job->team, CORE_SHARE + (1 - CORE_SHARE) * done);
    return parallel_for(job->team, count, PLACE_GRAIN, rename_components, job, err);
}

static void allocate_edges(spanning_tree *edges, size_t points, arena *a)
{
    edges->from = arena_array(a, points, sizeof *edges->from);
    edges->to = arena_array(a, points, sizeof *edges->to);
    edges->weights = arena_array(a, points, sizeof *edges->weights);
}

static err_code allocate_job(spanning_job *job, arena *scratch, err_info *err)
{
    forest *f = &job->forest;
    size_t count = f->tree->count, places = size_groups(count, KD_LEAF) * KD_LEAF;
    query_group *group = &job->group;
    group->k = size_min(job->min_samples ? job->min_samples : 1, count);
    group->room = size_groups(group->k, CANDIDATE_STEP) * CANDIDATE_STEP;
    group->lists =
        arena_array(scratch, team_size(job->team) * GROUP_QUERIES * group->room, sizeof(candidate));
    f->cores = arena_array(scratch, places, sizeof *f->cores);
    f->components = arena_zeroed(scratch, places, sizeof *f->components);
    f->floors = arena_array(scratch, places, sizeof *f->floors);
    f->bridges = arena_array(scratch, places, sizeof *f->bridges);
    f->least_cores = arena_array(scratch, f->tree->node_count, sizeof *f->least_cores);
    f->node_components = arena_array(scratch, f->tree->node_count, sizeof *f->node_components);
    job->neighbors = arena_array(scratch, count * KEPT_NEIGHBORS, sizeof *job->neighbors);
    job->parents = arena_array(scratch, count, sizeof *job->parents);
    job->choices = arena_array(scratch, count, sizeof *job->choices);
    job->names = arena_array(scratch, count, sizeof *job->names);
    allocate_edges(&job->edges, count, scratch);
    TRY(arena_status(scratch, err));
    for (size_t place = count; place < places; place++)
        f->cores[place] = f->floors[place] = INFINITY;
    return ERR_OK;
}

static err_code write_tree(const spanning_job *job, arena *scratch, arena *a, spanning_tree *out,
                           err_info *err)
{
    const kd_tree *tree = job->forest.tree;
    const spanning_tree *edges = &job->edges;
    const uint32_t *order = sort_order(edges->weights, edges->edge_count, scratch);
    float *cores = arena_array(a, tree->count, sizeof *cores);
    *out = (spanning_tree){.core_distances = cores, .edge_count = edges->edge_count};
    allocate_edges(out, tree->count, a);
    if (!order || arena_failed(a))
        return err_nomem(err);
    for (size_t place = 0; place < tree->count; place++)
        cores[tree->rows[place]] = sqrtf(job->forest.cores[place]);
    for (size_t i = 0; i < edges->edge_count; i++) {
        out->from[i] = edges->from[order[i]];
        out->to[i] = edges->to[order[i]];
        out->weights[i] = sqrtf(edges->weights[order[i]]);
    }
    return ERR_OK;
}

static err_code grow_tree(spanning_job *job, arena *scratch, err_info *err)
{
    TRY(allocate_job(job, scratch, err));
    TRY(parallel_for(job->team, job->forest.tree->count, GROUP_QUERIES, find_cores, job, err));
    find_least_cores(&job->forest);
    while (job->component_count > 1) {
        find_node_components(&job->forest);
        if (forest_is_tangled(&job->forest, job->component_count)) {
            TRY(forest_regroup(&job->forest, job->team, scratch, err));
            job->is_regrouped = true;
            find_least_cores(&job->forest);
            find_node_components(&job->forest);
        }
        TRY(run_round(job, err));
    }
    return ERR_OK;
}

err_code spanning_tree_find(const neighbor_index *index, const uint32_t *counts, size_t min_samples, team *t,
                            arena *a, spanning_tree *out, err_info *err)
{
    const kd_tree *tree = neighbors_tree(index);
    spanning_job job = {.forest = {.tree = tree},
                        .team = t,
                        .counts = counts,
                        .min_samples = min_samples,
                        .component_count = tree->count};
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    err_code code = grow_tree(&job, scratch, err);
    if (code == ERR_OK)
        code = write_tree(&job, scratch, a, out, err);
    arena_free(scratch);
    return code;
}
