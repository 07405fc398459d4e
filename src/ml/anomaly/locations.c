#include "ml/anomaly/locations.h"

static const char points_table[] = "_location_points";

err_code locations_survey(ml_training *training, matrix x, location_survey *out, err_info *err)
{
    neighbor_params *params = training->params;
    ml_draft *draft = &training->draft;
    size_t possible = size_max(x.rows - 1, 1);
    if (params->neighbors > possible)
        draft_warn(draft, "'neighbors' was lowered from %zu to %zu, since there are no more rows.",
                   params->neighbors, possible);
    params->neighbors = size_min(params->neighbors, possible);

    const neighbor_index *index;
    TRY(distinct_find(x, training->team, training->scratch, &out->distinct, err));
    matrix points = out->distinct.points;
    TRY(neighbors_build(points, training->team, training->scratch, &index, err));
    TRY(neighbors_of_points(index, params->neighbors, training->team, training->scratch, &out->nearest, err));

    draft_add_matrix(draft, points_table, points);
    out->stored = draft_add_table(draft, LOCATIONS_TABLE, points.rows);
    column *counts = table_add(out->stored, "count", COLUMN_INTEGER);
    TRY(draft_status(draft, err));
    for (size_t i = 0; i < points.rows; i++)
        counts->integers[i] = out->distinct.counts[i];
    return ERR_OK;
}

err_code locations_open(ml_opening *opening, size_t cols, locations *out, err_info *err)
{
    const json_t *params = json_object_get(opening->artifact->report, "params");
    arena *scratch = arena_child(opening->arena);
    if (!scratch)
        return err_nomem(err);
    const column *counts;
    matrix points;
    TRY(artifact_column(opening->artifact, LOCATIONS_TABLE, "count", COLUMN_INTEGER, &counts, err));
    TRY(artifact_matrix(opening->artifact, points_table, cols, scratch, &points, err));
    *out = (locations){.counts = counts->integers,
                       .neighbors = (size_t)json_integer_value(json_object_get(params, "neighbors"))};
    bool is_sound = counts->rows == points.rows && out->neighbors >= 1 && out->neighbors <= MOST_NEIGHBORS;
    for (size_t i = 0; i < counts->rows; i++)
        is_sound &= counts->integers[i] >= 1 && counts->integers[i] <= UINT32_MAX;
    if (!is_sound)
        return artifact_damaged(LOCATIONS_TABLE, err);

    TRY(neighbors_build(points, opening->team, opening->arena, &out->index, err));
    arena_free(scratch);
    opening->row_cost = neighbors_query_cost(out->index, out->neighbors);
    return ERR_OK;
}

err_code locations_erase(ml_erasing *erasing, matrix x, err_info *err)
{
    return erasing_drop_points(erasing, x, points_table, (const char *[]){LOCATIONS_TABLE, nullptr}, err);
}
