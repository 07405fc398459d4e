/* Chooses k by the variance ratio of Calinski and Harabasz (see Schubert, "Stop using the elbow criterion").
 * One search finds the most centres that are allowed, on a weighted sample. Each smaller k starts from the
 * one before by merging, so it needs only a few passes. Beyond drawing the sample, the time does not depend
 * on the number of rows. */
#include <math.h>

#include "ml/kmeans/kmeans.h"
#include "ml/kmeans/search.h"

enum { SAMPLE_BASE = 3072, SAMPLE_PER_CENTER = 48, SETTLING_PASSES = 20 };

/* Every k up to this is tried. Above it, the steps stay under 1% of k. */
enum { EVERY_K = 128 };

/* As the clusters shrink toward single rows the ratio soars, which says nothing about the data. */
enum { ROWS_PER_CLUSTER = 6 };

static const search_effort first_effort = {.failures = 2, .passes = 20, .work = 1e8, .progress = 0.3};
static const search_effort step_effort = {.failures = 1, .passes = 1};

/* A breath at each step pays only for few clusters, where one bad merge is a large part of the inertia. */
enum { BREATHING_K = 10 };

/* Notes the inertia of each k from the state's down to `k_min`, in rising order, and ends at one cluster. */
static err_code sweep(lloyd *l, size_t k_min, kmeans_choice *out, err_info *err)
{
    size_t k_max = l->centers.rows;
    kmeans_curve_point *end = out->curve + k_max, *point = end;
    for (size_t k = k_max;; k = size_max(k - 1 - k / (EVERY_K + 1), k_min)) {
        TRY(merge_clusters(l, k, err));
        TRY(descend(l, SETTLING_PASSES, err));
        if (k <= BREATHING_K)
            TRY(breathe(l, step_effort, err));
        *--point = (kmeans_curve_point){.k = k, .inertia = l->inertia};
        team_advance(l->run->team, 1 - (1 - first_effort.progress) * (double)k / (double)k_max);
        if (k <= k_min)
            break;
    }
    out->curve = point;
    out->curve_count = (size_t)(end - point);
    TRY(merge_clusters(l, 1, err));
    return descend(l, 1, err);
}

static void score_curve(kmeans_choice *choice, double total, size_t rows)
{
    for (kmeans_curve_point *p = choice->curve; p < choice->curve + choice->curve_count; p++) {
        double between = fmax(total - p->inertia, 0);
        bool is_defined = p->k > 1 && p->k < rows && p->inertia > 0;
        p->between_ratio = total > 0 ? between / total : 0;
        p->score = is_defined ? between / (double)(p->k - 1) / (p->inertia / (double)(rows - p->k)) : NAN;
    }
}

/* Along a single column the ratio grows in step with k whatever the data, so that trend is taken out. */
static double merit(const kmeans_curve_point *p, size_t cols)
{
    if (isnan(p->score))
        return p->k > 1 ? INFINITY : 0;
    return cols == 1 ? p->score / (double)p->k : p->score;
}

static const kmeans_curve_point *best_point(const kmeans_choice *choice, size_t cols)
{
    const kmeans_curve_point *best = choice->curve;
    for (const kmeans_curve_point *p = best; p < choice->curve + choice->curve_count; p++)
        if (merit(p, cols) > merit(best, cols))
            best = p;
    return best;
}

/* Clusters may show only at a finer grain than the chosen one, so it goes on to double k. */
static err_code test_for_clusters(kmeans_run *run, weighted_rows sample, const kmeans_curve_point *chosen,
                                  arena *a, kmeans_choice *choice, err_info *err)
{
    const kmeans_curve_point *last = &choice->curve[choice->curve_count - 1];
    size_t next_k = 2;
    for (const kmeans_curve_point *p = chosen; p <= last && !choice->has_clusters; p++) {
        if (p->k < 2 || (p->k < next_k && p != last))
            continue;
        TRY(beats_noise(run, sample, p->k, 1 - p->between_ratio, a, &choice->has_clusters, err));
        next_k = 2 * p->k;
    }
    return ERR_OK;
}

err_code kmeans_choose(matrix x, size_t k_min, kmeans_options options, team *t, arena *a, kmeans_choice *out,
                       err_info *err)
{
    size_t k_max = size_min(size_min(options.k, size_max(k_min, 2 + x.rows / ROWS_PER_CLUSTER)), x.rows);
    if (k_max == 0)
        return err_set(err, ERR_INVALID, "k-means needs at least one row and one cluster.");
    kmeans_run run = {ISA_PICK(kmeans_kernels), t, rng_new(options.seed, 1), options.spherical};
    *out = (kmeans_choice){.curve = arena_array(a, k_max, sizeof *out->curve)};
    arena *scratch = arena_child(a);
    TRY(arena_status(a, err));

    weighted_rows sample;
    lloyd l;
    TRY(sample_rows(&run, x, k_max, SAMPLE_BASE + SAMPLE_PER_CENTER * k_max, scratch, &sample, err));
    TRY(search_centers(&run, sample, k_max, first_effort, scratch, &l, err));
    TRY(sweep(&l, size_max(k_min, 1), out, err));
    score_curve(out, l.inertia, x.rows);
    const kmeans_curve_point *best = best_point(out, x.cols);
    out->k = best->k;
    TRY(test_for_clusters(&run, sample, best, scratch, out, err));
    arena_free(scratch);
    return ERR_OK;
}
