/* A coreset by importance sampling (Bachem, Lucic and Krause, "Practical coreset constructions"). Rough
 * centres come from a small uniform sample. A row's chance then has three equal parts: one the same for all,
 * one that favours small clusters, and one that grows with its squared distance, which keeps a far cluster
 * of a few rows that a uniform sample would miss. It takes one pass over all rows and 8 bytes for each. */
#include <float.h>
#include <math.h>

#include "ml/kmeans/search.h"

enum { PILOT_SHARE = 4, PILOT_PASSES = 2, MEASURED_ROWS = 1024, WEIGHED_ROWS = 16384 };

/* Stratified: the masses are laid end to end, and one random point falls in each stretch of `step`. */
size_t draw_rows(const float *masses, const float *weights, size_t count, double step, rng *random,
                 uint32_t *drawn, size_t room)
{
    size_t taken = 0, stretches = 0;
    double reached = 0, target = step * rng_uniform(random);
    for (size_t row = 0; row < count && taken < room; row++) {
        double mass = weights ? (double)masses[row] * weights[row] : masses[row];
        if (mass >= step) {
            drawn[taken++] = (uint32_t)row;
            continue;
        }
        reached += mass;
        while (reached > target && taken < room) {
            drawn[taken++] = (uint32_t)row;
            target = step * ((double)++stretches + rng_uniform(random));
        }
    }
    return taken;
}

static err_code fit_pilot(kmeans_run *run, matrix x, size_t k, size_t size, arena *a, lloyd *pilot,
                          err_info *err)
{
    uint32_t *picks = arena_array(a, size, sizeof *picks);
    if (!picks)
        return err_nomem(err);
    rng_sample(&run->random, x.rows, size, picks);
    matrix rows = matrix_take(a, x, picks, size);
    TRY(lloyd_init(run, (weighted_rows){rows, nullptr}, k, a, pilot, err));
    TRY(seed_centers(pilot, k, err));
    TRY(descend(pilot, PILOT_PASSES, err));
    lloyd_count(pilot);
    return ERR_OK;
}

typedef struct {
    const lloyd *pilot;
    matrix x;
    uint32_t *labels;
    float *chances; /* At first, the squared distances. */
    float *cluster_chances;
    double sure_distance;
} weighing;

static void measure_slice(void *context, slice s)
{
    const weighing *w = context;
    const lloyd *pilot = w->pilot;
    pilot->run->kernels->find_nearest(
        select_range(w->x, s.begin, s.end), select_range(pilot->centers, 0, pilot->centers.rows),
        pilot->tiles + s.worker * tile_floats(w->x.cols), w->labels + s.begin, w->chances + s.begin);
}

/* The squared distance that makes a row's place sure, if the distances are to fill `places` in all. No row
 * counts for more than one place, or a single wild outlier would hide every other far row. */
static double find_sure_distance(const weighing *w, double places)
{
    double sure = FLT_MAX, before;
    do {
        before = sure;
        sure = w->pilot->run->kernels->sum(w->chances, nullptr, w->x.rows, (float)fmin(before, FLT_MAX)) /
               places;
    } while (sure < before / 2 && sure > FLT_MIN);
    return fmax(sure, FLT_MIN);
}

static void weigh_slice(void *context, slice s)
{
    const weighing *w = context;
    float per_distance = (float)(1 / w->sure_distance);
    for (size_t row = s.begin; row < s.end; row++) {
        float chance = w->cluster_chances[w->labels[row]] + w->chances[row] * per_distance;
        w->chances[row] = chance < 1 ? chance : 1;
    }
}

static err_code find_chances(const lloyd *pilot, matrix x, size_t size, arena *a, float **out, err_info *err)
{
    size_t k = pilot->centers.rows;
    weighing w = {
        .pilot = pilot,
        .x = x,
        .labels = arena_array(a, x.rows, sizeof *w.labels),
        .chances = arena_array(a, x.rows, sizeof *w.chances),
        .cluster_chances = arena_array(a, k, sizeof *w.cluster_chances),
    };
    TRY(arena_status(a, err));
    TRY(parallel_for(pilot->run->team, x.rows, MEASURED_ROWS, measure_slice, &w, err));

    double places = (double)size / 3, usual_size = (double)pilot->rows.x.rows / (double)k;
    for (size_t c = 0; c < k; c++) {
        double smallness = usual_size / (double)size_max(pilot->totals.sizes[c], 1);
        w.cluster_chances[c] = (float)(places / (double)x.rows * (1 + smallness));
    }
    w.sure_distance = find_sure_distance(&w, places);
    *out = w.chances;
    return parallel_for(pilot->run->team, x.rows, WEIGHED_ROWS, weigh_slice, &w, err);
}

err_code sample_rows(kmeans_run *run, matrix x, size_t k, size_t size, arena *a, weighted_rows *out,
                     err_info *err)
{
    *out = (weighted_rows){x, nullptr};
    if (x.rows <= 2 * size)
        return ERR_OK;
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    lloyd pilot;
    float *chances;
    TRY(fit_pilot(run, x, k, size / PILOT_SHARE, scratch, &pilot, err));
    TRY(find_chances(&pilot, x, size, scratch, &chances, err));

    size_t room = (size_t)run->kernels->sum(chances, nullptr, x.rows, 1) + 1;
    uint32_t *drawn = arena_array(scratch, room, sizeof *drawn);
    float *weights = arena_array(a, room, sizeof *weights);
    if (!drawn || !weights)
        return err_nomem(err);
    size_t count = draw_rows(chances, nullptr, x.rows, 1, &run->random, drawn, room);
    for (size_t i = 0; i < count; i++)
        weights[i] = 1 / chances[drawn[i]];
    *out = (weighted_rows){matrix_take(a, x, drawn, count), weights};
    arena_free(scratch);
    return arena_status(a, err);
}
