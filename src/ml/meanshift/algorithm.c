/* The algorithm `meanshift`: each row belongs to the nearest peak of the density. */
#include "ml/meanshift/algorithm.h"

#include "ml/cluster/density.h"
#include "ml/cluster/nearest.h"
#include "ml/kmeans/kmeans.h"
#include "ml/meanshift/bandwidth.h"

typedef struct {
    double bandwidth;
    size_t metric;
} meanshift_params;

static const param_spec specs[] = {
    {PARAM_FIELD(meanshift_params, bandwidth), .kind = PARAM_REAL, .min = 1e-12, .max = ENCODED_MAX,
     .automatic = true,
     .help = "The radius of the window, in the scaled space. A wider one gives fewer clusters."},
    {PARAM_FIELD(meanshift_params, metric), .kind = PARAM_CHOICE, .choices = flat_metric_names,
     .help = "How rows are compared. Cosine scales nothing and compares directions."},
};

/* Unscaled values are binned where the user has them, not where centring put them. */
static err_code find_grid_offsets(const ml_training *training, double **out, err_info *err)
{
    encoder e;
    TRY(encoder_open(&training->draft.artifact, training->scratch, &e, err));
    *out = arena_zeroed(training->scratch, e.width, sizeof **out);
    if (!*out)
        return err_nomem(err);
    for (size_t i = 0; training->spec->scale == SCALE_NONE && i < e.feature_count; i++)
        (*out)[e.features[i].first] = e.features[i].offset;
    return ERR_OK;
}

static err_code find_peaks(ml_training *training, matrix x, matrix *out, err_info *err)
{
    meanshift_params *params = training->params;
    metric_kind metric = (metric_kind)params->metric;
    double *offsets = nullptr, chosen = 0;
    terrain land;
    modes found;
    TRY(find_grid_offsets(training, &offsets, err));
    TRY(terrain_survey(x, offsets, training->team, training->scratch, &land, err));
    if (isnan(params->bandwidth)) {
        TRY(bandwidth_choose(&land, training->team, training->scratch, &chosen, err));
        params->bandwidth = metric_from_encoded(metric, chosen);
    }
    TRY(modes_find(&land, metric_to_encoded(metric, params->bandwidth), training->team, training->scratch,
                   &found, err));
    if (found.skipped > 0)
        draft_warn(
            &training->draft,
            "The search started from the fullest bins only, and passed over %zu. Small clusters may be "
            "missed; a wider bandwidth makes fewer bins.",
            found.skipped);
    if (metric == METRIC_COSINE)
        fine_matrix_normalize_rows((fine_matrix){.x = found.peaks});
    *out = found.peaks;
    return ERR_OK;
}

/* Puts the peaks in the order of their clusters' sizes, without those that no row is nearest to. A row
 * between two peaks goes to the lower number, so the sizes may change, but only in favour of the larger. */
static err_code assign_by_size(ml_training *training, matrix x, matrix *peaks, uint32_t *labels,
                               float *distances, err_info *err)
{
    arena *a = training->scratch;
    for (;;) {
        const center_set *centers = centers_prepare(a, *peaks);
        uint32_t *order = arena_array(a, peaks->rows, sizeof *order);
        if (!centers || !order)
            return err_nomem(err);
        size_t count, moved = 0;
        const int32_t *numbers;
        TRY(centers_assign(centers, x, training->team, a, labels, distances, err));
        TRY(density_number_clusters(x, (int32_t *)labels, peaks->rows, a, &count, &numbers, err));
        for (size_t i = 0; i < peaks->rows; i++) {
            moved += numbers[i] != (int32_t)i;
            if (numbers[i] != CLUSTER_NOISE)
                order[numbers[i]] = (uint32_t)i;
        }
        if (moved == 0)
            return ERR_OK;
        *peaks = matrix_take(a, *peaks, order, count);
        TRY(arena_status(a, err));
    }
}

static err_code fit(ml_training *training, err_info *err)
{
    const meanshift_params *params = training->params;
    arena *kept = training->draft.arena;
    clustering_input input;
    matrix peaks;
    TRY(clustering_prepare(training, (encoder_options){.metric = (metric_kind)params->metric}, &input, err));
    team_stage(training->team, "climbing", CLUSTERING_DIVIDED);
    TRY(find_peaks(training, input.x, &peaks, err));

    uint32_t *labels = arena_array(kept, input.x.rows, sizeof *labels);
    float *distances = arena_array(kept, input.x.rows, sizeof *distances);
    table *fields = table_new(kept, input.x.rows);
    if (!labels || !distances || !fields)
        return err_nomem(err);
    TRY(assign_by_size(training, input.x, &peaks, labels, distances, err));
    nearest_store(&training->draft, peaks);
    TRY(nearest_add_fields(labels, distances, params->metric == METRIC_COSINE, training->team, fields, err));
    return density_report(training, &input, (clustering_result){(const int32_t *)labels, peaks.rows, fields},
                          "bandwidth", err);
}

const ml_algorithm meanshift_algorithm = {
    .name = "meanshift",
    .summary =
        "Finds the peaks of the rows' density, however many there are, and gives each row the nearest.",
    .params = {specs, COUNT_OF(specs), sizeof(meanshift_params)},
    .plan = roles_plan,
    .fit = fit,
    .open = nearest_open,
    .predict = nearest_predict,
    .grouping = &cluster_grouping,
};
