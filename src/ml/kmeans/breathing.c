/* Breathing k-means (Fritzke, 2020), which escapes the local optima of Lloyd's algorithm. A breath splits
 * the clusters with the largest errors, lets the centres settle, and goes back to k; it is kept if the
 * inertia fell. Unlike the paper, we go back by Ward's merges, which may drop many centres at once, so the
 * first breaths are deep and each failure halves the depth. The effort bounds the time. */
#include <math.h>
#include <stdlib.h>

#include "ml/kmeans/search.h"

enum { INHALED_PASSES = 3, EXHALED_PASSES = 30, SHALLOWEST = 2 };

/* The share of the inertia that a pass or a breath must save to be worth another. It rises with their cost.
 */
constexpr double LEAST_GAIN = 1e-4;
constexpr double GAIN_PER_WORK = 5e-12;
constexpr double AMPLE_GAIN = 1e-3;

/* A descent is given up when it trails the best by more than this many of its last gain. */
constexpr size_t HOPELESS_PASSES = 8;

/* A new centre starts this part of the way from the old one to one of its rows. So near, it takes half of
 * the cluster; on the row itself it would, in many dimensions, take that row alone. */
constexpr double SPLIT_OFFSET = 0.05;

typedef struct {
    size_t cluster;
    double error;
    double mark; /* How much of the error is still to pass before the row to split toward. */
    size_t row;
} split;

static size_t deepest_breath(size_t k)
{
    return k / 2 + SHALLOWEST;
}

size_t search_capacity(size_t k)
{
    return k + deepest_breath(k);
}

static double worthwhile_gain(const lloyd *l)
{
    return l->inertia * fmin(LEAST_GAIN + GAIN_PER_WORK * lloyd_pass_work(l), AMPLE_GAIN);
}

static err_code descend_toward(lloyd *l, size_t passes, double goal, err_info *err)
{
    for (size_t pass = 0; pass < passes; pass++) {
        double before = l->inertia;
        if (lloyd_update(l, 0) == 0)
            break;
        TRY(lloyd_assign(l, err));
        double gain = before - l->inertia;
        if (fabs(gain) <= worthwhile_gain(l) || l->inertia - goal > HOPELESS_PASSES * gain)
            break;
    }
    return ERR_OK;
}

err_code descend(lloyd *l, size_t passes, err_info *err)
{
    return descend_toward(l, passes, INFINITY, err);
}

static double row_error(const lloyd *l, size_t row)
{
    return (double)l->distances[row] * (l->rows.weights ? l->rows.weights[row] : 1);
}

static int by_falling_error(const void *left, const void *right)
{
    const split *a = left, *b = right;
    if (a->error != b->error)
        return a->error > b->error ? -1 : 1;
    return a->cluster < b->cluster ? -1 : 1;
}

/* Draws a row of each cluster by its error, and ranks the clusters. The ranking is blurred, so that a breath
 * does not repeat the one that failed before it. */
static void plan_splits(lloyd *l, split *splits)
{
    size_t k = l->centers.rows, rows = l->rows.x.rows;
    for (size_t c = 0; c < k; c++)
        splits[c] = (split){.cluster = c};
    for (size_t row = 0; row < rows; row++)
        splits[l->labels[row]].error += row_error(l, row);
    for (size_t c = 0; c < k; c++) {
        splits[c].mark = splits[c].error * rng_uniform(&l->run->random);
        splits[c].error *= 1 + rng_uniform(&l->run->random);
    }
    for (size_t row = 0; row < rows; row++) {
        split *s = &splits[l->labels[row]];
        s->row = s->mark >= 0 ? row : s->row;
        s->mark -= row_error(l, row);
    }
    qsort(splits, k, sizeof *splits, by_falling_error);
}

static err_code inhale(lloyd *l, size_t depth, split *splits, err_info *err)
{
    plan_splits(l, splits);
    size_t count = size_min(depth, l->centers.rows);
    for (const split *s = splits; s < splits + count && s->error > 0; s++) {
        const float *center = matrix_row(l->centers, s->cluster), *row = matrix_row(l->rows.x, s->row);
        for (size_t col = 0; col < l->centers.cols; col++)
            l->point[col] = (float)(center[col] + SPLIT_OFFSET * ((double)row[col] - center[col]));
        lloyd_add(l, l->point);
    }
    TRY(lloyd_assign(l, err));
    return descend(l, INHALED_PASSES, err);
}

static void copy_centers(const lloyd *l, matrix to)
{
    memcpy(to.values, l->centers.values, to.rows * to.cols * sizeof *to.values);
}

err_code breathe(lloyd *l, search_effort effort, err_info *err)
{
    size_t k = l->centers.rows, depth = deepest_breath(k);
    arena *scratch = arena_child(l->arena);
    if (!scratch)
        return err_nomem(err);
    matrix best = matrix_new(scratch, k, l->centers.cols);
    split *splits = arena_array(scratch, k, sizeof *splits);
    TRY(arena_status(scratch, err));

    double start = l->work, budget = effort.passes * lloyd_pass_work(l) + effort.work;
    for (size_t failures = 0;
         failures < effort.failures && l->work - start < budget && k > 1 && l->inertia > 0;) {
        double before = l->inertia;
        copy_centers(l, best);
        TRY(inhale(l, depth, splits, err));
        TRY(merge_clusters(l, k, err));
        TRY(descend_toward(l, EXHALED_PASSES, before, err));
        if (before - l->inertia < worthwhile_gain(l)) {
            failures++;
            depth = depth > SHALLOWEST ? size_max(depth / 2, SHALLOWEST) : deepest_breath(k);
        }
        if (l->inertia > before) {
            lloyd_restore(l, best);
            TRY(lloyd_assign(l, err));
        }
        team_advance(l->run->team, effort.progress * fmin((l->work - start) / budget, 1));
    }
    arena_free(scratch);
    return ERR_OK;
}

err_code search_centers(kmeans_run *run, weighted_rows rows, size_t k, search_effort effort, arena *a,
                        lloyd *out, err_info *err)
{
    TRY(lloyd_init(run, rows, search_capacity(k), a, out, err));
    TRY(seed_centers(out, search_capacity(k), err));
    TRY(descend(out, INHALED_PASSES, err));
    TRY(merge_clusters(out, k, err));
    TRY(descend(out, EXHALED_PASSES, err));
    return breathe(out, effort, err);
}
