/* As in scikit-learn with bin seeding: each seed moves to the mean of its window until it stays put, and a
 * peak within a bandwidth of a more populous one is dropped. Unlike there, a seed whose window is empty, as
 * is usual in many dimensions, starts again from the mean of its bin.
 * Among very many rows the seeds first climb on a sample, and of those that meet there only one goes on. */
#include "ml/meanshift/modes.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_STEPS = 300 };
constexpr double SETTLED = 1e-3; /* Of the bandwidth. */

/* A window with fewer of the sample's rows than FIRM_WINDOW points too vaguely, so its seed stays where it
 * was. */
enum { SCOUTING_ROWS = 32768, LEAST_SCOUTED_ROWS = 6 * SCOUTING_ROWS, FIRM_WINDOW = 256 };
constexpr double MET = 0.05; /* Of the bandwidth. */

/* In fewer columns the tree sums a window quickly enough. */
enum { LEAST_SCOUTED_COLUMNS = 4 };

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

err_code terrain_sample(const terrain *land, size_t rows, team *t, arena *a, terrain *out, err_info *err)
{
    const kd_tree *tree = &land->summed.tree;
    matrix sample = matrix_new(a, size_min(tree->count, rows), tree->cols);
    if (!sample.values)
        return err_nomem(err);
    for (size_t i = 0; i < sample.rows; i++)
        kd_copy_point(tree, (2 * i + 1) * tree->count / (2 * sample.rows), matrix_row(sample, i));
    return terrain_survey(sample, land->grid_offsets, t, a, out, err);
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

static void copy_row(matrix to, size_t row, const float *values)
{
    memmove(matrix_row(to, row), values, to.cols * sizeof *values);
}

/* Moves the seeds to where they end on a sample, and drops those that end where another has. */
static err_code scout(const terrain *land, climbing *job, arena *a, err_info *err)
{
    terrain sample;
    TRY(terrain_sample(land, SCOUTING_ROWS, job->team, a, &sample, err));
    seed_bins *seeds = &job->seeds;
    size_t count = seeds->means.rows, cols = land->x.cols, left = 0;
    climbing trial = *job;
    trial.points = &sample.summed;
    trial.seeds = (seed_bins){matrix_new(a, count, cols), matrix_new(a, count, cols), 0};
    matrix reached = matrix_new(a, count, cols);
    TRY(arena_status(a, err));
    memcpy(trial.seeds.middles.values, seeds->middles.values, count * cols * sizeof(float));
    memcpy(trial.seeds.means.values, seeds->means.values, count * cols * sizeof(float));
    TRY(parallel_for(job->team, count, 1, climb_from_seed, &trial, err));

    reached.rows = 0;
    for (size_t i = 0; i < count; i++) {
        peak end = job->peaks[i];
        bool is_firm = end.population >= FIRM_WINDOW;
        if (is_firm && is_near_any(reached, end.place, MET * job->bandwidth))
            continue;
        if (is_firm)
            copy_row(reached, reached.rows++, end.place);
        copy_row(seeds->means, left, matrix_row(seeds->means, i));
        copy_row(seeds->middles, left++, is_firm ? end.place : matrix_row(seeds->middles, i));
    }
    seeds->middles.rows = seeds->means.rows = left;
    return ERR_OK;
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
    if (land->x.rows >= LEAST_SCOUTED_ROWS && cols >= LEAST_SCOUTED_COLUMNS)
        TRY(scout(land, &job, a, err));
    count = job.seeds.means.rows;
    TRY(parallel_for(t, count, 1, climb_from_seed, &job, err));

    qsort(job.peaks, count, sizeof *job.peaks, most_populous_first);
    kept.rows = 0;
    for (const peak *p = job.peaks; p < job.peaks + count && (p->population > 0 || kept.rows == 0); p++) {
        TRY(team_check(t, err));
        if (!is_near_any(kept, p->place, bandwidth))
            copy_row(kept, kept.rows++, p->place);
    }
    memset(matrix_row(kept, kept.rows), 0, MATRIX_PADDING * sizeof(float));
    *out = (modes){kept, job.seeds.skipped};
    return ERR_OK;
}
