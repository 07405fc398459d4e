#include "ml/neighbors/neighbors.h"

#include <math.h>

struct neighbor_index {
    matrix points;
};

err_code neighbors_build(matrix points, team *t, arena *a, const neighbor_index **out, err_info *err)
{
    neighbor_index *index = arena_array(a, 1, sizeof *index);
    matrix copy = matrix_new(a, points.rows, points.cols);
    if (!index || !copy.values)
        return err_nomem(err);
    memcpy(copy.values, points.values, points.rows * points.cols * sizeof(float));
    index->points = copy;
    *out = index;
    return team_check(t, err);
}

typedef struct {
    matrix points, queries;
    bool skips_self;
    neighbor_lists lists;
    team *team;
} search;

static void scan(void *context, slice s)
{
    const search *job = context;
    size_t k = job->lists.k;
    for (size_t query = s.begin; query < s.end; query++) {
        uint32_t *rows = job->lists.rows + query * k;
        float *squares = job->lists.distances + query * k;
        size_t count = 0;
        for (size_t row = 0; row < job->points.rows; row++) {
            float square = 0;
            for (size_t j = 0; j < job->points.cols; j++) {
                float gap = matrix_row(job->queries, query)[j] - matrix_row(job->points, row)[j];
                square += gap * gap;
            }
            if ((job->skips_self && row == query) || (count == k && square >= squares[k - 1]))
                continue;
            count += count < k;
            size_t at = count - 1;
            for (; at > 0 && squares[at - 1] > square; at--) {
                squares[at] = squares[at - 1];
                rows[at] = rows[at - 1];
            }
            squares[at] = square;
            rows[at] = (uint32_t)row;
        }
        for (size_t i = 0; i < count; i++)
            squares[i] = sqrtf(squares[i]);
    }
    team_advance(job->team, (double)s.end / (double)job->queries.rows);
}

static err_code run(search job, size_t k, arena *a, neighbor_lists *out, err_info *err)
{
    out->k = size_min(k, job.points.rows - job.skips_self);
    out->rows = arena_array(a, job.queries.rows * out->k, sizeof *out->rows);
    out->distances = arena_array(a, job.queries.rows * out->k, sizeof *out->distances);
    if (!out->rows || !out->distances)
        return err_nomem(err);
    job.lists = *out;
    return parallel_for(job.team, out->k ? job.queries.rows : 0, 64, scan, &job, err);
}

err_code neighbors_search(const neighbor_index *index, matrix queries, size_t k, team *t, arena *a,
                          neighbor_lists *out, err_info *err)
{
    return run((search){.points = index->points, .queries = queries, .team = t}, k, a, out, err);
}

err_code neighbors_of_points(const neighbor_index *index, size_t k, team *t, arena *a, neighbor_lists *out,
                             err_info *err)
{
    search job = {.points = index->points, .queries = index->points, .skips_self = true, .team = t};
    return run(job, k, a, out, err);
}

matrix neighbors_point(const neighbor_index *index, size_t row, arena *a)
{
    return matrix_take(a, index->points, &(uint32_t){(uint32_t)row}, 1);
}

double neighbors_query_cost(const neighbor_index *index, size_t k)
{
    return (double)(index->points.rows * index->points.cols + 20 * k);
}
