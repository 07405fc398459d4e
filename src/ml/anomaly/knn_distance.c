/* The detector `knn_distance`: the distance to the k-th nearest training row (Ramaswamy, Rastogi and Shim,
 * 2000). It takes one neighbour search for each distinct row. */
#include "ml/anomaly/algorithms.h"
#include "ml/anomaly/locations.h"

/* How far one must go from a query to pass `wanted` rows; as far as the list goes if it holds fewer. */
static float distance_to_pass(neighbor_lists nearest, size_t query, const int64_t *counts, int64_t wanted)
{
    float distance = 0;
    for (size_t i = query * nearest.k; wanted > 0 && i < (query + 1) * nearest.k; i++) {
        wanted -= counts[nearest.rows[i]];
        distance = nearest.distances[i];
    }
    return distance;
}

static err_code fit(ml_training *training, matrix x, float *scores, err_info *err)
{
    location_survey survey;
    TRY(locations_survey(training, x, &survey, err));
    const neighbor_params *params = training->params;
    const int64_t *counts = survey.stored->columns[0]->integers;
    for (size_t row = 0; row < x.rows; row++) {
        size_t location = survey.distinct.of_row[row];
        int64_t twins = counts[location] - 1;
        scores[row] = distance_to_pass(survey.nearest, location, counts, (int64_t)params->neighbors - twins);
    }
    return ERR_OK;
}

static err_code open_model(ml_opening *opening, size_t cols, err_info *err)
{
    locations *model = arena_array(opening->arena, 1, sizeof *model);
    opening->state = model;
    return model ? locations_open(opening, cols, model, err) : err_nomem(err);
}

static err_code score(const void *state, matrix x, team *t, arena *scratch, float *scores, err_info *err)
{
    const locations *model = state;
    neighbor_lists nearest;
    TRY(neighbors_search(model->index, x, model->neighbors, t, scratch, &nearest, err));
    for (size_t row = 0; row < x.rows; row++)
        scores[row] = distance_to_pass(nearest, row, model->counts, (int64_t)model->neighbors);
    return ERR_OK;
}

static const detector knn_distance = {fit, open_model, score, locations_erase};

static const param_spec specs[] = {
    DETECTION_PARAM_SPECS,
    {PARAM_FIELD(neighbor_params, neighbors), .kind = PARAM_COUNT, .min = 1, .max = MOST_NEIGHBORS,
     .fallback = USUAL_NEIGHBORS, .help = "Which neighbour's distance is the score."},
};

const ml_algorithm knn_distance_algorithm = {
    .name = "knn_distance",
    .summary = "Flags rows that are far from their nearest neighbours.",
    .params = {specs, COUNT_OF(specs), sizeof(neighbor_params)},
    DETECTION_BY(&knn_distance),
};
