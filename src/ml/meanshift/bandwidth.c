/* The usual rule takes the mean distance that encloses 30% of the rows, which joins the groups when there are
 * more than three. So smaller shares are tried too, on a sample, and the best silhouette decides. */
#include "ml/meanshift/bandwidth.h"

#include "ml/cluster/density.h"
#include "ml/cluster/metrics.h"
#include "ml/kmeans/kmeans.h"
#include "ml/neighbors/neighbors.h"

enum { SAMPLE_ROWS = 600 };

static const double shares[] = {0.3, 0.2, 0.13, 0.08, 0.05, 0.03, 0.02};

/* How much a narrower window must gain to be preferred. */
constexpr double WORTHWHILE = 0.02;

/* Any density can be cut in two, so a division must do better than this to beat none. */
constexpr double NO_STRUCTURE = 0.4;

static double enclosing_distance(neighbor_lists nearest, size_t rows, double share)
{
    size_t rank = size_min((size_t)ceil(share * (double)rows), nearest.k);
    double sum = 0;
    for (size_t row = 0; rank > 0 && row < rows; row++)
        sum += nearest.distances[row * nearest.k + rank - 1];
    return sum / (double)rows;
}

/* For values that repeat so much that the windows have no width: one that keeps them apart. */
static double half_least_gap(matrix sample)
{
    double least = INFINITY;
    for (size_t row = 1; row < sample.rows; row++) {
        double square = 0;
        for (size_t j = 0; j < sample.cols; j++)
            square += pow((double)matrix_row(sample, row)[j] - matrix_row(sample, row - 1)[j], 2);
        least = square > 0 ? fmin(least, square) : least;
    }
    return isfinite(least) ? sqrt(least) / 2 : 1;
}

static err_code rate(const terrain *sample, double bandwidth, arena *a, double *silhouette, err_info *err)
{
    matrix x = sample->x;
    modes found;
    TRY(modes_find(sample, bandwidth, nullptr, a, &found, err));
    const center_set *centers = centers_prepare(a, found.peaks);
    uint32_t *labels = arena_array(a, x.rows, sizeof *labels);
    float *distances = arena_array(a, x.rows, sizeof *distances);
    if (!centers || !labels || !distances)
        return err_nomem(err);
    size_t count;
    const int32_t *numbers;
    partition p;
    TRY(centers_assign(centers, x, nullptr, a, labels, distances, err));
    TRY(density_number_clusters(x, (int32_t *)labels, found.peaks.rows, a, &count, &numbers, err));
    TRY(partition_new((const int32_t *)labels, x.rows, count, nullptr, a, &p, err));
    return cluster_silhouette(x, &p, 0, nullptr, a, silhouette, err);
}

typedef struct {
    const terrain *sample;
    arena *arena;
    double bandwidth, silhouette;
} trial;

static err_code run_trial(void *trials, slice s, err_info *err)
{
    trial *t = (trial *)trials + s.index;
    return rate(t->sample, t->bandwidth, t->arena, &t->silhouette, err);
}

static double best_bandwidth(const trial *trials)
{
    double best = NO_STRUCTURE, bandwidth = 0;
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        if (i == 0 || trials[i].silhouette > best + WORTHWHILE) {
            bandwidth = trials[i].bandwidth;
            best = fmax(best, trials[i].silhouette);
        }
    }
    return bandwidth;
}

err_code bandwidth_choose(const terrain *land, team *t, arena *a, double *out, err_info *err)
{
    terrain sample;
    TRY(terrain_sample(land, SAMPLE_ROWS, nullptr, a, &sample, err));
    matrix x = sample.x;
    const neighbor_index *index;
    neighbor_lists nearest;
    TRY(neighbors_build(x, nullptr, a, &index, err));
    TRY(neighbors_of_points(index, (size_t)ceil(shares[0] * (double)x.rows), t, a, &nearest, err));

    trial trials[COUNT_OF(shares)];
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        double bandwidth = enclosing_distance(nearest, x.rows, shares[i]);
        trials[i] = (trial){&sample, arena_child(a), bandwidth > 0 ? bandwidth : half_least_gap(x), NAN};
    }
    TRY(arena_status(a, err));
    TRY(parallel_try(t, COUNT_OF(trials), 1, run_trial, trials, err));
    *out = best_bandwidth(trials);
    return ERR_OK;
}
