/* Trains any learner. The test part is taken away before the trial's encoder and model see anything, so none
 * of it can leak into them. */
#include "ml/projection.h"
#include "ml/roles.h"
#include "ml/supervised/evaluation.h"
#include "ml/supervised/predictor.h"
#include "ml/supervised/target.h"

err_code learning_plan(ml_spec *spec, err_info *err)
{
    const learner *method = spec->algorithm->variant;
    const learning_params *params = spec->params;
    if (!spec->target)
        return err_field(err, "target", "%s needs a 'target': the column to predict.", spec->algorithm->name);
    if (method->task == TASK_REGRESSION || params->task == TASK_REGRESSION || spec->target->caveat)
        TRY(column_demand_numbers(spec->target, "target", err));
    return roles_plan(spec, err);
}

/* The same features in other rows, less those that have no value there. */
static err_code profile_again(feature_list features, const table *rows, team *t, arena *a, feature_list *out,
                              err_info *err)
{
    feature_profile *profiles = arena_array(a, features.count, sizeof *profiles);
    if (!profiles)
        return err_nomem(err);
    size_t count = 0;
    for (size_t i = 0; i < features.count; i++) {
        TRY(profile_column(table_find(rows, features.items[i].column->name), SIZE_MAX, t, a, &profiles[count],
                           err));
        count += profiles[count].present > 0;
    }
    *out = (feature_list){profiles, count};
    return ERR_OK;
}

static err_code drop_unlabelled(ml_training *training, column_roles *roles, err_info *err)
{
    const column *target = roles->target;
    uint32_t *labelled = arena_array(training->scratch, target->rows, sizeof *labelled);
    if (!labelled)
        return err_nomem(err);
    size_t count = 0;
    for (uint32_t row = 0; row < target->rows; row++)
        if (!column_is_missing(target, row))
            labelled[count++] = row;
    if (count == target->rows)
        return ERR_OK;

    draft_warn(&training->draft, "Skipped %zu rows with no value in '%s'.", target->rows - count,
               target->name);
    training->data = table_take(training->draft.arena, training->data, labelled, count);
    roles->ids.values = column_take(training->draft.arena, roles->ids.values, labelled, count);
    TRY(draft_status(&training->draft, err));
    roles->target = table_find(training->data, target->name);
    TRY(profile_again(roles->features, training->data, training->team, training->scratch, &roles->features,
                      err));
    if (roles->features.count == 0)
        return err_field(err, "target", "No row has both a value in '%s' and a feature.", target->name);
    return ERR_OK;
}

/* Fits into the training's draft, and opens the result as serving will. */
static err_code fit_and_open(ml_training *training, feature_list features, examples known,
                             const predictor **out, err_info *err)
{
    const ml_algorithm *algorithm = training->spec->algorithm;
    encoder fitted;
    table_share(draft_add_table(&training->draft, CLASSES_TABLE, known.class_names->rows), "class",
                known.class_names);
    TRY(encoder_fit(training, features, (encoder_options){.scale = (scale_kind)training->spec->scale},
                    &fitted, err));
    known.encoder = &fitted;
    TRY(((const learner *)algorithm->variant)->fit(training, &known, err));
    TRY(draft_status(&training->draft, err));

    ml_opening opening = {.algorithm = algorithm,
                          .artifact = &training->draft.artifact,
                          .team = training->team,
                          .arena = training->scratch,
                          .inputs = table_new(training->scratch, 0)};
    TRY(learning_open(&opening, err));
    *out = opening.state;
    return arena_status(training->scratch, err);
}

static err_code take_part(const examples *all, const uint32_t *rows, size_t count, arena *a, examples *out,
                          err_info *err)
{
    *out = *all;
    out->rows = table_take(a, all->rows, rows, count);
    out->truth = target_take(&all->truth, rows, count, a);
    out->is_trial = true;
    return arena_status(a, err);
}

static err_code rate_part(ml_training *training, const predictor *model, const char *name,
                          const examples *part, arena *a, double *skill, err_info *err)
{
    outcomes predicted;
    encoded_rows bound;
    TRY(predictor_run(model, part->rows, training->team, a, &predicted, &bound, err));
    return evaluation_report(training, name, part, &predicted, skill, err);
}

static const column *first_dates(feature_list features)
{
    for (size_t i = 0; i < features.count; i++)
        if (features.items[i].column->type == COLUMN_DATETIME)
            return features.items[i].column;
    return nullptr;
}

/* Leaves `tested` false if the rows do not allow a test. */
static err_code run_trial(ml_training *training, feature_list features, const examples *all, arena *a,
                          bool *tested, err_info *err)
{
    const learning_params *params = training->params;
    split parts;
    examples train, test;
    TRY(evaluation_split(&all->truth, first_dates(features), params->test_fraction, training->spec->seed, a,
                         &parts, err));
    TRY(take_part(all, parts.train, parts.train_count, a, &train, err));
    TRY(take_part(all, parts.test, parts.test_count, a, &test, err));
    TRY(profile_again(features, train.rows, training->team, a, &features, err));
    if (parts.test_count == 0 || features.count == 0) {
        draft_warn(&training->draft,
                   "There are too few rows, or too few dates, to hold some back for a test.");
        return ERR_OK;
    }

    ml_training trial = *training;
    trial.data = train.rows;
    trial.scratch = a;
    trial.draft = draft_new(a, training->spec->algorithm->name);
    const predictor *model;
    double train_skill = NAN, test_skill = NAN;
    TRY(draft_status(&trial.draft, err));
    TRY(fit_and_open(&trial, features, train, &model, err));
    TRY(rate_part(training, model, "train", &train, a, &train_skill, err));
    TRY(rate_part(training, model, "test", &test, a, &test_skill, err));
    evaluation_diagnose(&training->draft, train_skill, test_skill);
    *tested = true;
    return ERR_OK;
}

static err_code fit_all(ml_training *training, const column_roles *roles, const examples *all, bool tested,
                        err_info *err)
{
    const predictor *model;
    outcomes predicted;
    encoded_rows bound;
    table *fields = table_new(training->draft.arena, all->rows->rows);
    if (!fields)
        return err_nomem(err);
    team_stage(training->team, "fitting", 0.7);
    TRY(fit_and_open(training, roles->features, *all, &model, err));
    team_stage(training->team, "predicting", ML_FIT_PROGRESS);
    TRY(predictor_run(model, all->rows, training->team, fields->arena, &predicted, &bound, err));
    predictor_add_fields(model, &predicted, fields);
    if (!tested) {
        double skill = NAN;
        TRY(evaluation_report(training, "train", all, &predicted, &skill, err));
        draft_metric(&training->draft, "test", json_null());
        evaluation_diagnose(&training->draft, skill, NAN);
    }
    if (predicted.values)
        TRY(projection_add_pairs(training, all->truth.values, predicted.values, roles->ids.values, err));
    return roles_add_rows(training, roles, fields, err);
}

err_code learning_fit(ml_training *training, err_info *err)
{
    const learning_params *params = training->params;
    column_roles roles;
    team_stage(training->team, "preparing", 0.1);
    TRY(roles_assign(training, &roles, err));
    TRY(drop_unlabelled(training, &roles, err));
    examples all = {.rows = training->data};
    TRY(target_read(training, roles.target, &all, err));

    bool tested = false;
    if (params->test_fraction > 0) {
        arena *scratch = arena_child(training->scratch);
        if (!scratch)
            return err_nomem(err);
        team_stage(training->team, "testing", 0.45);
        TRY(run_trial(training, roles.features, &all, scratch, &tested, err));
        arena_free(scratch);
    }
    return fit_all(training, &roles, &all, tested, err);
}
