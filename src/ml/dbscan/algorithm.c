/* The algorithm `dbscan`. Its model keeps the points in the tree's order, so that opening sorts nothing. */
#include "ml/dbscan/algorithm.h"

#include "ml/cluster/density.h"
#include "ml/dbscan/dbscan.h"

static const char points_table[] = "_points", residues_table[] = "_residues", cores_table[] = "_cores",
                  eps_table[] = "_eps";

enum { PLACES_PER_SLICE = 65536, PLACES_AHEAD = 16 };

typedef struct {
    double eps;
    size_t min_samples, metric;
} dbscan_params;

static const param_spec specs[] = {
    {PARAM_FIELD(dbscan_params, eps), .kind = PARAM_REAL, .min = 0, .max = 1e18, .automatic = true,
     .help =
         "How far apart neighbours may be: after scaling, or in metres with haversine. With auto, where the "
         "clusters are most stable."},
    {PARAM_FIELD(dbscan_params, min_samples), .kind = PARAM_COUNT, .min = 1, .max = 1e9, .automatic = true,
     .help = "The rows within eps, itself included, that make a row the core of a cluster."},
    {PARAM_FIELD(dbscan_params, metric), .kind = PARAM_CHOICE, .choices = all_metric_names,
     .help = "How rows are compared. Cosine suits embeddings, and haversine a latitude and a longitude."},
};

static err_code choose_params(ml_training *training, matrix x, dbscan_options *out, err_info *err)
{
    dbscan_params *params = training->params;
    metric_kind metric = (metric_kind)params->metric;
    dbscan_options options = {params->eps, params->min_samples == AUTO_COUNT ? 0 : params->min_samples};
    team_stage(training->team, "choosing eps", isnan(params->eps) ? 0.5 : CLUSTERING_PREPARED);
    TRY(dbscan_choose(x, training->team, training->scratch, &options, err));
    if (isnan(params->eps))
        params->eps = metric_from_encoded(metric, options.eps);
    params->min_samples = options.min_samples;

    /* From the reported value, so that a job which names it gets the same clusters. */
    *out = (dbscan_options){metric_to_encoded(metric, params->eps), params->min_samples};
    return ERR_OK;
}

typedef struct {
    const dbscan_model *model;
    float *points, *residues;
    int64_t *labels;
} storing;

static void store_places(void *context, slice s)
{
    storing job = *(storing *)context;
    const kd_tree *tree = &job.model->tree;
    for (size_t place = s.begin; place < s.end; place++) {
        __builtin_prefetch(job.model->residues +
                           tree->rows[size_min(place + PLACES_AHEAD, s.end - 1)] * tree->cols);
        const float *residues = job.model->residues + tree->rows[place] * tree->cols;
        kd_copy_point(tree, place, job.points + place * tree->cols);
        for (size_t j = 0; j < tree->cols; j++)
            job.residues[place * tree->cols + j] = residues[j];
        job.labels[place] = job.model->labels[place];
    }
}

static err_code store_model(const dbscan_model *model, team *t, ml_draft *draft, err_info *err)
{
    size_t count = model->tree.count, values = count * model->tree.cols;
    column *points = table_add(draft_add_table(draft, points_table, values), "value", COLUMN_FLOAT);
    column *residues = table_add(draft_add_table(draft, residues_table, values), "value", COLUMN_FLOAT);
    column *labels = table_add(draft_add_table(draft, cores_table, count), "label", COLUMN_INTEGER);
    column *eps = table_add(draft_add_table(draft, eps_table, 1), "eps", COLUMN_NUMBER);
    if (!points || !residues || !labels || !eps)
        return err_nomem(err);
    eps->numbers[0] = model->eps;
    storing job = {model, points->floats, residues->floats, labels->integers};
    return parallel_for(t, count, PLACES_PER_SLICE, store_places, &job, err);
}

static err_code fit(ml_training *training, err_info *err)
{
    const dbscan_params *params = training->params;
    clustering_input input;
    dbscan_options options;
    encoder_options encoding = {.metric = (metric_kind)params->metric, .keeps_residues = true};
    TRY(clustering_prepare(training, encoding, &input, err));
    TRY(choose_params(training, input.x, &options, err));

    arena *tree_arena = arena_child(training->scratch);
    if (!tree_arena)
        return err_nomem(err);
    kd_tree tree;
    dbscan_result found;
    team_stage(training->team, "clustering", CLUSTERING_DIVIDED);
    TRY(kd_build(input.x, training->team, tree_arena, &tree, err));
    TRY(dbscan_fit((fine_matrix){input.x, input.residues}, &tree, options, training->team, training->scratch,
                   &found, err));
    TRY(store_model(&found.model, training->team, &training->draft, err));
    arena_free(tree_arena);

    table *fields = table_new(training->draft.arena, input.x.rows);
    if (!fields)
        return err_nomem(err);
    TRY(clustering_add_labels(found.labels, training->team, fields, err));
    return density_report(training, &input, (clustering_result){found.labels, found.count, fields}, "eps",
                          err);
}

typedef struct {
    encoder encoder;
    dbscan_model model;
} opened_model;

static err_code open_cores(ml_opening *opening, size_t cluster_count, dbscan_model *model, err_info *err)
{
    const column *labels;
    size_t count = model->tree.count;
    TRY(artifact_column(opening->artifact, cores_table, "label", COLUMN_INTEGER, &labels, err));
    if (labels->rows != count)
        return artifact_damaged(cores_table, err);
    model->cores = arena_zeroed(opening->arena, size_groups(count, KD_LEAF), sizeof *model->cores);
    model->labels = arena_array(opening->arena, count, sizeof *model->labels);
    if (!model->cores || !model->labels)
        return err_nomem(err);
    for (size_t place = 0; place < count; place++) {
        int64_t label = labels->integers[place];
        if (label < CLUSTER_NOISE || label >= (int64_t)cluster_count)
            return artifact_damaged(cores_table, err);
        model->labels[place] = (int32_t)label;
        model->cores[place / KD_LEAF] |= (uint64_t)(label != CLUSTER_NOISE) << place % KD_LEAF;
    }
    return ERR_OK;
}

static err_code open_model(ml_opening *opening, err_info *err)
{
    opened_model *opened = arena_array(opening->arena, 1, sizeof *opened);
    arena *scratch = arena_child(opening->arena);
    if (!opened || !scratch)
        return err_nomem(err);
    size_t cluster_count;
    matrix points, residues;
    const column *eps;
    TRY(density_open(opening, &opened->encoder, &cluster_count, err));
    TRY(artifact_column(opening->artifact, eps_table, "eps", COLUMN_NUMBER, &eps, err));
    TRY(artifact_matrix(opening->artifact, points_table, opened->encoder.width, scratch, &points, err));
    TRY(artifact_matrix(opening->artifact, residues_table, points.cols, opening->arena, &residues, err));
    if (eps->rows != 1 || residues.rows != points.rows)
        return artifact_damaged(residues_table, err);
    TRY(kd_restore(points, opening->team, opening->arena, &opened->model.tree, err));
    TRY(open_cores(opening, cluster_count, &opened->model, err));
    opened->model.residues = residues.values;
    opened->model.eps = eps->numbers[0];
    opened->encoder.keeps_residues = true;
    arena_free(scratch);

    /* The leaves that a search visits about double with each column, up to all of them. */
    double leaves = fmin(exp2((double)points.cols), (double)size_groups(points.rows, KD_LEAF));
    opening->row_cost = 300 + leaves * (20 + 5 * (double)points.cols);
    opening->state = opened;
    return ERR_OK;
}

static err_code predict(const void *state, const ml_question *question, table *answers, err_info *err)
{
    const opened_model *opened = state;
    int32_t *labels = arena_array(answers->arena, question->rows->rows, sizeof *labels);
    if (!labels)
        return err_nomem(err);
    encoded_rows encoded;
    TRY(encoder_apply(&opened->encoder, question->rows, question->team, answers->arena, &encoded, err));
    TRY(dbscan_assign(&opened->model, (fine_matrix){encoded.x, encoded.residues}, question->team,
                      answers->arena, labels, err));
    TRY(clustering_add_labels(labels, question->team, answers, err));
    encoder_add_warnings(&opened->encoder, &encoded, nullptr, answers);
    return ERR_OK;
}

static err_code erase(ml_erasing *erasing, err_info *err)
{
    matrix points;
    TRY(erasing_encode(erasing, true, &points, err));
    return erasing_drop_points(erasing, points, points_table,
                               (const char *[]){cores_table, residues_table, nullptr}, err);
}

const ml_algorithm dbscan_algorithm = {
    .name = "dbscan",
    .summary =
        "Finds clusters of any shape where rows lie within eps of each other, and leaves the rest as noise.",
    .params = {specs, COUNT_OF(specs), sizeof(dbscan_params)},
    .plan = roles_plan,
    .fit = fit,
    .open = open_model,
    .predict = predict,
    .erase = erase,
    .grouping = &cluster_grouping,
};
