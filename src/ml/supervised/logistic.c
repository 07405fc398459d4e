/* The learner `logistic`: scikit-learn's objective, multinomial for more than two classes. */
#include "ml/supervised/algorithms.h"
#include "ml/supervised/learner.h"
#include "ml/supervised/softmax.h"

typedef struct {
    learning_params learning;
    double l2;
} logistic_params;

static void report(softmax_solution found, ml_draft *draft)
{
    draft_metric(draft, "converged", json_boolean(found.converged && !found.is_separated));
    draft_metric(draft, "iterations", json_integer((json_int_t)found.steps));
    if (found.is_separated)
        draft_warn(draft, "The features separate the classes, so with no penalty there is no best fit and "
                          "the coefficients are arbitrarily large. Set l2 above 0.");
    else if (!found.converged)
        draft_warn(draft, "The fit had not converged after %zu steps. A larger l2 may help.", found.steps);
}

static err_code fit(ml_training *training, const examples *known, err_info *err)
{
    const logistic_params *params = training->params;
    design d = design_of(known->encoder, 1);
    size_t classes = known->truth.class_count, outputs = softmax_outputs(classes);
    if (outputs * d.terms > MOST_TERMS)
        return err_field(err, "features",
                         "The model would have %zu coefficients, and %d are the most. Use fewer features or "
                         "classes, or knn.",
                         outputs * d.terms, MOST_TERMS);
    encoded_rows rows;
    softmax_solution found;
    TRY(encoder_bind(known->encoder, known->rows, training->team, training->scratch, &rows, err));
    TRY(softmax_fit(d, &rows, known->truth.classes, classes, params->l2, training->team, training->scratch,
                    &found, err));
    report(found, &training->draft);
    TRY(design_store(d, found.weights, outputs, known->class_names, &training->draft, err));

    /* The weights are the log-odds of the second class, and the user reads them as the positive one's. */
    column *values = table_find(artifact_find(&training->draft.artifact, "coefficients"), "value");
    for (size_t i = 0; outputs == 1 && known->positive == 0 && i < values->rows; i++)
        values->numbers[i] = -values->numbers[i];
    return ERR_OK;
}

static err_code open_model(ml_opening *opening, const encoder *e, size_t class_count, err_info *err)
{
    softmax *model = arena_array(opening->arena, 1, sizeof *model);
    if (!model)
        return err_nomem(err);
    if (class_count < 2)
        return artifact_damaged("_classes", err);
    model->class_count = class_count;
    opening->state = model;
    return design_open(opening, e, softmax_outputs(class_count), &model->design, &model->weights, err);
}

typedef struct {
    const softmax *model;
    outcomes *out;
} predicting;

static void predict_block(const void *context, const design_block *block)
{
    const predicting *job = context;
    outcomes *out = job->out;
    softmax_chances(job->model, block, nullptr, block->spare);
    for (size_t row = 0; row < block->count; row++) {
        const double *chances = block->spare + row;
        size_t likeliest = 0;
        for (size_t c = 0; c < out->class_count; c++) {
            out->probabilities[c * out->rows + block->first + row] = (float)chances[c * BLOCK_ROWS];
            likeliest = chances[c * BLOCK_ROWS] > chances[likeliest * BLOCK_ROWS] ? c : likeliest;
        }
        out->classes[block->first + row] = (uint32_t)likeliest;
    }
}

static err_code predict(const void *state, const table *rows, team *t, arena *a, outcomes *out,
                        encoded_rows *bound, err_info *err)
{
    predicting job = {state, out};
    TRY(encoder_bind(job.model->design.encoder, rows, t, a, bound, err));
    design_pass pass = {job.model->design, bound, .spare_count = out->class_count, .visit = predict_block,
                        .context = &job};
    return design_run(&pass, t, a, nullptr, err);
}

static const learner logistic = {TASK_CLASSIFICATION, fit, open_model, predict, nullptr};

static const param_spec specs[] = {
    {PARAM_FIELD(logistic_params, l2), .kind = PARAM_REAL, .max = 1e12, .fallback = 1,
     .help = "The penalty on the scaled terms' weights: scikit-learn's 1 / C."},
    TEST_FRACTION_SPEC,
    POSITIVE_SPEC,
};

const ml_algorithm logistic_algorithm = {
    .name = "logistic",
    .summary = "Predicts a class, with the probability of each, from a weighted sum of the features.",
    .params = {specs, COUNT_OF(specs), sizeof(logistic_params)},
    LEARNING_BY(&logistic),
};
