/* The detector `cluster_distance`: the distance to the nearest k-means centre. Tiny clusters are dropped, as
 * in CBLOF (He, Xu and Deng, 2003), since k-means would otherwise give the worst outliers centres of their
 * own. */
#include "ml/anomaly/algorithms.h"
#include "ml/anomaly/detector.h"
#include "ml/kmeans/kmeans.h"

static const char centers_table[] = "_centers";

enum { USUAL_K = 16, ROWS_PER_CLUSTER = 25, MOST_PASSES = 100 };

/* A cluster is tiny below this part of the mean size. */
constexpr double TINY_SHARE = 0.2;

typedef struct {
    detection_params detection;
    size_t k;
} cluster_distance_params;

static err_code score(const void *centers, matrix x, team *t, arena *scratch, float *scores, err_info *err)
{
    uint32_t *labels = arena_array(scratch, x.rows, sizeof *labels);
    return labels ? centers_assign(centers, x, t, scratch, labels, scores, err) : err_nomem(err);
}

/* The largest clusters come first, and the very first always counts. */
static size_t count_sizeable(const double *sizes, size_t k, size_t rows)
{
    size_t count = 1;
    while (count < k && sizes[count] > 1 && sizes[count] >= TINY_SHARE * (double)rows / (double)k)
        count++;
    return count;
}

static err_code fit(ml_training *training, matrix x, float *scores, err_info *err)
{
    cluster_distance_params *params = training->params;
    arena *scratch = training->scratch;
    if (params->k == AUTO_COUNT)
        params->k = size_min(size_min(USUAL_K, training->spec->limits.clusters),
                             size_groups(x.rows, ROWS_PER_CLUSTER));
    kmeans_options options = {.k = params->k, .max_iter = MOST_PASSES, .seed = training->spec->seed};
    kmeans_result found;
    TRY(kmeans_fit(x, options, training->team, scratch, &found, err));
    params->k = found.centers.rows;

    double *sizes = arena_zeroed(scratch, params->k, sizeof *sizes);
    if (!sizes)
        return err_nomem(err);
    for (size_t row = 0; row < x.rows; row++)
        sizes[found.labels[row]]++;
    found.centers.rows = count_sizeable(sizes, params->k, x.rows);
    draft_add_matrix(&training->draft, centers_table, found.centers);
    const center_set *centers = centers_prepare(scratch, found.centers);
    if (!centers)
        return err_nomem(err);
    TRY(score(centers, x, training->team, scratch, scores, err));

    /* Without the row, the mean of its cluster would lie this much further away. */
    for (size_t row = 0; row < x.rows; row++) {
        size_t own = found.labels[row];
        if (own < found.centers.rows && sizes[own] > 1)
            scores[row] *= (float)(sizes[own] / (sizes[own] - 1));
    }
    return ERR_OK;
}

static err_code open_model(ml_opening *opening, size_t cols, err_info *err)
{
    matrix centers;
    TRY(artifact_matrix(opening->artifact, centers_table, cols, opening->arena, &centers, err));
    opening->state = centers_prepare(opening->arena, centers);
    opening->row_cost = (double)(cols * centers.rows) / 20;
    return opening->state ? ERR_OK : err_nomem(err);
}

static const detector cluster_distance = {fit, open_model, score, nullptr};

static const param_spec specs[] = {
    DETECTION_PARAM_SPECS,
    {PARAM_FIELD(cluster_distance_params, k), .kind = PARAM_COUNT, .min = 1, .counts_clusters = true,
     .automatic = true,
     .help = "The number of clusters. With auto, 16 or one for every 25 rows if that is less."},
};

const ml_algorithm cluster_distance_algorithm = {
    .name = "cluster_distance",
    .summary = "Flags rows that are far from the centre of every sizeable cluster.",
    .params = {specs, COUNT_OF(specs), sizeof(cluster_distance_params)},
    DETECTION_BY(&cluster_distance),
};
