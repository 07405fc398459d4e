#include "ml/hdbscan/model.h"

#include "ml/cluster/density.h"
#include "ml/neighbors/neighbors.h"

/* Bounds the memory of a large batch. */
enum { NEIGHBORS_AT_ONCE = 1 << 21 };

static const char points_table[] = "_points", members_table[] = "_members", lives_table[] = "_lives";

err_code hdbscan_store(const hdbscan_fitted *fitted, arena *scratch, ml_draft *draft, err_info *err)
{
    const flat_clusters *found = &fitted->clusters;
    matrix ordered = matrix_take(scratch, fitted->points, fitted->tree_order, fitted->points.rows);
    if (!ordered.values)
        return err_nomem(err);
    draft_add_matrix(draft, points_table, ordered);
    table *members = draft_add_table(draft, members_table, fitted->points.rows);
    column *counts = table_add(members, "count", COLUMN_INTEGER);
    column *labels = table_add(members, "label", COLUMN_INTEGER);
    column *cores = table_add(members, "core_distance", COLUMN_FLOAT);
    column *probabilities = table_add(members, "probability", COLUMN_FLOAT);
    table *lives = draft_add_table(draft, lives_table, found->bound);
    column *formed = table_add(lives, "formed", COLUMN_FLOAT);
    column *merged = table_add(lives, "merged", COLUMN_FLOAT);
    TRY(draft_status(draft, err));

    for (size_t place = 0; place < ordered.rows; place++) {
        uint32_t point = fitted->tree_order[place];
        counts->integers[place] = fitted->counts[point];
        labels->integers[place] = found->labels[point];
        cores->floats[place] = fitted->core_distances[point];
        probabilities->floats[place] = found->probabilities[point];
    }
    for (size_t c = 0; c < found->bound; c++) {
        formed->floats[c] = found->lives[c].formed;
        merged->floats[c] = found->lives[c].merged;
    }
    return ERR_OK;
}

typedef struct {
    encoder encoder;
    const neighbor_index *index;
    size_t min_samples;
    const column *counts, *labels, *cores, *probabilities; /* For each point. */
    const column *formed, *merged;                         /* For each cluster. */
} hdbscan_model;

static err_code open_members(const ml_artifact *artifact, size_t points, size_t clusters,
                             hdbscan_model *model, err_info *err)
{
    TRY(artifact_column(artifact, lives_table, "formed", COLUMN_FLOAT, &model->formed, err));
    TRY(artifact_column(artifact, lives_table, "merged", COLUMN_FLOAT, &model->merged, err));
    if (model->formed->rows != clusters)
        return artifact_damaged(lives_table, err);

    TRY(artifact_column(artifact, members_table, "count", COLUMN_INTEGER, &model->counts, err));
    TRY(artifact_column(artifact, members_table, "label", COLUMN_INTEGER, &model->labels, err));
    TRY(artifact_column(artifact, members_table, "core_distance", COLUMN_FLOAT, &model->cores, err));
    TRY(artifact_column(artifact, members_table, "probability", COLUMN_FLOAT, &model->probabilities, err));
    const json_t *params = json_object_get(artifact->report, "params");
    model->min_samples = (size_t)json_integer_value(json_object_get(params, "min_samples"));
    bool is_sound = model->counts->rows == points && model->min_samples >= 1 &&
                    model->min_samples <= HDBSCAN_MOST_SAMPLES;
    for (size_t point = 0; point < model->counts->rows; point++) {
        int64_t count = model->counts->integers[point], label = model->labels->integers[point];
        is_sound &= count >= 1 && count <= UINT32_MAX && label >= CLUSTER_NOISE && label < (int64_t)clusters;
    }
    return is_sound ? ERR_OK : artifact_damaged(members_table, err);
}

err_code hdbscan_open(ml_opening *opening, err_info *err)
{
    hdbscan_model *model = arena_array(opening->arena, 1, sizeof *model);
    arena *scratch = arena_child(opening->arena);
    if (!model || !scratch)
        return err_nomem(err);
    size_t clusters;
    matrix points;
    TRY(density_open(opening, &model->encoder, &clusters, err));
    TRY(artifact_matrix(opening->artifact, points_table, model->encoder.width, scratch, &points, err));
    TRY(open_members(opening->artifact, points.rows, clusters, model, err));
    TRY(neighbors_restore(points, opening->team, opening->arena, &model->index, err));
    arena_free(scratch);
    opening->state = model;
    opening->row_cost = neighbors_query_cost(model->index, model->min_samples);
    return ERR_OK;
}

/* The new row is the first of its own samples. */
static float core_distance(const hdbscan_model *model, neighbor_lists nearest)
{
    float distance = 0;
    for (size_t i = 0, samples = 1; i < nearest.k && samples < model->min_samples; i++) {
        samples += (size_t)model->counts->integers[nearest.rows[i]];
        distance = nearest.distances[i];
    }
    return distance;
}

/* A row joins the cluster that it reaches at the lowest level, if that still stands by itself there. */
static void place_row(const hdbscan_model *model, neighbor_lists nearest, int32_t *label, float *probability)
{
    if (nearest.distances[0] == 0) {
        *label = (int32_t)model->labels->integers[nearest.rows[0]];
        *probability = model->probabilities->floats[nearest.rows[0]];
        return;
    }
    *label = CLUSTER_NOISE;
    *probability = 0;
    float core = core_distance(model, nearest), lowest = INFINITY;
    for (size_t i = 0; i < nearest.k; i++) {
        uint32_t point = nearest.rows[i];
        int64_t cluster = model->labels->integers[point];
        if (cluster == CLUSTER_NOISE)
            continue;
        cluster_life life = {model->formed->floats[cluster], model->merged->floats[cluster]};
        float level = fmaxf(nearest.distances[i], fmaxf(core, model->cores->floats[point]));
        if (level < lowest && level < life.merged) {
            lowest = level;
            *label = (int32_t)cluster;
            *probability = fminf(cluster_membership(life, level), model->probabilities->floats[point]);
        }
    }
}

static err_code place_rows(const hdbscan_model *model, matrix x, team *t, arena *a, int32_t *labels,
                           float *probabilities, err_info *err)
{
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    neighbor_lists all;
    TRY(neighbors_search(model->index, x, model->min_samples, t, scratch, &all, err));
    for (size_t row = 0; row < x.rows; row++) {
        neighbor_lists nearest = {all.k, all.rows + row * all.k, all.distances + row * all.k};
        place_row(model, nearest, &labels[row], &probabilities[row]);
    }
    arena_free(scratch);
    return ERR_OK;
}

err_code hdbscan_add_fields(const int32_t *labels, float *probabilities, team *t, table *fields,
                            err_info *err)
{
    TRY(clustering_add_labels(labels, t, fields, err));
    table_share(fields, "probability",
                &(column){.type = COLUMN_FLOAT, .rows = fields->rows, .floats = probabilities});
    return arena_status(fields->arena, err);
}

err_code hdbscan_predict(const void *state, const ml_question *question, table *answers, err_info *err)
{
    const hdbscan_model *model = state;
    size_t rows = question->rows->rows, step = NEIGHBORS_AT_ONCE / model->min_samples;
    arena *a = answers->arena;
    int32_t *labels = arena_array(a, rows, sizeof *labels);
    float *probabilities = arena_array(a, rows, sizeof *probabilities);
    if (!labels || !probabilities)
        return err_nomem(err);
    encoded_rows encoded;
    TRY(encoder_apply(&model->encoder, question->rows, question->team, a, &encoded, err));
    for (size_t first = 0; first < rows; first += step) {
        matrix some = {matrix_row(encoded.x, first), size_min(step, rows - first), encoded.x.cols};
        TRY(place_rows(model, some, question->team, a, labels + first, probabilities + first, err));
    }
    TRY(hdbscan_add_fields(labels, probabilities, question->team, answers, err));
    encoder_add_warnings(&model->encoder, &encoded, nullptr, answers);
    return ERR_OK;
}

err_code hdbscan_erase(ml_erasing *erasing, err_info *err)
{
    matrix points;
    TRY(erasing_encode(erasing, false, &points, err));
    return erasing_drop_points(erasing, points, points_table, (const char *[]){members_table, nullptr}, err);
}
