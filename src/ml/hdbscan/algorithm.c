/* The algorithm `hdbscan`: its parameters and its fit. */
#include "ml/cluster/algorithms.h"
#include "ml/cluster/density.h"
#include "ml/hdbscan/model.h"
#include "ml/neighbors/distinct.h"

/* More samples than this cost time and memory, and hardly steady the density further. */
enum { MOST_IMPLIED_SAMPLES = 100 };

typedef struct {
    size_t min_cluster_size, min_samples, metric;
} hdbscan_params;

static const param_spec specs[] = {
    {PARAM_FIELD(hdbscan_params, min_cluster_size), .kind = PARAM_COUNT, .min = 2, .max = INT32_MAX,
     .automatic = true,
     .help = "The fewest rows in a cluster. With auto, the square root of the number of rows."},
    {PARAM_FIELD(hdbscan_params, min_samples), .kind = PARAM_COUNT, .min = 1, .max = HDBSCAN_MOST_SAMPLES,
     .automatic = true,
     .help =
         "The rows, with the row itself, over which its density is measured; more leaves more noise. With "
         "auto, a given min_cluster_size up to 100, or else the logarithm of the number of rows."},
    {PARAM_FIELD(hdbscan_params, metric), .kind = PARAM_CHOICE, .choices = all_metric_names,
     .help = "How rows are compared. Cosine suits embeddings, and haversine a latitude and a longitude."},
};

/* Single linkage finds the true clusters once the samples grow as log n (Chaudhuri and Dasgupta, 2010).
 * Chance clumps are a few times that large, so the square root outgrows them, yet is an ever smaller share of
 * rows. */
static void choose_params(hdbscan_params *params, size_t rows, ml_draft *draft)
{
    if (params->min_samples == AUTO_COUNT && params->min_cluster_size != AUTO_COUNT)
        params->min_samples = size_min(size_min(params->min_cluster_size, MOST_IMPLIED_SAMPLES), rows);
    else if (params->min_samples == AUTO_COUNT)
        params->min_samples = size_max((size_t)lround(log((double)rows)), 1);
    else if (params->min_samples > rows)
        draft_warn(draft, "min_samples was lowered from %zu to %zu, the number of rows.", params->min_samples,
                   rows);
    params->min_samples = size_min(params->min_samples, rows);
    if (params->min_cluster_size == AUTO_COUNT)
        params->min_cluster_size = size_max((size_t)lround(sqrt((double)rows)), 2);
}

static err_code cluster_points(ml_training *training, const distinct_rows *distinct, hdbscan_fitted *out,
                               err_info *err)
{
    const hdbscan_params *params = training->params;
    arena *a = training->scratch;
    const neighbor_index *index;
    spanning_tree tree;
    TRY(neighbors_build(distinct->points, training->team, a, &index, err));
    TRY(spanning_tree_find(index, distinct->counts, params->min_samples, training->team, a, &tree, err));
    *out = (hdbscan_fitted){.points = distinct->points,
                            .tree_order = neighbors_tree(index)->rows,
                            .counts = distinct->counts,
                            .core_distances = tree.core_distances};
    return hierarchy_find_clusters(&tree, distinct->counts, params->min_cluster_size, a, &out->clusters, err);
}

/* Gives each row its point's answers, and the clusters their final numbers, in `found` too. */
static err_code label_rows(ml_training *training, matrix x, const uint32_t *of_row, flat_clusters *found,
                           clustering_result *out, err_info *err)
{
    arena *kept = training->draft.arena;
    int32_t *labels = arena_array(training->scratch, x.rows, sizeof *labels);
    cluster_life *lives = arena_array(training->scratch, found->bound, sizeof *lives);
    float *probabilities = arena_array(kept, x.rows, sizeof *probabilities);
    table *fields = table_new(kept, x.rows);
    if (!labels || !lives || !probabilities || !fields)
        return err_nomem(err);
    for (size_t row = 0; row < x.rows; row++) {
        labels[row] = found->labels[of_row[row]];
        probabilities[row] = found->probabilities[of_row[row]];
    }

    const int32_t *numbers;
    *out = (clustering_result){.labels = labels, .fields = fields};
    TRY(density_number_clusters(x, labels, found->bound, training->scratch, &out->count, &numbers, err));
    for (size_t row = 0; row < x.rows; row++)
        found->labels[of_row[row]] = labels[row];
    for (size_t old = 0; old < found->bound; old++)
        if (numbers[old] != CLUSTER_NOISE)
            lives[numbers[old]] = found->lives[old];
    found->lives = lives;
    found->bound = out->count;
    return hdbscan_add_fields(labels, probabilities, training->team, fields, err);
}

static err_code fit(ml_training *training, err_info *err)
{
    hdbscan_params *params = training->params;
    clustering_input input;
    TRY(clustering_prepare(training, (encoder_options){.metric = (metric_kind)params->metric}, &input, err));
    choose_params(params, input.x.rows, &training->draft);

    distinct_rows distinct;
    hdbscan_fitted fitted;
    clustering_result result;
    team_stage(training->team, "clustering", CLUSTERING_DIVIDED);
    TRY(distinct_find(input.x, training->team, training->scratch, &distinct, err));
    TRY(cluster_points(training, &distinct, &fitted, err));
    TRY(label_rows(training, input.x, distinct.of_row, &fitted.clusters, &result, err));
    TRY(hdbscan_store(&fitted, training->scratch, &training->draft, err));
    return density_report(training, &input, result, "min_cluster_size", err);
}

const ml_algorithm hdbscan_algorithm = {
    .name = "hdbscan",
    .summary = "Finds clusters of any shape and of differing density, and leaves sparse rows as noise.",
    .params = {specs, COUNT_OF(specs), sizeof(hdbscan_params)},
    .plan = roles_plan,
    .fit = fit,
    .open = hdbscan_open,
    .predict = hdbscan_predict,
    .erase = hdbscan_erase,
    .grouping = &cluster_grouping,
};
