/* Each k is tried on one sample, and judged by its silhouette. The variance ratio, which suits data with
 * real gaps, nearly always picks the lowest k for customers, who form a continuum. */
#include "ml/segments/division.h"

#include "base/random.h"
#include "ml/cluster/metrics.h"

enum { SAMPLE_ROWS = 8192, MOST_PASSES = 300, RESAMPLES = 8, TRIALS = MOST_SEGMENTS - FEWEST_SEGMENTS + 1 };

/* A continuum scores about alike at every k, and more segments then tell more. So each is worth this much
 * silhouette, which is too little to split a real cluster. */
constexpr double SEGMENT_WORTH = 0.005;

/* How much better than the live k another must score. */
constexpr double CLEARLY_BETTER = 0.03;

typedef struct {
    arena *arena;
    matrix centers;
    double silhouette;
    double misfit; /* By how much the sizes miss the wanted shares; 0 if they keep to them. */
    double score;
} trial;

typedef struct {
    matrix sample;
    matrix judged; /* The sample with its minor columns blanked. */
    uint64_t seed;
    trial trials[TRIALS];
} trying;

static err_code draw_sample(matrix x, uint64_t seed, arena *a, uint32_t **rows, matrix *out, err_info *err)
{
    size_t size = size_min(x.rows, SAMPLE_ROWS);
    *rows = arena_array(a, size, sizeof **rows);
    if (!*rows)
        return err_nomem(err);
    rng random = rng_new(seed, 1);
    rng_sample(&random, x.rows, size, *rows);
    *out = matrix_take(a, x, *rows, size);
    return arena_status(a, err);
}

static double misfit_of(const partition *p)
{
    double misfit = 0;
    for (size_t c = 0; c < p->count; c++) {
        double share = (double)partition_size(p, c) / (double)p->rows;
        misfit += fmax(0, 1 - share / SMALLEST_SHARE) + fmax(0, share - LARGEST_SHARE) / (1 - LARGEST_SHARE);
    }
    return misfit;
}

static err_code run_trial(void *context, slice s, err_info *err)
{
    trying *job = context;
    trial *t = &job->trials[s.index];
    kmeans_options options = {
        .k = FEWEST_SEGMENTS + s.index, .max_iter = MOST_PASSES, .seed = job->seed, .is_trial = true};
    kmeans_result found;
    partition p;
    TRY(kmeans_fit(job->sample, options, nullptr, t->arena, &found, err));
    TRY(partition_new((const int32_t *)found.labels, job->sample.rows, found.centers.rows, nullptr, t->arena,
                      &p, err));
    TRY(cluster_silhouette(job->judged, &p, job->seed, nullptr, t->arena, &t->silhouette, err));
    t->centers = found.centers;
    t->misfit = misfit_of(&p);
    t->score = isnan(t->silhouette) ? -1 : t->silhouette + SEGMENT_WORTH * (double)p.count;
    return ERR_OK;
}

static const trial *best_trial(const trial *trials, size_t live_k)
{
    const trial *best = trials;
    for (const trial *t = trials + 1; t < trials + TRIALS; t++)
        if (t->misfit < best->misfit || (t->misfit == best->misfit && t->score > best->score))
            best = t;
    if (live_k < FEWEST_SEGMENTS || live_k > MOST_SEGMENTS)
        return best;
    const trial *live = &trials[live_k - FEWEST_SEGMENTS];
    return live->misfit <= best->misfit && live->score + CLEARLY_BETTER >= best->score ? live : best;
}

static void report_curve(const trial *trials, ml_draft *draft)
{
    json_t *curve = json_array();
    for (size_t i = 0; i < TRIALS && trials[i].centers.rows == FEWEST_SEGMENTS + i; i++) {
        json_t *point = json_with(json_object(), "k", json_integer((json_int_t)trials[i].centers.rows));
        point = json_with(point, "silhouette", json_number_or_null(trials[i].silhouette));
        point = json_with(point, "score", json_number_or_null(trials[i].score));
        curve = json_with_item(curve, json_with(point, "balanced", json_boolean(trials[i].misfit == 0)));
    }
    draft_metric(draft, "curve", curve);
}

static err_code choose_centers(ml_training *training, customer_points points, size_t live_k, matrix *out,
                               err_info *err)
{
    trying job = {.seed = training->spec->seed};
    uint32_t *rows;
    TRY(draw_sample(points.x, job.seed, training->scratch, &rows, &job.sample, err));
    job.judged = matrix_take(training->scratch, points.x, rows, job.sample.rows);
    for (size_t i = 0; i < TRIALS; i++)
        job.trials[i].arena = arena_child(training->scratch);
    TRY(arena_status(training->scratch, err));
    for (size_t row = 0; row < job.judged.rows; row++)
        for (size_t col = 0; col < job.judged.cols; col++)
            if (points.is_minor[col])
                matrix_row(job.judged, row)[col] = 0;
    TRY(parallel_try(training->team, TRIALS, 1, run_trial, &job, err));
    report_curve(job.trials, &training->draft);
    *out = best_trial(job.trials, live_k)->centers;
    return ERR_OK;
}

err_code division_fit(ml_training *training, customer_points points, size_t k, size_t live_k,
                      kmeans_result *out, err_info *err)
{
    kmeans_options options = {.k = k, .max_iter = MOST_PASSES, .seed = training->spec->seed};
    if (k == AUTO_COUNT) {
        TRY(choose_centers(training, points, live_k, &options.start, err));
        options.k = options.start.rows;
    }
    return kmeans_fit(points.x, options, training->team, training->scratch, out, err);
}

typedef struct {
    matrix sample;
    const uint32_t *rows; /* Those of the sample. */
    const kmeans_result *found;
    uint64_t seed;
    arena *arenas[RESAMPLES];
    double *agreements; /* For each resample, one for each segment. */
} resampling;

/* Labels the whole sample by the centres of a bootstrap sample of it. */
static err_code refit(const resampling *job, size_t resample, uint32_t *labels, err_info *err)
{
    arena *a = job->arenas[resample];
    size_t size = job->sample.rows;
    rng random = rng_new(job->seed, 2 + resample);
    for (size_t i = 0; i < size; i++)
        labels[i] = (uint32_t)rng_below(&random, size);
    matrix drawn = matrix_take(a, job->sample, labels, size);
    float *distances = arena_array(a, size, sizeof *distances);
    TRY(arena_status(a, err));

    kmeans_options options = {
        .k = job->found->centers.rows, .max_iter = MOST_PASSES, .seed = rng_next(&random), .is_trial = true};
    kmeans_result other;
    TRY(kmeans_fit(drawn, options, nullptr, a, &other, err));
    const center_set *centers = centers_prepare(a, other.centers);
    return centers ? centers_assign(centers, job->sample, nullptr, a, labels, distances, err)
                   : err_nomem(err);
}

static err_code compare_resample(void *context, slice s, err_info *err)
{
    const resampling *job = context;
    arena *a = job->arenas[s.index];
    size_t k = job->found->centers.rows;
    uint32_t *labels = arena_array(a, job->sample.rows, sizeof *labels);
    uint32_t *shared = arena_zeroed(a, k * k, sizeof *shared);
    uint32_t *sizes = arena_zeroed(a, k, sizeof *sizes), *other_sizes = arena_zeroed(a, k, sizeof *sizes);
    if (!labels || !shared || !sizes || !other_sizes)
        return err_nomem(err);
    TRY(refit(job, s.index, labels, err));
    for (size_t i = 0; i < job->sample.rows; i++) {
        uint32_t own = job->found->labels[job->rows[i]];
        shared[own * k + labels[i]]++;
        sizes[own]++;
        other_sizes[labels[i]]++;
    }
    double *best = job->agreements + s.index * k;
    for (size_t own = 0; own < k; own++) {
        for (size_t other = 0; other < k; other++) {
            double both = shared[own * k + other];
            best[own] = fmax(best[own], both / fmax(1, sizes[own] + other_sizes[other] - both));
        }
    }
    return ERR_OK;
}

err_code division_stability(ml_training *training, matrix x, const kmeans_result *found, double *out,
                            err_info *err)
{
    size_t k = found->centers.rows;
    uint32_t *rows;
    resampling job = {.found = found, .seed = training->spec->seed};
    TRY(draw_sample(x, job.seed, training->scratch, &rows, &job.sample, err));
    job.rows = rows;
    job.agreements = arena_zeroed(training->scratch, RESAMPLES * k, sizeof *job.agreements);
    for (size_t i = 0; i < RESAMPLES; i++)
        job.arenas[i] = arena_child(training->scratch);
    TRY(arena_status(training->scratch, err));
    TRY(parallel_try(training->team, RESAMPLES, 1, compare_resample, &job, err));

    for (size_t segment = 0; segment < k; segment++) {
        double sum = 0;
        for (size_t i = 0; i < RESAMPLES; i++)
            sum += job.agreements[i * k + segment];
        out[segment] = round(sum / RESAMPLES * 1000) / 1000;
    }
    return ERR_OK;
}
