/* The metrics that follow from the clusters' means: one pass over the rows finds the means, and a second
 * the distances to them. Davies-Bouldin then compares every pair of means. */
#include "ml/cluster/metrics.h"
#include "ml/cluster/point_set.h"

enum {
    MOST_SLICES = 16,
    LEAST_SLICE_ROWS = 8192,
    MOST_PARTIAL_SUMS = 1 << 21,
    DOUBLES_APART = 16, /* Keeps two slices' sums off each other's cache lines. */
    MEANS_PER_SLICE = 32,
};

typedef struct {
    matrix x;
    const partition *partition;
    team *team;
    arena *scratch;
    double *means; /* A row for each cluster. */
    double
        *distances; /* For each cluster the sum of its rows' distances to its mean, then of their squares. */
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
        for (size_t j = 0; j < x.cols; j++)
            sums[j] += values[j];
    }
}

static void sum_distances(void *context, slice s)
{
    const pass *job = context;
    matrix x = job->m->x;
    const int32_t *labels = job->m->partition->labels;
    for (size_t row = s.begin; row < s.end; row++) {
        if (labels[row] == CLUSTER_NOISE)
            continue;
        const double *mean = job->m->means + labels[row] * x.cols;
        const float *values = matrix_row(x, row);
        double square = 0;
        for (size_t j = 0; j < x.cols; j++)
            square += (values[j] - mean[j]) * (values[j] - mean[j]);
        double *sums = job->sums + s.index * job->stride + 2 * (size_t)labels[row];
        sums[0] += sqrt(square);
        sums[1] += square;
    }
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
    for (size_t c = s.begin; c < s.end; c++) {
        const float *gaps = point_set_distances(&job->points, matrix_row(job->means, c), s.worker);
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
        .means = matrix_new(m->scratch, count, m->x.cols),
        .radii = arena_array(m->scratch, count, sizeof *job.radii),
        .worst = arena_array(m->scratch, count, sizeof *job.worst),
    };
    TRY(arena_status(m->scratch, err));
    for (size_t i = 0; i < count * m->x.cols; i++)
        job.means.values[i] = (float)m->means[i];
    for (size_t c = 0; c < count; c++)
        job.radii[c] = (float)(m->distances[2 * c] / (double)partition_size(m->partition, c));
    TRY(point_set_init(&job.points, job.means, NULL, count, m->team, m->scratch, err));
    TRY(parallel_for(m->team, count, MEANS_PER_SLICE, find_worst, &job, err));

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
    TRY(sum_over_rows(&m, p->count * x.cols, sum_rows, &m.means, err));
    for (size_t c = 0; c < p->count; c++)
        for (size_t j = 0; j < x.cols; j++)
            m.means[c * x.cols + j] /= (double)partition_size(p, c);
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
    return davies_bouldin(&m, &out->davies_bouldin, err);
}
