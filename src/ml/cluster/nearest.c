#include "ml/cluster/nearest.h"

#include "ml/cluster/clustering.h"
#include "ml/kmeans/kmeans.h"

static const char centers_table[] = "_centers";

void nearest_store(ml_draft *draft, matrix centers)
{
    draft_add_matrix(draft, centers_table, centers);
}

/* Between rows of unit length, the cosine distance is half of the squared Euclidean one. */
err_code nearest_add_fields(const uint32_t *labels, float *distances, bool cosine, team *t, table *fields,
                            err_info *err)
{
    TRY(clustering_add_labels((const int32_t *)labels, t, fields, err));
    for (size_t row = 0; cosine && row < fields->rows; row++)
        distances[row] *= distances[row] / 2;
    table_share(fields, "distance",
                &(column){.type = COLUMN_FLOAT, .rows = fields->rows, .floats = distances});
    return arena_status(fields->arena, err);
}

typedef struct {
    encoder encoder;
    const center_set *centers;
} nearest_model;

err_code nearest_open(ml_opening *opening, err_info *err)
{
    nearest_model *model = arena_array(opening->arena, 1, sizeof *model);
    if (!model)
        return err_nomem(err);
    matrix centers;
    const column *numbers;
    TRY(encoder_open(opening->artifact, opening->arena, &model->encoder, err));
    TRY(artifact_matrix(opening->artifact, centers_table, model->encoder.width, opening->arena, &centers,
                        err));
    TRY(artifact_column(opening->artifact, "clusters", "cluster", COLUMN_INTEGER, &numbers, err));
    if (numbers->rows != centers.rows)
        return artifact_damaged(centers_table, err);
    model->centers = centers_prepare(opening->arena, centers);
    if (!model->centers)
        return err_nomem(err);

    encoder_add_inputs(&model->encoder, opening->inputs);
    opening->state = model;
    opening->row_cost = 10 + (double)centers.cols * (2 + (double)centers.rows / 20);
    return ERR_OK;
}

err_code nearest_predict(const void *state, const ml_question *question, table *answers, err_info *err)
{
    const nearest_model *model = state;
    const table *rows = question->rows;
    team *t = question->team;
    arena *a = answers->arena;
    uint32_t *labels = arena_array(a, rows->rows, sizeof *labels);
    float *distances = arena_array(a, rows->rows, sizeof *distances);
    if (!labels || !distances)
        return err_nomem(err);
    encoded_rows encoded;
    TRY(encoder_apply(&model->encoder, rows, t, a, &encoded, err));
    TRY(centers_assign(model->centers, encoded.x, t, a, labels, distances, err));
    TRY(nearest_add_fields(labels, distances, model->encoder.metric == METRIC_COSINE, t, answers, err));
    encoder_add_warnings(&model->encoder, &encoded, nullptr, answers);
    return ERR_OK;
}
