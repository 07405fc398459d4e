/* The classic isolation forest as a detector. */
#include "ml/anomaly/algorithms.h"
#include "ml/anomaly/detector.h"
#include "ml/anomaly/forest.h"

#include <math.h>

typedef struct {
    detection_params detection;
    size_t trees, sample_size;
} iforest_params;

static const param_spec specs[] = {
    DETECTION_PARAM_SPECS,
    {PARAM_FIELD(iforest_params, trees), .kind = PARAM_COUNT, .min = 1, .max = FOREST_MAX_TREES,
     .fallback = 100, .help = "The number of trees. More give steadier scores."},
    {PARAM_FIELD(iforest_params, sample_size), .kind = PARAM_COUNT, .min = 2, .max = FOREST_MAX_SAMPLE,
     .fallback = 256, .help = "The rows that each tree is grown on; at most half of all rows are used."},
};

/* From 0 to 1, and 0.5 for an average path. */
static float score_of(const forest *f, int32_t path_sum, size_t trees)
{
    if (f->usual_path == 0)
        return 0.5F;
    return exp2f((float)(-path_sum / ((double)trees * f->usual_path)));
}

/* Scores each row by the trees whose sample lacks it or, if there are none, by all. */
static err_code score_out_of_sample(const forest *f, matrix x, const uint32_t *samples, size_t sample_size,
                                    ml_training *training, float *scores, err_info *err)
{
    int32_t *sums = arena_array(training->scratch, x.rows, sizeof *sums);
    uint16_t *times_sampled = arena_zeroed(training->scratch, x.rows, sizeof *times_sampled);
    if (!sums || !times_sampled)
        return err_nomem(err);
    TRY(forest_sum_paths(f, x, training->team, training->scratch, sums, err));
    for (size_t tree = 0; tree < f->trees; tree++) {
        TRY(team_check(training->team, err));
        for (size_t i = 0; i < sample_size; i++) {
            uint32_t row = samples[tree * sample_size + i];
            sums[row] -= forest_walk(f, tree, 1, matrix_row(x, row));
            times_sampled[row]++;
        }
    }
    for (size_t row = 0; row < x.rows; row++) {
        if (times_sampled[row] < f->trees)
            scores[row] = score_of(f, sums[row], f->trees - times_sampled[row]);
        else
            scores[row] = score_of(f, forest_walk(f, 0, f->trees, matrix_row(x, row)), f->trees);
    }
    return ERR_OK;
}

static err_code iforest_fit(ml_training *training, matrix x, float *scores, err_info *err)
{
    iforest_params *params = training->params;
    params->sample_size = size_min(params->sample_size, (x.rows + 1) / 2);
    forest_options options = {params->trees, params->sample_size, training->spec->seed};
    const uint32_t *samples;
    forest f;
    TRY(forest_grow(x, options, training->team, training->scratch, &training->draft, &samples, err));
    TRY(forest_open(&training->draft.artifact, x.cols, training->scratch, &f, err));
    return score_out_of_sample(&f, x, samples, options.sample_size, training, scores, err);
}

static err_code iforest_open(ml_opening *opening, size_t cols, err_info *err)
{
    forest *f = arena_array(opening->arena, 1, sizeof *f);
    if (!f)
        return err_nomem(err);
    TRY(forest_open(opening->artifact, cols, opening->arena, f, err));
    opening->state = f;
    opening->row_cost = (double)(f->trees * f->depth);
    return ERR_OK;
}

static err_code iforest_score(const void *state, matrix x, team *t, arena *scratch, float *scores,
                              err_info *err)
{
    const forest *f = state;
    int32_t *sums = arena_array(scratch, x.rows, sizeof *sums);
    if (!sums)
        return err_nomem(err);
    TRY(forest_sum_paths(f, x, t, scratch, sums, err));
    for (size_t row = 0; row < x.rows; row++)
        scores[row] = score_of(f, sums[row], f->trees);
    return ERR_OK;
}

static const detector iforest_detector = {iforest_fit, iforest_open, iforest_score, nullptr};

const ml_algorithm iforest_algorithm = {
    .name = "iforest",
    .summary = "Flags rows that random splits quickly part from the others: an isolation forest.",
    .params = {specs, COUNT_OF(specs), sizeof(iforest_params)},
    DETECTION_BY(&iforest_detector),
};
