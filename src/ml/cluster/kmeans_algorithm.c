/* The algorithm `kmeans`. The numeric work is in ml/kmeans. */
#include "ml/cluster/algorithms.h"
#include "ml/cluster/clustering.h"
#include "ml/cluster/nearest.h"
#include "ml/kmeans/kmeans.h"

enum { USUAL_K_MAX = 20 };

typedef struct {
    size_t k, k_min, k_max, max_iter, metric;
} kmeans_params;

static const param_spec specs[] = {
    {PARAM_FIELD(kmeans_params, k), .kind = PARAM_COUNT, .min = 1, .counts_clusters = true, .automatic = true,
     .help =
         "The number of clusters. With auto, the one from k_min to k_max that has the best variance ratio."},
    {PARAM_FIELD(kmeans_params, k_min), .kind = PARAM_COUNT, .min = 2, .counts_clusters = true, .fallback = 2,
     .help = "The fewest clusters that an automatic k may be."},
    {PARAM_FIELD(kmeans_params, k_max), .kind = PARAM_COUNT, .min = 2, .counts_clusters = true,
     .automatic = true,
     .help = "The most clusters that an automatic k may be. With auto, 20 or twice k_min if that is more."},
    {PARAM_FIELD(kmeans_params, max_iter), .kind = PARAM_COUNT, .min = 1, .max = 100000, .fallback = 300,
     .help = "The most passes over all rows."},
    {PARAM_FIELD(kmeans_params, metric), .kind = PARAM_CHOICE, .choices = flat_metric_names,
     .help = "How rows are compared. Cosine suits embeddings: it scales nothing and compares directions."},
};

static err_code plan(ml_spec *spec, err_info *err)
{
    kmeans_params *params = spec->params;
    params->k_min = size_min(params->k_min, spec->limits.clusters);
    if (params->k_max == AUTO_COUNT)
        params->k_max = size_min(size_max(USUAL_K_MAX, 2 * params->k_min), spec->limits.clusters);
    if (params->k_min > params->k_max)
        return err_field(err, "k_min", "'k_min' is %zu, which is above 'k_max', %zu.", params->k_min,
                         params->k_max);
    return roles_plan(spec, err);
}

static json_t *curve_json(const kmeans_choice *choice)
{
    json_t *curve = json_array();
    for (const kmeans_curve_point *p = choice->curve; p < choice->curve + choice->curve_count; p++) {
        json_t *point = json_with(json_object(), "k", json_integer((json_int_t)p->k));
        point = json_with(point, "inertia", json_number_or_null(p->inertia));
        point = json_with(point, "between_ratio", json_number_or_null(p->between_ratio));
        curve = json_with_item(curve, json_with(point, "score", json_number_or_null(p->score)));
    }
    return curve;
}

static err_code choose_k(ml_training *training, matrix x, kmeans_options *options, err_info *err)
{
    const kmeans_params *params = training->params;
    kmeans_choice choice;
    options->k = params->k_max;
    team_stage(training->team, "choosing k", 0.5);
    TRY(kmeans_choose(x, params->k_min, *options, training->team, training->scratch, &choice, err));
    options->k = choice.k;

    ml_draft *draft = &training->draft;
    draft_metric(draft, "curve", curve_json(&choice));
    if (choice.k < params->k_min)
        draft_warn(draft, "k is %zu, below k_min, since there are too few distinct rows.", choice.k);
    else if (!choice.has_clusters)
        draft_warn(draft, "The data shows no clear clusters: rows with none would divide about as well. Take "
                          "these as convenient slices, not as natural groups.");
    else if (choice.k == params->k_max && params->k_min < params->k_max)
        draft_warn(draft,
                   "The best k was the largest that was tried, %zu. A higher k_max may find a better one.",
                   choice.k);
    return ERR_OK;
}

static err_code fit(ml_training *training, err_info *err)
{
    kmeans_params *params = training->params;
    ml_draft *draft = &training->draft;
    kmeans_options options = {
        .k = params->k,
        .max_iter = params->max_iter,
        .spherical = params->metric == METRIC_COSINE,
        .seed = training->spec->seed,
    };
    clustering_input input;
    TRY(clustering_prepare(training, (encoder_options){.metric = (metric_kind)params->metric}, &input, err));
    if (params->k == AUTO_COUNT)
        TRY(choose_k(training, input.x, &options, err));

    kmeans_result found;
    team_stage(training->team, "clustering", CLUSTERING_DIVIDED);
    TRY(kmeans_fit(input.x, options, training->team, draft->arena, &found, err));
    params->k = found.centers.rows;
    if (params->k < options.k)
        draft_warn(draft, "k was lowered from %zu to %zu, the number of distinct rows.", options.k,
                   params->k);
    if (!found.converged)
        draft_warn(draft,
                   "The clusters were still moving after %zu passes. A higher max_iter may improve them.",
                   found.iterations);
    nearest_store(draft, found.centers);

    table *fields = table_new(draft->arena, input.x.rows);
    if (!fields)
        return err_nomem(err);
    TRY(nearest_add_fields(found.labels, found.distances, options.spherical, training->team, fields, err));
    clustering_result result = {(const int32_t *)found.labels, params->k, fields};
    return clustering_report(training, &input, result, err);
}

const ml_algorithm kmeans_algorithm = {
    .name = "kmeans",
    .summary = "Divides the rows into k compact clusters, each around its centre.",
    .params = {specs, COUNT_OF(specs), sizeof(kmeans_params)},
    .plan = plan,
    .fit = fit,
    .open = nearest_open,
    .predict = nearest_predict,
    .grouping = &cluster_grouping,
};
