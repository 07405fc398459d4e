/* The mean silhouette (Rousseeuw, 1987) of a sample of rows.
 *
 * Each sampled row is measured against some delegates of every cluster. Measuring within the sample, as is
 * usual, would leave most rows with no cluster mate once there are hundreds of clusters. */
#include "base/random.h"
#include "ml/cluster/metrics.h"
#include "ml/cluster/point_set.h"
#include "ml/cluster/quad.h"

enum {
    ALL_DELEGATES = 2048,
    LEAST_DELEGATES = 16, /* Of one cluster. */
    MOST_STEPS = 1 << 25, /* Sampled rows x delegates x columns, unless the sample would be too small. */
    LEAST_SAMPLE = 256,
};

typedef struct {
    const partition *partition;
    uint32_t *delegates; /* Rows, cluster after cluster. */
    size_t *starts;      /* Where each cluster's delegates start, and where the last one's end. */
    point_set points;
    uint32_t *sample;
    matrix sampled; /* The values of those rows. */
    double *scores;
} scoring;

/* Draws `count` of `rows`. */
static void draw(rng *r, const uint32_t *rows, size_t population, size_t count, uint32_t *out)
{
    rng_sample(r, population, count, out);
    for (size_t i = 0; i < count; i++)
        out[i] = rows[out[i]];
}

static err_code choose_delegates(scoring *job, rng *r, arena *a, err_info *err)
{
    const partition *p = job->partition;
    size_t rows = partition_clustered(p);
    size_t quota = rows <= ALL_DELEGATES ? rows : size_max(LEAST_DELEGATES, ALL_DELEGATES / p->count);
    job->starts = arena_zeroed(a, p->count + 1, sizeof *job->starts);
    job->delegates = arena_array(a, size_min(rows, quota * p->count), sizeof *job->delegates);
    if (!job->starts || !job->delegates)
        return err_nomem(err);
    for (size_t c = 0; c < p->count; c++) {
        size_t count = size_min(quota, partition_size(p, c));
        draw(r, partition_members(p, c), partition_size(p, c), count, job->delegates + job->starts[c]);
        job->starts[c + 1] = job->starts[c] + count;
    }
    return ERR_OK;
}

static double sum_of(const float *values, size_t count)
{
    quad even = {}, odd = {};
    size_t i = 0, step = 2 * (size_t)QUAD_LANES;
    for (; i + step <= count; i += step) {
        even += quad_load(values + i);
        odd += quad_load(values + i + QUAD_LANES);
    }
    double sum = quad_sum(even + odd);
    for (; i < count; i++)
        sum += values[i];
    return sum;
}

/* The rows rise. */
static bool is_among(uint32_t row, const uint32_t *rows, size_t count)
{
    for (; count > 1; count -= count / 2)
        rows += rows[count / 2] <= row ? count / 2 : 0;
    return *rows == row;
}

static double score_row(const scoring *job, uint32_t row, const float *distances)
{
    size_t own = (size_t)job->partition->labels[row];
    if (partition_size(job->partition, own) == 1)
        return 0;
    double inside = 0, outside = INFINITY;
    for (size_t c = 0; c < job->partition->count; c++) {
        size_t first = job->starts[c], count = job->starts[c + 1] - first;
        size_t others = count - (c == own && is_among(row, job->delegates + first, count));
        double mean = sum_of(distances + first, count) / (double)others;
        if (c == own)
            inside = mean;
        else if (mean < outside)
            outside = mean;
    }
    return inside == outside ? 0 : (outside - inside) / fmax(inside, outside);
}

static void score_slice(void *context, slice s)
{
    const scoring *job = context;
    matrix distances = point_set_distances(&job->points, job->sampled, s);
    for (size_t i = s.begin; i < s.end; i++)
        job->scores[i] = score_row(job, job->sample[i], matrix_row(distances, i - s.begin));
}

static size_t sample_size(size_t rows, size_t steps_per_row)
{
    if (rows <= SILHOUETTE_ROWS)
        return rows;
    return size_min(SILHOUETTE_ROWS, size_max(LEAST_SAMPLE, MOST_STEPS / steps_per_row));
}

err_code cluster_silhouette(matrix x, const partition *p, uint64_t seed, team *t, arena *scratch, double *out,
                            err_info *err)
{
    size_t rows = partition_clustered(p);
    *out = NAN;
    if (p->count < 2 || p->count == rows)
        return ERR_OK;
    scoring job = {.partition = p};
    rng r = rng_new(seed, 0);
    TRY(choose_delegates(&job, &r, scratch, err));

    size_t count = sample_size(rows, job.starts[p->count] * x.cols);
    job.sample = arena_array(scratch, count, sizeof *job.sample);
    job.scores = arena_array(scratch, count, sizeof *job.scores);
    if (!job.sample || !job.scores)
        return err_nomem(err);
    draw(&r, p->members, rows, count, job.sample);
    job.sampled = matrix_take(scratch, x, job.sample, count);
    TRY(arena_status(scratch, err));
    TRY(point_set_init(&job.points, x, job.delegates, job.starts[p->count], t, scratch, err));
    TRY(parallel_for(t, count, POINT_QUERIES, score_slice, &job, err));

    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += job.scores[i];
    *out = sum / (double)count;
    return ERR_OK;
}
