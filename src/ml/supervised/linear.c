/* The learner `linear`: least squares on centred, scaled terms. */
#include "ml/supervised/algorithms.h"
#include "ml/supervised/learner.h"
#include "ml/supervised/least_squares.h"

enum { MOST_WARNINGS = 5 };

typedef struct {
    learning_params learning;
    size_t degree;
    double l2;
} linear_params;

static void warn_of_dependence(const dependence *d, const char *const *names, ml_draft *draft)
{
    const char *partners = d->partner_count > 0 ? "" : "the intercept";
    for (size_t i = 0; partners && i < d->partner_count; i++)
        partners = arena_printf(draft->arena, "%s%s'%s'", partners, i > 0 ? ", " : "", names[d->partners[i]]);
    if (partners)
        draft_warn(draft, "'%s' is collinear with %s, so it adds nothing and its coefficient is 0.",
                   names[d->term], partners);
}

static err_code warn_of_collinearity(design d, const least_squares *found, ml_training *training,
                                     err_info *err)
{
    const char **names = design_names(d, training->scratch);
    if (!names)
        return err_nomem(err);
    for (size_t i = 0; i < size_min(found->dependence_count, MOST_WARNINGS); i++)
        warn_of_dependence(&found->dependences[i], names, &training->draft);
    if (found->dependence_count > MOST_WARNINGS)
        draft_warn(&training->draft, "%zu more terms are collinear with others.",
                   found->dependence_count - MOST_WARNINGS);
    return ERR_OK;
}

static err_code fit(ml_training *training, const examples *known, err_info *err)
{
    const linear_params *params = training->params;
    design d = design_of(known->encoder, params->degree);
    if (d.terms > MOST_TERMS)
        return err_field(
            err, "features",
            "The model would have %zu terms, and %d are the most. Use fewer features or a lower degree.",
            d.terms, MOST_TERMS);
    encoded_rows rows;
    least_squares found;
    TRY(encoder_bind(known->encoder, known->rows, training->team, training->scratch, &rows, err));
    TRY(least_squares_fit(d, &rows, known->truth.values, params->l2, training->team, training->scratch,
                          &found, err));
    TRY(warn_of_collinearity(d, &found, training, err));
    return design_store(d, found.weights, 1, nullptr, &training->draft, err);
}

typedef struct {
    design design;
    const double *weights;
} linear_model;

static err_code open_model(ml_opening *opening, const encoder *e, size_t class_count, err_info *err)
{
    linear_model *model = arena_array(opening->arena, 1, sizeof *model);
    if (!model)
        return err_nomem(err);
    opening->state = model;
    return class_count > 0 ? artifact_damaged("_classes", err)
                           : design_open(opening, e, 1, &model->design, &model->weights, err);
}

typedef struct {
    const linear_model *model;
    double *values;
} predicting;

static void predict_block(const void *context, const design_block *block)
{
    const predicting *job = context;
    ISA_PICK(block_kernels)
        ->combine(job->model->weights, block->terms, job->model->design.terms, block->count, block->spare);
    memcpy(job->values + block->first, block->spare, block->count * sizeof *job->values);
}

static err_code predict(const void *state, const table *rows, team *t, arena *a, outcomes *out,
                        encoded_rows *bound, err_info *err)
{
    predicting job = {state, out->values};
    TRY(encoder_bind(job.model->design.encoder, rows, t, a, bound, err));
    design_pass pass = {job.model->design, bound, .spare_count = 1, .visit = predict_block, .context = &job};
    return design_run(&pass, t, a, nullptr, err);
}

static const learner linear = {TASK_REGRESSION, fit, open_model, predict, nullptr};

static const param_spec specs[] = {
    {PARAM_FIELD(linear_params, degree), .kind = PARAM_COUNT, .min = 1, .max = GREATEST_DEGREE, .fallback = 1,
     .help = "The highest power of each number."},
    {PARAM_FIELD(linear_params, l2), .kind = PARAM_REAL, .max = 1e12,
     .help = "The ridge penalty on the scaled terms."},
    TEST_FRACTION_SPEC,
};

const ml_algorithm linear_algorithm = {
    .name = "linear",
    .summary = "Predicts a number as a weighted sum of the features, or of their powers.",
    .params = {specs, COUNT_OF(specs), sizeof(linear_params)},
    LEARNING_BY(&linear),
};
