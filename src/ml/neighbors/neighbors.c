#include "ml/neighbors/neighbors.h"

#include <math.h>

#include "base/sort.h"
#include "ml/neighbors/kernels.h"

enum { LOCATE_GRAIN = 4096 };

struct neighbor_index {
    kd_tree tree;
};

err_code neighbors_build(matrix points, team *t, arena *a, const neighbor_index **out, err_info *err)
{
    neighbor_index *index = arena_array(a, 1, sizeof *index);
    if (!index)
        return err_nomem(err);
    *out = index;
    return kd_build(points, t, a, &index->tree, err);
}

err_code neighbors_restore(matrix points, team *t, arena *a, const neighbor_index **out, err_info *err)
{
    neighbor_index *index = arena_array(a, 1, sizeof *index);
    if (!index)
        return err_nomem(err);
    *out = index;
    return kd_restore(points, t, a, &index->tree, err);
}

const kd_tree *neighbors_tree(const neighbor_index *index)
{
    return &index->tree;
}

typedef struct {
    const kd_tree *tree;
    team *team;
    bool of_points; /* The queries are the tree's own points, and `queries` has no values. */
    matrix queries;
    const uint32_t *order; /* Brings near queries together. null to take them as they come. */
    float *homes;          /* For each query, its leaf. */
    neighbor_lists lists;

    /* Scratch space: that of the first worker, followed by that of the others. */
    query_group group;
    size_t group_floats, group_candidates;
} search_job;

static size_t query_at(const search_job *job, size_t position)
{
    return job->order ? job->order[position] : position;
}

/* The last query is repeated to the end of its block. */
static void gather_queries(const search_job *job, slice s, float *blocks)
{
    size_t cols = job->queries.cols, count = s.end - s.begin;
    for (size_t i = 0; i < size_groups(count, KD_BLOCK) * KD_BLOCK; i++) {
        const float *query = matrix_row(job->queries, query_at(job, s.begin + size_min(i, count - 1)));
        float *values = blocks + kd_offset(i, cols);
        for (size_t j = 0; j < cols; j++)
            values[j * KD_BLOCK] = query[j];
    }
}

static void write_list(const search_job *job, size_t query, const candidate *found)
{
    size_t k = job->lists.k, own_row = job->of_points ? query : KD_NO_ROW;
    uint32_t *rows = job->lists.rows + query * k;
    float *distances = job->lists.distances + query * k;
    for (size_t i = 0; i < k; i++, found++) {
        found += candidate_row(*found) == own_row;
        rows[i] = candidate_row(*found);
        distances[i] = sqrtf(candidate_square(*found));
    }
}

static void search_group(void *context, slice s)
{
    const search_job *job = context;
    query_group group = job->group;
    group.count = s.end - s.begin;
    group.lists += s.worker * job->group_candidates;
    if (job->of_points) {
        group.blocks = kd_values(job->tree, s.begin);
    } else {
        group.blocks += s.worker * job->group_floats;
        gather_queries(job, s, group.blocks);
    }
    ISA_PICK(search_kernels)->search(job->tree, &group);
    for (size_t i = 0; i < group.count; i++)
        write_list(job, query_at(job, s.begin + i), group.lists + i * group.room);
    team_advance(job->team, (double)s.end / (double)job->queries.rows);
}

static void locate_queries(void *context, slice s)
{
    const search_job *job = context;
    for (size_t query = s.begin; query < s.end; query++)
        job->homes[query] = (float)kd_locate(job->tree, matrix_row(job->queries, query));
}

static err_code order_queries(search_job *job, arena *scratch, err_info *err)
{
    job->homes = arena_array(scratch, job->queries.rows, sizeof *job->homes);
    if (!job->homes)
        return err_nomem(err);
    TRY(parallel_for(job->team, job->queries.rows, LOCATE_GRAIN, locate_queries, job, err));
    job->order = sort_order(job->homes, job->queries.rows, scratch);
    return job->order ? ERR_OK : err_nomem(err);
}

/* A point finds itself too, so it looks for one more. */
static err_code search_groups(search_job *job, arena *scratch, err_info *err)
{
    size_t count = job->queries.rows, workers = team_size(job->team);
    size_t group_size = size_min(count, GROUP_QUERIES);
    query_group *group = &job->group;
    group->k = job->lists.k + job->of_points;
    group->room = size_groups(group->k, CANDIDATE_STEP) * CANDIDATE_STEP;
    job->group_floats = size_groups(group_size, KD_BLOCK) * KD_BLOCK * job->queries.cols;
    job->group_candidates = group_size * group->room;
    group->blocks = arena_array(scratch, workers * job->group_floats, sizeof *group->blocks);
    group->lists = arena_array(scratch, workers * job->group_candidates, sizeof *group->lists);
    if (!group->blocks || !group->lists)
        return err_nomem(err);
    if (!job->order && count > GROUP_QUERIES)
        TRY(order_queries(job, scratch, err));
    return parallel_for(job->team, count, GROUP_QUERIES, search_group, job, err);
}

static err_code run_search(search_job *job, size_t k, arena *a, neighbor_lists *out, err_info *err)
{
    out->k = size_min(k, job->tree->count - job->of_points);
    out->rows = arena_array(a, job->queries.rows * out->k, sizeof *out->rows);
    out->distances = arena_array(a, job->queries.rows * out->k, sizeof *out->distances);
    if (!out->rows || !out->distances)
        return err_nomem(err);
    if (out->k == 0)
        return ERR_OK;
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    job->lists = *out;
    err_code code = search_groups(job, scratch, err);
    arena_free(scratch);
    return code;
}

err_code neighbors_search(const neighbor_index *index, matrix queries, size_t k, team *t, arena *a,
                          neighbor_lists *out, err_info *err)
{
    return run_search(&(search_job){.tree = &index->tree, .team = t, .queries = queries}, k, a, out, err);
}

err_code neighbors_of_points(const neighbor_index *index, size_t k, team *t, arena *a, neighbor_lists *out,
                             err_info *err)
{
    const kd_tree *tree = &index->tree;
    search_job job = {
        .tree = tree, .team = t, .of_points = true, .queries = {.rows = tree->count}, .order = tree->rows};
    return run_search(&job, k, a, out, err);
}

matrix neighbors_point(const neighbor_index *index, size_t row, arena *a)
{
    matrix point = matrix_new(a, 1, index->tree.cols);
    if (point.values)
        kd_copy_point(&index->tree, index->tree.places[row], point.values);
    return point;
}

/* The leaves that a query scans nearly double with each column, until they are all of them. */
double neighbors_query_cost(const neighbor_index *index, size_t k)
{
    double cols = (double)index->tree.cols;
    double leaves = fmin((double)index->tree.count / KD_LEAF + 1, (2 + (double)k / 8) * pow(1.8, cols));
    return 300 + (double)k * (30 + (double)k / 4) + leaves * (20 + 2 * cols);
}
