/* Opens a `segments` model, and places new customers. */
#include "ml/cluster/partition.h"
#include "ml/roles.h"
#include "ml/segments/segments.h"

static err_code encode(const segments_model *model, const table *rows, team *t, arena *a, encoded_rows *out,
                       err_info *err)
{
    table *tamed;
    TRY(taming_apply(&model->taming, rows, t, a, &tamed, err));
    return encoder_apply(&model->encoder, tamed, t, a, out, err);
}

/* The features stand together in `customers`, perhaps under changed names, after the id and the segment. */
static err_code find_features(const segments_model *model, arena *a, table **out, err_info *err)
{
    const table *customers = model->customers;
    size_t first = 2;
    while (first < customers->column_count &&
           roles_reserves(&segments_algorithm, customers->columns[first]->name))
        first++;
    if (first + model->encoder.feature_count > customers->column_count)
        return artifact_damaged("customers", err);
    *out = table_new(a, customers->rows);
    for (size_t i = 0; i < model->encoder.feature_count; i++)
        table_share(*out, model->encoder.features[i].name, customers->columns[first + i]);
    return arena_status(a, err);
}

static err_code place_customers(segments_model *model, const ml_opening *opening, err_info *err)
{
    arena *scratch = arena_child(opening->arena);
    if (!scratch)
        return err_nomem(err);
    table *features = nullptr, *tamed;
    encoded_rows encoded;
    TRY(find_features(model, scratch, &features, err));
    TRY(taming_apply(&model->taming, features, opening->team, scratch, &tamed, err));
    err_code code = encoder_apply(&model->encoder, tamed, opening->team, scratch, &encoded, err);
    if (code == ERR_INVALID || model->customers->rows == 0)
        return artifact_damaged("customers", err);
    TRY(code);
    TRY(neighbors_build(encoded.x, opening->team, opening->arena, &model->positions, err));
    arena_free(scratch);
    return ERR_OK;
}

static err_code open_centers(segments_model *model, ml_opening *opening, err_info *err)
{
    matrix centers;
    const column *numbers;
    TRY(artifact_matrix(opening->artifact, SEGMENT_CENTERS, model->encoder.width, opening->arena, &centers,
                        err));
    TRY(artifact_column(opening->artifact, "segments", "segment", COLUMN_INTEGER, &numbers, err));
    if (numbers->rows != centers.rows)
        return artifact_damaged(SEGMENT_CENTERS, err);
    model->centers = centers_prepare(opening->arena, centers);
    opening->row_cost = 20 + (double)centers.cols * (20 + (double)centers.rows / 20);
    return model->centers ? ERR_OK : err_nomem(err);
}

err_code segments_open(ml_opening *opening, err_info *err)
{
    segments_model *model = arena_zeroed(opening->arena, 1, sizeof *model);
    if (!model)
        return err_nomem(err);
    const column *segments;
    TRY(artifact_column(opening->artifact, "customers", "segment", COLUMN_INTEGER, &segments, err));
    model->customers = artifact_find(opening->artifact, "customers");
    TRY(taming_open(opening->artifact, &model->taming, err));
    TRY(encoder_open(opening->artifact, opening->arena, &model->encoder, err));
    TRY(open_centers(model, opening, err));
    TRY(place_customers(model, opening, err));

    encoder_add_inputs(&model->encoder, opening->inputs);
    TRY(orders_open(opening, &model->orders, err));
    for (size_t i = 0; model->orders && i < opening->inputs->column_count; i++)
        opening->inputs->columns[i]->optional = true;
    opening->merges_rows = model->orders != nullptr;
    opening->state = model;
    return recommender_open(opening, segments->rows, &model->recommender, err);
}

/* Adds `segment`. */
static err_code assign(const segments_model *model, const table *rows, team *t, table *answers,
                       encoded_rows *encoded, err_info *err)
{
    arena *a = answers->arena;
    uint32_t *labels = arena_array(a, rows->rows, sizeof *labels);
    float *distances = arena_array(a, rows->rows, sizeof *distances);
    column *segments = table_add(answers, "segment", COLUMN_INTEGER);
    if (!labels || !distances || !segments)
        return err_nomem(err);
    TRY(encode(model, rows, t, a, encoded, err));
    TRY(centers_assign(model->centers, encoded->x, t, a, labels, distances, err));

    const column *frequencies = model->orders ? table_find(rows, "frequency") : nullptr;
    for (size_t row = 0; row < rows->rows; row++)
        segments->integers[row] =
            frequencies && column_number(frequencies, row) == 0 ? CLUSTER_NOISE : (int64_t)labels[row];
    return ERR_OK;
}

static err_code predict_from_lines(const segments_model *model, const table *lines, team *t, table *answers,
                                   err_info *err)
{
    table *customers;
    encoded_rows encoded;
    TRY(orders_apply(model->orders, lines, t, answers->arena, &customers, err));
    answers->rows = customers->rows;
    table_attach(answers, customers->columns[RFM_ID]);
    TRY(assign(model, customers, t, answers, &encoded, err));
    for (size_t i = RFM_ID + 1; i < customers->column_count; i++)
        table_attach(answers, customers->columns[i]);
    return ERR_OK;
}

err_code segments_predict(const void *state, const ml_question *question, table *answers, err_info *err)
{
    const segments_model *model = state;
    const table *rows = question->rows;
    team *t = question->team;
    if (model->orders && !table_find(rows, "recency_days"))
        return predict_from_lines(model, rows, t, answers, err);

    const column *ids = model->orders ? table_find(rows, orders_customer_column(model->orders)) : nullptr;
    if (ids)
        table_share(answers, "id", ids);
    encoded_rows encoded;
    TRY(assign(model, rows, t, answers, &encoded, err));
    encoder_add_warnings(&model->encoder, &encoded, nullptr, answers);
    return ERR_OK;
}
