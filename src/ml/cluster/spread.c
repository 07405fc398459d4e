/* The metrics that follow from the clusters' means: one pass over the rows finds the means, and a second
 * the distances to them. Davies-Bouldin then compares every pair of means. */
#include "ml/cluster/metrics.h"
#include "ml/cluster/point_set.h"
#include "ml/cluster/quad.h"

enum {
    MOST_SLICES = 16,
    LEAST_SLICE_ROWS = 8192,
    MOST_PARTIAL_SUMS = 1 << 21,
    DOUBLES_APART = 16, /* Keeps two slices' sums off each other's cache lines. */
};

typedef struct {
    matrix x;
    const partition *partition;
    team *team;
    arena *scratch;
    double *means;     /* A row for each cluster. */
    matrix centers;    /* The same, in single precision. */
    double *distances; /* For each cluster: its rows' distances to its mean, summed, then their squares. */
} measuring;

/* A pass in which each slice of the rows adds into sums of its own. */
typedef struct {
    const measuring *m;
    double *sums;
    size_t stride;
} pass;

static err_code sum_over_rows(const measuring *m, size_t count, void (*body)(void *, slice), double **out,
                              err_info *err)
{
    pass job = {.m = m, .stride = count + DOUBLES_APART};
    size_t most_slices = size_min(MOST_SLICES, size_groups(MOST_PARTIAL_SUMS, job.stride));
    size_t grain = size_max(LEAST_SLICE_ROWS, size_groups(m->x.rows, most_slices));
    size_t slices = size_groups(m->x.rows, grain);
    job.sums = arena_zeroed(m->scratch, slices * job.stride, sizeof *job.sums);
    if (!job.sums)
        return err_nomem(err);
    TRY(parallel_for(m->team, m->x.rows, grain, body, &job, err));
    for (size_t i = 1; i < slices; i++)
        for (size_t j = 0; j < count; j++)
            job.sums[j] += job.sums[i * job.stride + j];
    *out = job.sums;
    return ERR_OK;
}

static void sum_rows(void *context, slice s)
{
    const pass *job = context;
    matrix x = job->m->x;
    const int32_t *labels = job->m->partition->labels;
    for (size_t row = s.begin; row < s.end; row++) {
        if (labels[row] == CLUSTER_NOISE)
            continue;
        double *sums = job->sums + s.index * job->stride + labels[row] * x.cols;
        const float *values = matrix_row(x, row);
        size_t j = 0;
        for (; j + QUAD_LANES <= x.cols; j += QUAD_LANES)
            for (size_t lane = 0; lane < QUAD_LANES; lane++)
                sums[j + lane] += values[j + lane];
        for (; j < x.cols; j++)
            sums[j] += values[j];
    }
}

static float squared_distance(const float *a, const float *b, size_t cols)
{
    quad squares = {};
    size_t j = 0;
    for (; j + QUAD_LANES <= cols; j += QUAD_LANES)
        squares += quad_square(quad_load(a + j) - quad_load(b + j));
    float square = quad_sum(squares);
    for (; j < cols; j++)
        square += (a[j] - b[j]) * (a[j] - b[j]);
    return square;
}

static void sum_distances(void *context, slice s)
{
    const pass *job = context;
    matrix x = job->m->x;
    const int32_t *labels = job->m->partition->labels;
    for (size_t row = s.begin; row < s.end; row++) {
        if (labels[row] == CLUSTER_NOISE)
            continue;
        float square = squared_distance(matrix_row(x, row), matrix_row(job->m->centers, labels[row]), x.cols);
        double *sums = job->sums + s.index * job->stride + 2 * (size_t)labels[row];
        sums[0] += sqrtf(square);
        sums[1] += square;
    }
}

static err_code find_means(measuring *m, err_info *err)
{
    size_t count = m->partition->count, cols = m->x.cols;
    m->centers = matrix_new(m->scratch, count, cols);
    if (!m->centers.values)
        return err_nomem(err);
    TRY(sum_over_rows(m, count * cols, sum_rows, &m->means, err));
    for (size_t c = 0; c < count; c++) {
        for (size_t i = c * cols; i < (c + 1) * cols; i++) {
            m->means[i] /= (double)partition_size(m->partition, c);
            m->centers.values[i] = (float)m->means[i];
        }
    }
    return ERR_OK;
}

static double between_squares(const measuring *m)
{
    const partition *p = m->partition;
    size_t cols = m->x.cols;
    double squares = 0;
    for (size_t j = 0; j < cols && p->count > 1; j++) {
        double overall = 0;
        for (size_t c = 0; c < p->count; c++)
            overall += (double)partition_size(p, c) * m->means[c * cols + j];
        overall /= (double)partition_clustered(p);
        for (size_t c = 0; c < p->count; c++) {
            double gap = m->means[c * cols + j] - overall;
            squares += (double)partition_size(p, c) * gap * gap;
        }
    }
    return squares;
}

typedef struct {
    matrix means;
    point_set points;
    float *radii; /* The mean distance of each cluster's rows from its mean. */
    float *worst; /* Each cluster's greatest likeness to another. */
} comparing;

static void find_worst(void *context, slice s)
{
    const comparing *job = context;
    matrix distances = point_set_distances(&job->points, job->means, s);
    for (size_t c = s.begin; c < s.end; c++) {
        const float *gaps = matrix_row(distances, c - s.begin);
        float worst = 0;
        for (size_t other = 0; other < job->means.rows; other++) {
            float reach = job->radii[c] + job->radii[other];
            if (reach > worst * gaps[other] && gaps[other] > 0)
                worst = reach / gaps[other];
        }
        job->worst[c] = worst;
    }
}

static err_code davies_bouldin(const measuring *m, double *out, err_info *err)
{
    size_t count = m->partition->count;
    comparing job = {
        .means = m->centers,
        .radii = arena_array(m->scratch, count, sizeof *job.radii),
        .worst = arena_array(m->scratch, count, sizeof *job.worst),
    };
    TRY(arena_status(m->scratch, err));
    for (size_t c = 0; c < count; c++)
        job.radii[c] = (float)(m->distances[2 * c] / (double)partition_size(m->partition, c));
    TRY(point_set_init(&job.points, job.means, nullptr, count, m->team, m->scratch, err));
    TRY(parallel_for(m->team, count, POINT_QUERIES, find_worst, &job, err));

    double sum = 0;
    for (size_t c = 0; c < count; c++)
        sum += job.worst[c];
    *out = sum / (double)count;
    return ERR_OK;
}

err_code cluster_measure_spread(matrix x, const partition *p, team *t, arena *scratch, cluster_spread *out,
                                err_info *err)
{
    *out = (cluster_spread){NAN, NAN, NAN, NAN};
    if (p->count == 0)
        return ERR_OK;
    measuring m = {.x = x, .partition = p, .team = t, .scratch = scratch};
    TRY(find_means(&m, err));
    TRY(sum_over_rows(&m, 2 * p->count, sum_distances, &m.distances, err));

    double within = 0, between = between_squares(&m);
    for (size_t c = 0; c < p->count; c++)
        within += m.distances[2 * c + 1];
    out->inertia = within;
    if (within + between > 0)
        out->between_ratio = between / (within + between);
    if (p->count < 2)
        return ERR_OK;
    if (within > 0)
        out->calinski_harabasz =
            (between / (double)(p->count - 1)) / (within / (double)(partition_clustered(p) - p->count));
    return p->count <= MOST_COMPARED_CLUSTERS ? davies_bouldin(&m, &out->davies_bouldin, err) : ERR_OK;
}
