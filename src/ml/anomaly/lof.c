/* The detector `lof`: the local outlier factor (Breunig, Kriegel, Ng and Sander, 2000), which is how much
 * denser the neighbours' surroundings are than the row's own.
 *
 * With more than k equal rows the textbook's density is infinite, and the ordinary rows beside them become
 * the worst outliers. So a neighbourhood here is the k nearest other locations, each weighted by its count,
 * with any rows on the spot itself. Without duplicates that is the textbook's LOF. */
#include <float.h>

#include "ml/anomaly/algorithms.h"
#include "ml/anomaly/locations.h"

enum { ROWS_PER_SLICE = 4096 };

/* For each location. A spacing is the inverse of the paper's density: the mean reachability distance. */
typedef struct {
    const int64_t *counts;
    float *reaches; /* The distance to its k-th neighbour. */
    float *spacings;
} landscape;

typedef struct {
    const uint32_t *others;
    const float *distances;
    size_t count;
    size_t spot; /* The location that the row is on, which has `twins` rows besides it. */
    double twins;
} neighborhood;

static float spacing_of(const landscape *land, neighborhood n)
{
    double weight = n.twins, sum = n.twins > 0 ? n.twins * land->reaches[n.spot] : 0;
    for (size_t i = 0; i < n.count; i++) {
        double count = (double)land->counts[n.others[i]];
        sum += count * fmaxf(n.distances[i], land->reaches[n.others[i]]);
        weight += count;
    }
    return sum > 0 ? fmaxf((float)(sum / weight), FLT_MIN) : 1; /* With one location there is no scale. */
}

static float outlier_factor(const landscape *land, neighborhood n, float spacing)
{
    double weight = n.twins, densities = n.twins > 0 ? n.twins / land->spacings[n.spot] : 0;
    for (size_t i = 0; i < n.count; i++) {
        double count = (double)land->counts[n.others[i]];
        densities += count / land->spacings[n.others[i]];
        weight += count;
    }
    return weight > 0 ? (float)fmin(spacing * densities / weight, FLT_MAX / 2) : 1;
}

typedef struct {
    landscape land;
    neighbor_lists nearest;
    const uint32_t *of_row; /* In training. */
    size_t neighbors;       /* In predicting. */
    float *scores;
} scoring;

static neighborhood of_location(const scoring *job, size_t location)
{
    size_t first = location * job->nearest.k;
    return (neighborhood){job->nearest.rows + first, job->nearest.distances + first, job->nearest.k, location,
                          (double)job->land.counts[location] - 1};
}

static void space_locations(void *context, slice s)
{
    const scoring *job = context;
    for (size_t location = s.begin; location < s.end; location++)
        job->land.spacings[location] = spacing_of(&job->land, of_location(job, location));
}

static void score_training_rows(void *context, slice s)
{
    const scoring *job = context;
    for (size_t row = s.begin; row < s.end; row++) {
        size_t location = job->of_row[row];
        job->scores[row] =
            outlier_factor(&job->land, of_location(job, location), job->land.spacings[location]);
    }
}

static err_code fit(ml_training *training, matrix x, float *scores, err_info *err)
{
    location_survey survey;
    TRY(locations_survey(training, x, &survey, err));
    column *reaches = table_add(survey.stored, "reach", COLUMN_FLOAT);
    column *spacings = table_add(survey.stored, "spacing", COLUMN_FLOAT);
    if (!reaches || !spacings)
        return err_nomem(err);
    size_t k = survey.nearest.k;
    for (size_t location = 0; location < reaches->rows; location++)
        reaches->floats[location] = k > 0 ? survey.nearest.distances[location * k + k - 1] : 0;

    scoring job = {.land = {survey.stored->columns[0]->integers, reaches->floats, spacings->floats},
                   .nearest = survey.nearest,
                   .of_row = survey.distinct.of_row,
                   .scores = scores};
    TRY(parallel_for(training->team, reaches->rows, ROWS_PER_SLICE, space_locations, &job, err));
    return parallel_for(training->team, x.rows, ROWS_PER_SLICE, score_training_rows, &job, err);
}

typedef struct {
    locations places;
    landscape land;
} lof_model;

static err_code open_model(ml_opening *opening, size_t cols, err_info *err)
{
    lof_model *model = arena_array(opening->arena, 1, sizeof *model);
    if (!model)
        return err_nomem(err);
    const column *reaches, *spacings;
    TRY(artifact_column(opening->artifact, LOCATIONS_TABLE, "reach", COLUMN_FLOAT, &reaches, err));
    TRY(artifact_column(opening->artifact, LOCATIONS_TABLE, "spacing", COLUMN_FLOAT, &spacings, err));
    TRY(locations_open(opening, cols, &model->places, err));
    model->land = (landscape){model->places.counts, reaches->floats, spacings->floats};
    opening->state = model;
    return ERR_OK;
}

/* The lists are one longer than needed, since a row may stand on a location. */
static neighborhood of_new_row(const scoring *job, size_t row)
{
    size_t first = row * job->nearest.k, count = job->nearest.k;
    const uint32_t *others = job->nearest.rows + first;
    const float *distances = job->nearest.distances + first;
    if (distances[0] > 0)
        return (neighborhood){others, distances, size_min(count, job->neighbors), 0, 0};
    return (neighborhood){others + 1, distances + 1, count - 1, others[0],
                          (double)job->land.counts[others[0]]};
}

/* If all training rows were equal, every distance is a departure. */
static void score_new_rows(void *context, slice s)
{
    const scoring *job = context;
    for (size_t row = s.begin; row < s.end; row++) {
        neighborhood n = of_new_row(job, row);
        job->scores[row] = job->nearest.k == 1 ? 1 + job->nearest.distances[row]
                                               : outlier_factor(&job->land, n, spacing_of(&job->land, n));
    }
}

static err_code score(const void *state, matrix x, team *t, arena *scratch, float *scores, err_info *err)
{
    const lof_model *model = state;
    scoring job = {.land = model->land, .neighbors = model->places.neighbors, .scores = scores};
    TRY(neighbors_search(model->places.index, x, job.neighbors + 1, t, scratch, &job.nearest, err));
    return parallel_for(t, x.rows, ROWS_PER_SLICE, score_new_rows, &job, err);
}

static const detector lof = {fit, open_model, score, locations_erase};

static const param_spec specs[] = {
    DETECTION_PARAM_SPECS,
    {PARAM_FIELD(neighbor_params, neighbors), .kind = PARAM_COUNT, .min = 1, .max = MOST_NEIGHBORS,
     .fallback = USUAL_NEIGHBORS, .help = "How many neighbours a row is compared with."},
};

const ml_algorithm lof_algorithm = {
    .name = "lof",
    .summary =
        "Flags rows that lie in thinner surroundings than their neighbours do (the local outlier factor).",
    .params = {specs, COUNT_OF(specs), sizeof(neighbor_params)},
    DETECTION_BY(&lof),
};
