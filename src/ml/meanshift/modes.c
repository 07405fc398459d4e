/* As in scikit-learn with bin seeding: each seed moves to the mean of its window until it stays put, and a
 * peak within a bandwidth of a more populous one is dropped. Unlike there, a seed whose window is empty, as
 * is usual in many dimensions, starts again from the mean of its bin. */
#include "ml/meanshift/modes.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_STEPS = 300 };
constexpr double SETTLED = 1e-3; /* Of the bandwidth. */

err_code terrain_survey(matrix x, const double *grid_offsets, team *t, arena *a, terrain *out, err_info *err)
{
    *out = (terrain){.x = x, .grid_offsets = grid_offsets};
    const kd_tree *tree = &out->summed.tree;
    TRY(kd_build(x, t, a, &out->summed.tree, err));
    double *sums = out->summed.sums = arena_zeroed(a, tree->node_count * x.cols, sizeof *sums);
    if (!sums)
        return err_nomem(err);
    for (size_t n = tree->node_count; n-- > 0;) {
        const kd_node *node = &tree->nodes[n];
        for (size_t j = 0; j < x.cols; j++) {
            double sum = node->right ? sums[(n + 1) * x.cols + j] + sums[node->right * x.cols + j] : 0;
            for (size_t place = node->begin; !node->right && place < node->end; place++)
                sum += kd_values(tree, place)[j * KD_BLOCK];
            sums[n * x.cols + j] = sum;
        }
    }
    return ERR_OK;
}

typedef struct {
    const float *place;
    size_t cols, population;
} peak;

typedef struct {
    const summed_tree *points;
    float bandwidth;
    seed_bins seeds; /* Its middles move. */
    peak *peaks;
    float *lanes; /* For each worker, as is the next. */
    double *shifts;
    size_t stride;
    team *team;
} climbing;

/* Gives the population of the last window. */
static size_t climb(const climbing *job, float *place, size_t worker)
{
    const window_kernels *kernels = ISA_PICK(window_kernels);
    float *lanes = job->lanes + worker * job->stride * WINDOW_SCRATCH;
    double *shift = job->shifts + worker * job->stride;
    size_t population = 0;
    for (size_t step = 0; step <= MOST_STEPS; step++) {
        size_t count = kernels->sum_window(job->points, place, job->bandwidth, lanes, shift);
        if (count == 0)
            break;
        population = count;
        double moved = 0;
        for (size_t j = 0; j < job->points->tree.cols; j++) {
            double offset = shift[j] / (double)count;
            place[j] = (float)(place[j] + offset);
            moved += offset * offset;
        }
        if (sqrt(moved) <= SETTLED * job->bandwidth)
            break;
    }
    return population;
}

static void climb_from_seed(void *context, slice s)
{
    const climbing *job = context;
    float *place = matrix_row(job->seeds.middles, s.index);
    size_t population = climb(job, place, s.worker);
    if (population == 0) {
        place = matrix_row(job->seeds.means, s.index);
        population = climb(job, place, s.worker);
    }
    job->peaks[s.index] = (peak){place, job->seeds.means.cols, population};
    team_advance(job->team, (double)s.index / (double)job->seeds.means.rows);
}

static int most_populous_first(const void *left, const void *right)
{
    const peak *a = left, *b = right;
    if (a->population != b->population)
        return a->population > b->population ? -1 : 1;
    return matrix_compare_rows(b->place, a->place, a->cols);
}

static bool is_near_any(matrix kept, const float *place, double bandwidth)
{
    double limit = bandwidth * bandwidth;
    for (size_t i = 0; i < kept.rows; i++) {
        double square = 0;
        for (size_t j = 0; j < kept.cols && square <= limit; j++) {
            double gap = (double)matrix_row(kept, i)[j] - place[j];
            square += gap * gap;
        }
        if (square <= limit)
            return true;
    }
    return false;
}

err_code modes_find(const terrain *land, double bandwidth, team *t, arena *a, modes *out, err_info *err)
{
    size_t cols = land->x.cols;
    climbing job = {.points = &land->summed, .bandwidth = (float)bandwidth, .stride = cols + 16, .team = t};
    TRY(seeds_find(land, bandwidth, t, a, &job.seeds, err));
    size_t count = job.seeds.means.rows;
    job.peaks = arena_array(a, count, sizeof *job.peaks);
    job.lanes = arena_array(a, team_size(t) * job.stride * WINDOW_SCRATCH, sizeof *job.lanes);
    job.shifts = arena_array(a, team_size(t) * job.stride, sizeof *job.shifts);
    matrix kept = matrix_new(a, count, cols);
    if (!job.peaks || !job.lanes || !job.shifts || !kept.values)
        return err_nomem(err);
    TRY(parallel_for(t, count, 1, climb_from_seed, &job, err));

    qsort(job.peaks, count, sizeof *job.peaks, most_populous_first);
    kept.rows = 0;
    for (const peak *p = job.peaks; p < job.peaks + count && (p->population > 0 || kept.rows == 0); p++) {
        TRY(team_check(t, err));
        if (!is_near_any(kept, p->place, bandwidth))
            memcpy(matrix_row(kept, kept.rows++), p->place, cols * sizeof(float));
    }
    memset(matrix_row(kept, kept.rows), 0, MATRIX_PADDING * sizeof(float));
    *out = (modes){kept, job.seeds.skipped};
    return ERR_OK;
}
