/* From a detector's scores to a decision. A row's p-value is its rank among the ordinary training rows, so a
 * threshold on it flags that share of new ordinary rows, whatever the detector and its scale. */
#include "base/sort.h"
#include "base/text.h"
#include "ml/anomaly/detector.h"
#include "ml/anomaly/labels.h"
#include "ml/anomaly/reasons.h"
#include "ml/roles.h"

static const char ranking_table[] = "_ordinary_scores";

/* Below this many expected alerts, the rate that new rows meet is off by a third or more. */
enum { FEW_ALERTS = 10, ROWS_PER_SLICE = 8192 };

/* The strangest rows are not used as examples of what is typical. */
constexpr double ATYPICAL_SHARE = 0.02;

const char *const detection_options[] = {"alert_rate", "explain", nullptr};

err_code detection_plan(ml_spec *spec, err_info *err)
{
    const detection_params *params = spec->params;
    if (params->positive && !spec->target)
        return err_field(err, "positive",
                         "'positive' is a value of the 'target' column, and the job names none.");
    return roles_plan(spec, err);
}

/* The predict fields. */
typedef struct {
    float *scores;
    double *p_values;
    int8_t *flags;
} verdicts;

static err_code add_verdicts(table *fields, float *scores, verdicts *out, err_info *err)
{
    table_share(fields, "score", &(column){.type = COLUMN_FLOAT, .rows = fields->rows, .floats = scores});
    column *p_values = table_add(fields, "p_value", COLUMN_NUMBER);
    column *flags = table_add(fields, "is_anomaly", COLUMN_BOOLEAN);
    if (!p_values || !flags)
        return err_nomem(err);
    *out = (verdicts){scores, p_values->numbers, flags->booleans};
    return arena_status(fields->arena, err);
}

/* Training. */

typedef struct {
    column_roles roles;
    encoder encoder;
    encoded_rows rows;
    const bool *is_positive; /* Null without a target. */
    rarity rarity;
    float *plain_scores;
    verdicts verdicts;
    const uint32_t *order;
    ranking ordinary;
} detection;

static err_code prepare(ml_training *training, detection *d, err_info *err)
{
    const detection_params *params = training->params;
    team_stage(training->team, "encoding", 0.15);
    TRY(roles_assign(training, &d->roles, err));
    bool *marks = nullptr;
    if (d->roles.target)
        TRY(labels_mark(training, d->roles.target, params->positive, &marks, err));
    d->is_positive = marks;
    encoder_options options = {.scale = (scale_kind)training->spec->scale};
    TRY(encoder_fit(training, d->roles.features, options, &d->encoder, err));
    return encoder_apply(&d->encoder, training->data, training->team, training->scratch, &d->rows, err);
}

static err_code score_training_rows(ml_training *training, detection *d, table *fields, err_info *err)
{
    const detector *scorer = training->spec->algorithm->variant;
    arena *kept = training->draft.arena;
    float *scores = nullptr;
    d->plain_scores = arena_array(kept, fields->rows, sizeof *d->plain_scores);
    if (!d->plain_scores)
        return err_nomem(err);
    team_stage(training->team, "scoring", 0.8);
    TRY(scorer->fit(training, d->rows.x, d->plain_scores, err));

    team_stage(training->team, "explaining", ML_FIT_PROGRESS);
    TRY(rarity_fit(training, d->roles.features, d->plain_scores, &d->rarity, err));
    TRY(rarity_apply(&d->rarity, &d->rows, d->plain_scores, training->team, kept, &scores, err));
    d->order = sort_order(scores, fields->rows, training->scratch);
    if (!d->order)
        return err_nomem(err);
    TRY(ranking_store(&training->draft, ranking_table, scores, d->order, d->is_positive, fields->rows,
                      &d->ordinary, err));
    return add_verdicts(fields, scores, &d->verdicts, err);
}

/* Walks the rows and the ranking side by side, and gives the number of alerts. */
static size_t judge_training_rows(const detection *d, double alert_rate)
{
    size_t lower = 0, alerts = 0;
    for (size_t i = 0; i < d->rows.x.rows; i++) {
        size_t row = d->order[i];
        while (lower < d->ordinary.count && d->ordinary.scores[lower] < d->verdicts.scores[row])
            lower++;
        double p_value = ranking_p_value(d->ordinary, d->ordinary.count - lower);
        d->verdicts.p_values[row] = p_value;
        d->verdicts.flags[row] = (int8_t)(p_value <= alert_rate);
        alerts += p_value <= alert_rate;
    }
    return alerts;
}

static err_code explain_training_rows(ml_training *training, const detection *d, table *fields, err_info *err)
{
    const detection_params *params = training->params;
    uint32_t *typical = arena_array(training->scratch, fields->rows, sizeof *typical);
    if (!typical)
        return err_nomem(err);
    size_t count = 0;
    for (size_t row = 0; row < fields->rows; row++) {
        bool is_odd = d->verdicts.p_values[row] <= fmax(params->alert_rate, ATYPICAL_SHARE);
        if (row == d->order[0] || !(is_odd || (d->is_positive && d->is_positive[row])))
            typical[count++] = (uint32_t)row;
    }
    explanation subject = {&d->encoder, &d->rarity,      {{0}, nullptr},
                           &d->rows,    d->plain_scores, d->verdicts.flags};
    TRY(exemplars_store(training, d->rows.x, typical, count, err));
    TRY(exemplars_open(&training->draft.artifact, d->encoder.width, training->team, training->scratch,
                       &subject.exemplars, err));
    return reasons_add(&subject, training->team, training->scratch, fields, err);
}

/* Null if the rate can be met at all, or when out of memory. */
static const char *describe_unreachable(ranking ordinary, double alert_rate, arena *a)
{
    if (alert_rate == 0 || ranking_p_value(ordinary, 0) <= alert_rate)
        return nullptr;
    return arena_printf(a,
                        "No row can be flagged: an alert_rate of %g needs at least %.0f ordinary training "
                        "rows, and there were %zu.",
                        alert_rate, ceil(1 / alert_rate) - 1, ordinary.count);
}

static void report(ml_training *training, const detection *d, size_t alerts)
{
    ml_draft *draft = &training->draft;
    double alert_rate = ((const detection_params *)training->params)->alert_rate;
    draft_metric(draft, "ordinary_rows", json_integer((json_int_t)d->ordinary.count));
    draft_metric(draft, "anomalies", json_integer((json_int_t)alerts));
    if (d->is_positive) {
        labelled_scores rated = {d->rows.x.rows, d->is_positive, d->verdicts.scores, d->order,
                                 d->verdicts.p_values};
        labels_report(&rated, alert_rate, draft);
    }
    const char *unreachable = describe_unreachable(d->ordinary, alert_rate, draft->arena);
    if (unreachable)
        draft_warn(draft, "%s", unreachable);
    else if (alert_rate > 0 && alert_rate * (double)d->ordinary.count < FEW_ALERTS)
        draft_warn(draft,
                   "%zu ordinary rows are few for an alert_rate of %g, so new rows will meet it only "
                   "roughly. It takes about %.0f.",
                   d->ordinary.count, alert_rate, FEW_ALERTS / alert_rate);
}

err_code detection_fit(ml_training *training, err_info *err)
{
    const detection_params *params = training->params;
    detection d = {};
    table *fields = table_new(training->draft.arena, training->data->rows);
    if (!fields)
        return err_nomem(err);
    TRY(prepare(training, &d, err));
    TRY(score_training_rows(training, &d, fields, err));
    size_t alerts = judge_training_rows(&d, params->alert_rate);
    TRY(explain_training_rows(training, &d, fields, err));
    TRY(roles_add_rows(training, &d.roles, fields, err));
    report(training, &d, alerts);
    return ERR_OK;
}

/* Serving. */

typedef struct {
    const detector *scorer;
    const void *scorer_state;
    encoder encoder;
    rarity rarity;
    exemplars exemplars;
    ranking ordinary;
    double alert_rate;
} detection_model;

err_code detection_open(ml_opening *opening, err_info *err)
{
    const ml_artifact *artifact = opening->artifact;
    detection_model *model = arena_zeroed(opening->arena, 1, sizeof *model);
    if (!model)
        return err_nomem(err);
    model->scorer = opening->algorithm->variant;
    model->alert_rate =
        json_number_value(json_object_get(json_object_get(artifact->report, "params"), "alert_rate"));
    TRY(encoder_open(artifact, opening->arena, &model->encoder, err));
    TRY(rarity_open(artifact, &model->encoder, opening->arena, &model->rarity, err));
    TRY(ranking_open(artifact, ranking_table, &model->ordinary, err));
    TRY(exemplars_open(artifact, model->encoder.width, opening->team, opening->arena, &model->exemplars,
                       err));
    TRY(model->scorer->open(opening, model->encoder.width, err));

    model->scorer_state = opening->state;
    opening->state = model;
    opening->row_cost += 100 + neighbors_query_cost(model->exemplars.index, 1) / 4; /* Some are explained. */
    encoder_add_inputs(&model->encoder, opening->inputs);
    return ERR_OK;
}

static err_code read_question(const ml_question *question, double *alert_rate, bool *explains_all,
                              err_info *err)
{
    for (size_t i = 0; i < question->option_count; i++) {
        name_value option = question->options[i];
        if (strcmp(option.name, "explain") == 0)
            TRY(option_read_flag(option, explains_all, err));
        else if (!number_parse_double(span_of(option.value), alert_rate) || *alert_rate < 0 ||
                 *alert_rate > 1)
            return err_field(err, option.name, "'alert_rate' is a number from 0 to 1, not '%.80s'.",
                             option.value);
    }
    return ERR_OK;
}

typedef struct {
    ranking ordinary;
    double alert_rate;
    verdicts verdicts;
} judging;

static void judge_slice(void *context, slice s)
{
    const judging *job = context;
    for (size_t row = s.begin; row < s.end; row++) {
        double p_value =
            ranking_p_value(job->ordinary, ranking_count_from(job->ordinary, job->verdicts.scores[row]));
        job->verdicts.p_values[row] = p_value;
        job->verdicts.flags[row] = (int8_t)(p_value <= job->alert_rate);
    }
}

err_code detection_predict(const void *state, const ml_question *question, table *answers, err_info *err)
{
    const detection_model *model = state;
    arena *a = answers->arena;
    team *t = question->team;
    judging job = {model->ordinary, model->alert_rate, {0}};
    bool explains_all = false;
    TRY(read_question(question, &job.alert_rate, &explains_all, err));

    float *plain_scores = arena_array(a, answers->rows, sizeof *plain_scores), *scores = nullptr;
    if (!plain_scores)
        return err_nomem(err);
    encoded_rows rows;
    TRY(encoder_apply(&model->encoder, question->rows, t, a, &rows, err));
    TRY(model->scorer->score(model->scorer_state, rows.x, t, a, plain_scores, err));
    TRY(rarity_apply(&model->rarity, &rows, plain_scores, t, a, &scores, err));
    TRY(add_verdicts(answers, scores, &job.verdicts, err));
    TRY(parallel_for(t, answers->rows, ROWS_PER_SLICE, judge_slice, &job, err));

    const int8_t *wanted = explains_all ? nullptr : job.verdicts.flags;
    explanation subject = {&model->encoder, &model->rarity, model->exemplars, &rows, plain_scores, wanted};
    TRY(reasons_add(&subject, t, a, answers, err));
    encoder_add_warnings(&model->encoder, &rows, describe_unreachable(model->ordinary, job.alert_rate, a),
                         answers);
    return ERR_OK;
}

err_code detection_erase(ml_erasing *erasing, err_info *err)
{
    const detector *scorer = erasing->algorithm->variant;
    matrix x;
    TRY(erasing_encode(erasing, false, &x, err));
    TRY(exemplars_erase(erasing, x, err));
    return scorer->erase ? scorer->erase(erasing, x, err) : ERR_OK;
}
