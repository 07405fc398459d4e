/* k-means: the centres with the least sum of squared distances from each row to its nearest.
 * The search for the optimum runs on a weighted sample of some dozens of rows for each centre, and Lloyd's
 * algorithm then polishes its centres on all rows, mostly in a few passes of rows x k x columns steps. Beyond
 * the result, it needs the sample and 12 bytes a row. */
#include <math.h>
#include <stdlib.h>

#include "ml/kmeans/kmeans.h"
#include "ml/kmeans/search.h"

enum { SAMPLE_BASE = 8192, SAMPLE_PER_CENTER = 64, ROWS_PER_SAMPLED = 64 };

static const search_effort effort = {.failures = 10, .passes = 12, .work = 3e9, .progress = 0.5};
static const search_effort trial_effort = {.failures = 3, .passes = 40, .progress = 0.5};

/* Breathing cannot leave an optimum in which a whole chain of centres is shifted, but a fresh start can. */
enum { MOST_STARTS = 4 };
constexpr double RESTART_WORK = 5e8;
constexpr double SHORT_PASS = 1e6; /* Rows x centres x columns. */

/* The polish ends when no centre moves. Once it has done EXACT_WORK, it also ends when moving the centres
 * saves a negligible share of the inertia: the dearer a pass, the more it must save. */
constexpr double EXACT_WORK = 2e8;
constexpr double LEAST_GAIN = 1e-5;
constexpr double GAIN_PER_WORK = 1e-13;
constexpr double AMPLE_GAIN = 2e-4;

/* Where clusters overlap, the centres creep on in one direction for many passes. Overshooting halves those.
 */
constexpr double OVERSHOOT = 0.8;
constexpr double CREEPING_RATIO = 0.3;

typedef struct {
    size_t cluster;
    double size;
} ranked;

static int by_falling_size(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return a->cluster < b->cluster ? -1 : 1;
}

/* Puts the centres in the order of their counted sizes, and says whether they were in it already. */
static bool sort_centers(lloyd *l, ranked *ranks, matrix sorted)
{
    size_t k = l->centers.rows;
    for (size_t c = 0; c < k; c++)
        ranks[c] = (ranked){c, l->totals.weights[c]};
    qsort(ranks, k, sizeof *ranks, by_falling_size);
    bool was_sorted = true;
    for (size_t c = 0; c < k; c++) {
        was_sorted &= ranks[c].cluster == c;
        memcpy(matrix_row(sorted, c), matrix_row(l->centers, ranks[c].cluster), sorted.cols * sizeof(float));
    }
    lloyd_restore(l, (matrix){sorted.values, k, sorted.cols});
    return was_sorted;
}

/* A row between two centres goes to the lower number, so sorting can change the sizes. It only ever adds to
 * the larger cluster, which is why the loop ends. */
static err_code number_by_size(lloyd *l, size_t k, err_info *err)
{
    ranked *ranks = arena_array(l->arena, k, sizeof *ranks);
    matrix sorted = matrix_new(l->arena, k, l->centers.cols);
    TRY(arena_status(l->arena, err));
    sort_centers(l, ranks, sorted);
    do {
        TRY(lloyd_assign(l, err));
        TRY(seed_centers(l, k, err));
    } while (!sort_centers(l, ranks, sorted));
    return ERR_OK;
}

/* Leaves the centres at the means of the last pass, and not yet assigned. */
static err_code polish(lloyd *l, kmeans_options options, kmeans_result *out, err_info *err)
{
    double negligible = fmin(LEAST_GAIN + GAIN_PER_WORK * lloyd_pass_work(l), AMPLE_GAIN);
    double last_gain = INFINITY, overshoot = 0;
    out->converged = false;
    for (out->iterations = 0; !out->converged && out->iterations < size_max(options.max_iter, 1);) {
        TRY(lloyd_assign(l, err));
        TRY(seed_centers(l, options.k, err));
        double gain = lloyd_update(l, overshoot);
        bool is_settled = gain <= negligible * l->inertia;
        bool is_creeping = overshoot > 0 || gain > CREEPING_RATIO * last_gain;
        overshoot = is_creeping && !is_settled && !options.spherical ? OVERSHOOT : 0;
        last_gain = gain;

        double passes = (double)++out->iterations;
        bool may_settle = l->work > EXACT_WORK || out->iterations == options.max_iter;
        out->converged = gain == 0 || (is_settled && may_settle);
        team_advance(l->run->team, effort.progress + (1 - effort.progress) * passes / (passes + 5));
    }
    lloyd_update(l, 0);
    return ERR_OK;
}

typedef struct {
    kmeans_run run;
    arena *arena;
    weighted_rows rows;
    size_t k;
    lloyd found;
} fresh_start;

static err_code search_from_start(void *starts, slice s, err_info *err)
{
    fresh_start *one = (fresh_start *)starts + s.index;
    return search_centers(&one->run, one->rows, one->k, effort, one->arena, &one->found, err);
}

/* On few rows a pass is too short to share among threads, so each thread makes whole starts. */
static err_code search_side_by_side(kmeans_run *run, weighted_rows rows, size_t k, arena *a, lloyd *best,
                                    err_info *err)
{
    fresh_start *starts = arena_array(a, MOST_STARTS, sizeof *starts);
    for (size_t i = 0; starts && i < MOST_STARTS; i++) {
        kmeans_run alone = {run->kernels, nullptr, rng_new(rng_next(&run->random), 0), run->spherical};
        starts[i] = (fresh_start){.run = alone, .arena = arena_child(a), .rows = rows, .k = k};
    }
    if (!starts || arena_failed(a))
        return err_nomem(err);
    TRY(parallel_try(run->team, MOST_STARTS, 1, search_from_start, starts, err));
    *best = starts[0].found;
    for (size_t i = 1; i < MOST_STARTS; i++)
        if (starts[i].found.inertia < best->inertia)
            *best = starts[i].found;
    return ERR_OK;
}

static err_code search_with_restarts(kmeans_run *run, weighted_rows rows, size_t k, arena *a, lloyd *best,
                                     err_info *err)
{
    if (k > 1 && (double)rows.x.rows * (double)k * (double)rows.x.cols < SHORT_PASS)
        return search_side_by_side(run, rows, k, a, best, err);
    TRY(search_centers(run, rows, k, effort, a, best, err));
    double work = best->work;
    for (size_t starts = 1; starts < MOST_STARTS && work < RESTART_WORK && k > 1; starts++) {
        lloyd other;
        TRY(search_centers(run, rows, k, effort, a, &other, err));
        work += other.work;
        if (other.inertia < best->inertia)
            *best = other;
    }
    return ERR_OK;
}

static err_code start_centers(kmeans_run *run, matrix x, kmeans_options options, arena *a, matrix *out,
                              err_info *err)
{
    size_t k = options.k;
    arena *scratch = arena_child(a);
    *out = matrix_new(a, k, x.cols);
    TRY(arena_status(a, err));
    size_t size = SAMPLE_BASE + SAMPLE_PER_CENTER * k + x.rows / ROWS_PER_SAMPLED;
    weighted_rows sample = {x, options.weights};
    lloyd search;
    if (!options.weights)
        TRY(sample_rows(run, x, k, size, scratch, &sample, err));
    TRY(options.is_trial ? search_centers(run, sample, k, trial_effort, scratch, &search, err)
                         : search_with_restarts(run, sample, k, scratch, &search, err));

    /* With the order nearly right from the start, few rows are renumbered at the end. */
    ranked *ranks = arena_array(scratch, k, sizeof *ranks);
    if (!ranks)
        return err_nomem(err);
    lloyd_count(&search);
    sort_centers(&search, ranks, *out);
    out->rows = search.centers.rows;
    arena_free(scratch);
    return ERR_OK;
}

err_code kmeans_fit(matrix x, kmeans_options options, team *t, arena *a, kmeans_result *out, err_info *err)
{
    options.k = size_min(options.k, x.rows);
    if (options.k == 0)
        return err_set(err, ERR_INVALID, "k-means needs at least one row and one cluster.");
    kmeans_run run = {ISA_PICK(kmeans_kernels), t, rng_new(options.seed, 0), options.spherical};
    matrix start = options.start;
    lloyd l;
    if (start.rows == 0)
        TRY(start_centers(&run, x, options, a, &start, err));
    TRY(lloyd_init(&run, (weighted_rows){x, options.weights}, options.k, a, &l, err));
    lloyd_restore(&l, start);
    TRY(polish(&l, options, out, err));
    TRY(number_by_size(&l, options.k, err));
    run.kernels->take_roots(l.distances, x.rows);

    memset(matrix_row(l.centers, l.centers.rows), 0, MATRIX_PADDING * sizeof(float));
    out->centers = l.centers;
    out->labels = l.labels;
    out->distances = l.distances;
    team_advance(t, 1);
    return ERR_OK;
}
