#include "ml/supervised/evaluation.h"

#include "base/random.h"
#include "base/sort.h"
#include "ml/rating.h"

constexpr double OVERFIT_GAP = 0.15;
constexpr double LEAST_SKILL = 0.3;

static void mark_sample(const outcomes *truth, double test_fraction, uint64_t seed, bool *is_tested)
{
    size_t left[MOST_CLASSES] = {}, wanted[MOST_CLASSES] = {};
    for (size_t row = 0; row < truth->rows; row++)
        left[truth->classes ? truth->classes[row] : 0]++;
    for (size_t c = 0; c < size_max(truth->class_count, 1); c++)
        wanted[c] = size_min((size_t)llround(test_fraction * (double)left[c]), left[c] - 1);
    rng random = rng_new(seed, 0);
    for (size_t row = 0; row < truth->rows; row++) {
        size_t c = truth->classes ? truth->classes[row] : 0;
        is_tested[row] = rng_below(&random, left[c]--) < wanted[c];
        wanted[c] -= is_tested[row];
    }
}

/* Rows of one time stay on one side, and those with no date are trained on. */
static err_code mark_latest(const column *dates, double test_fraction, arena *a, bool *is_tested,
                            err_info *err)
{
    double *times = arena_array(a, dates->rows, sizeof *times);
    if (!times)
        return err_nomem(err);
    size_t dated = 0;
    for (size_t row = 0; row < dates->rows; row++)
        if (!column_is_missing(dates, row))
            times[dated++] = column_number(dates, row);
    size_t tested = (size_t)llround(test_fraction * (double)dated);
    double last_trained =
        dated > 0 ? numbers_at_rank(times, dated, (double)(dated - 1 - size_min(tested, dated - 1))) : 0;
    for (size_t row = 0; row < dates->rows; row++)
        is_tested[row] = column_number(dates, row) > last_trained;
    return ERR_OK;
}

err_code evaluation_split(const outcomes *truth, const column *dates, double test_fraction, uint64_t seed,
                          arena *a, split *out, err_info *err)
{
    bool *is_tested = arena_array(a, truth->rows, sizeof *is_tested);
    *out = (split){arena_array(a, truth->rows, sizeof(uint32_t)),
                   arena_array(a, truth->rows, sizeof(uint32_t)), 0, 0};
    if (!is_tested || !out->train || !out->test)
        return err_nomem(err);
    if (dates)
        TRY(mark_latest(dates, test_fraction, a, is_tested, err));
    else
        mark_sample(truth, test_fraction, seed, is_tested);
    for (uint32_t row = 0; row < truth->rows; row++) {
        if (is_tested[row])
            out->test[out->test_count++] = row;
        else
            out->train[out->train_count++] = row;
    }
    return ERR_OK;
}

static json_t *rate_regression(const outcomes *truth, const outcomes *predicted, double *skill)
{
    moments m = moments_of(truth->values, nullptr, truth->rows);
    double unit = m.spread > 0 ? m.spread : 1; /* Keeps squares in range. */
    double inverse = 1 / unit, squares = 0, distances = 0;
    for (size_t row = 0; row < truth->rows; row++) {
        double error = (predicted->values[row] - truth->values[row]) * inverse;
        squares += error * error;
        distances += fabs(error);
    }
    double rows = (double)truth->rows;
    *skill = m.spread > 0 ? 1 - squares / rows : NAN;
    json_t *rated = json_with(json_object(), "r2", json_number_or_null(*skill));
    rated = json_with(rated, "rmse", json_number_or_null(unit * sqrt(squares / rows)));
    return json_with(rated, "mae", json_number_or_null(unit * distances / rows));
}

enum { PRECISION, RECALL, SPECIFICITY, F1, ROC_AUC, CLASS_MEASURES };
static const char *const measure_names[CLASS_MEASURES] = {"precision", "recall", "specificity", "f1",
                                                          "roc_auc"};

typedef struct {
    const outcomes *truth, *predicted;
    const size_t *confusion; /* A row for each true class. */
} classification;

/* One class against all the others. */
static err_code rate_class(const classification *c, size_t wanted, arena *a, double out[CLASS_MEASURES],
                           err_info *err)
{
    size_t rows = c->truth->rows, classes = c->truth->class_count;
    double hits = (double)c->confusion[wanted * classes + wanted], actual = 0, claimed = 0;
    for (size_t other = 0; other < classes; other++) {
        actual += (double)c->confusion[wanted * classes + other];
        claimed += (double)c->confusion[other * classes + wanted];
    }
    out[PRECISION] = hits / claimed;
    out[RECALL] = hits / actual;
    out[SPECIFICITY] = 1 - (claimed - hits) / ((double)rows - actual);
    out[F1] = 2 * hits / (actual + claimed);

    arena *scratch = arena_child(a);
    const float *scores = c->predicted->probabilities + wanted * rows;
    const uint32_t *order = scratch ? sort_order(scores, rows, scratch) : nullptr;
    bool *is_wanted = scratch ? arena_array(scratch, rows, sizeof *is_wanted) : nullptr;
    if (!order || !is_wanted)
        return err_nomem(err);
    for (size_t row = 0; row < rows; row++)
        is_wanted[row] = c->truth->classes[row] == wanted;
    out[ROC_AUC] = rate_ranking(scores, order, is_wanted, rows).roc_auc;
    arena_free(scratch);
    return ERR_OK;
}

/* The mean over the classes that occur, in which one that was never predicted has a precision of 0. */
static err_code rate_all_classes(const classification *c, arena *a, double out[CLASS_MEASURES], err_info *err)
{
    double occurring = 0, sums[CLASS_MEASURES] = {};
    for (size_t wanted = 0; wanted < c->truth->class_count; wanted++) {
        TRY(rate_class(c, wanted, a, out, err));
        if (isnan(out[RECALL]))
            continue;
        occurring++;
        for (size_t i = 0; i < CLASS_MEASURES; i++)
            sums[i] += i == PRECISION && isnan(out[i]) ? 0 : out[i];
    }
    for (size_t i = 0; i < CLASS_MEASURES; i++)
        out[i] = sums[i] / occurring;
    return ERR_OK;
}

static json_t *confusion_json(const size_t *confusion, const column *names)
{
    json_t *by_truth = json_object();
    for (size_t actual = 0; actual < names->rows; actual++) {
        char scratch[NUMBER_TEXT_MAX];
        json_t *counts = json_object();
        bool failed = false;
        for (size_t claimed = 0; claimed < names->rows; claimed++) {
            span name = column_spell(names, claimed, scratch);
            failed |= json_object_setn_new(
                          counts, name.data, name.size,
                          json_integer((json_int_t)confusion[actual * names->rows + claimed])) != 0;
        }
        span name = column_spell(names, actual, scratch);
        if (json_object_setn_new(by_truth, name.data, name.size, counts) != 0 || failed) {
            json_decref(by_truth);
            return nullptr;
        }
    }
    return by_truth;
}

static err_code rate_classification(const examples *known, const outcomes *predicted, arena *a, json_t **out,
                                    double *skill, err_info *err)
{
    const outcomes *truth = &known->truth;
    size_t *confusion = arena_zeroed(a, truth->class_count * truth->class_count, sizeof *confusion),
           right = 0;
    if (!confusion)
        return err_nomem(err);
    for (size_t row = 0; row < truth->rows; row++) {
        confusion[truth->classes[row] * truth->class_count + predicted->classes[row]]++;
        right += truth->classes[row] == predicted->classes[row];
    }
    classification c = {truth, predicted, confusion};
    double measures[CLASS_MEASURES] = {};
    TRY(known->positive == NOT_FOUND ? rate_all_classes(&c, a, measures, err)
                                     : rate_class(&c, known->positive, a, measures, err));
    *skill = 2 * measures[ROC_AUC] - 1;

    json_t *rated = json_with(json_object(), "accuracy", json_real((double)right / (double)truth->rows));
    for (size_t i = 0; i < CLASS_MEASURES; i++)
        rated = json_with(rated, measure_names[i], json_number_or_null(measures[i]));
    *out = json_with(rated, "confusion", confusion_json(confusion, known->class_names));
    return ERR_OK;
}

err_code evaluation_report(ml_training *training, const char *part, const examples *known,
                           const outcomes *predicted, double *skill, err_info *err)
{
    json_t *rated = nullptr;
    if (known->truth.class_count == 0)
        rated = rate_regression(&known->truth, predicted, skill);
    else
        TRY(rate_classification(known, predicted, training->scratch, &rated, skill, err));
    draft_metric(&training->draft, part,
                 json_with(rated, "rows", json_integer((json_int_t)known->truth.rows)));
    return ERR_OK;
}

void evaluation_diagnose(ml_draft *draft, double train_skill, double test_skill)
{
    const char *diagnosis = "good", *advice = "The model does about as well on rows that it has not seen.";
    if (isnan(train_skill)) {
        diagnosis = "underfit";
        advice = "The target does not vary in the training rows, so there is nothing to learn from them.";
    } else if (train_skill >= LEAST_SKILL && train_skill - test_skill > OVERFIT_GAP) {
        diagnosis = "overfit";
        advice = "The model does much worse on rows that it has not seen. Try more rows, fewer features, a "
                 "larger k or l2, or a lower degree.";
    } else if (train_skill < LEAST_SKILL) {
        diagnosis = "underfit";
        advice = "The model explains little even of its training rows. Try more telling features, a higher "
                 "degree, or knn.";
    } else if (isnan(test_skill)) {
        diagnosis = "untested";
        advice = "The model fits its training rows, but could not be tested on others. Give it more rows, "
                 "above all of a rare class, and a test_fraction above 0.";
    }
    draft_metric(draft, "diagnosis", json_string(diagnosis));
    draft_metric(draft, "advice", json_string(advice));
}
