#include "ml/anomaly/labels.h"

#include "base/text.h"
#include "ml/features/levels.h"

static bool means_yes(span text)
{
    return text_is(text, "1") || text_is(text, "true");
}

static bool means_no(span text)
{
    return text_is(text, "0") || text_is(text, "false");
}

/* Whether each level is the wanted one. */
static bool *match_levels(const levels *classes, span wanted, arena *a)
{
    bool *matches = arena_array(a, classes->count, sizeof *matches);
    buffer folded_wanted = {0}, folded = {0};
    text_fold(wanted, &folded_wanted);
    for (size_t level = 0; matches && level < classes->count; level++) {
        span name = classes->names[level];
        folded.size = 0;
        text_fold(name, &folded);
        matches[level] = span_equal(buffer_span(&folded), buffer_span(&folded_wanted)) ||
                         (means_yes(name) && means_yes(wanted)) || (means_no(name) && means_no(wanted));
    }
    if (folded.failed || folded_wanted.failed)
        matches = arena_fail(a);
    buffer_destroy(&folded_wanted);
    buffer_destroy(&folded);
    return matches;
}

err_code labels_mark(ml_training *training, const column *target, const json_t *positive, bool **out,
                     err_info *err)
{
    arena *a = training->scratch;
    levels classes;
    TRY(levels_find(target, SIZE_MAX, training->team, a, &classes, err));
    const char *wanted = !positive                  ? "1"
                         : json_is_string(positive) ? json_string_value(positive)
                                                    : json_text(a, positive);
    const bool *matches = wanted ? match_levels(&classes, span_of(wanted), a) : NULL;
    bool *marks = arena_array(a, target->rows, sizeof *marks);
    if (!matches || !marks)
        return err_nomem(err);

    size_t marked = 0;
    for (size_t row = 0; row < target->rows; row++) {
        marks[row] = classes.of_row[row] != LEVEL_MISSING && matches[classes.of_row[row]];
        marked += marks[row];
    }
    if (marked == target->rows)
        return err_field(err, "positive",
                         "Every row of '%s' is marked as an anomaly, and a threshold needs ordinary ones.",
                         target->name);
    if (marked == 0 && classes.count > 1)
        return err_field(
            err, "positive",
            "No row of '%s' is '%.80s'. Set 'positive' to the value that marks an anomaly, such as '%.*s'.",
            target->name, wanted, QUOTED(classes.names[classes.count - 1]));
    if (marked == 0)
        draft_warn(&training->draft,
                   "No row of '%s' is marked as an anomaly, so the detector cannot be rated.", target->name);
    *out = marks;
    return ERR_OK;
}

/* Both measures take the rows from the strangest down, and those with equal scores together. */
static void report_ranking(const labelled_scores *rated, ml_draft *draft)
{
    double caught = 0, false_alarms = 0, area = 0, precision_sum = 0;
    for (size_t end = rated->rows; end > 0;) {
        float score = rated->scores[rated->order[end - 1]];
        double positives = 0, negatives = 0;
        for (; end > 0 && rated->scores[rated->order[end - 1]] == score; end--)
            *(rated->is_positive[rated->order[end - 1]] ? &positives : &negatives) += 1;
        area += negatives * (caught + positives / 2);
        caught += positives;
        false_alarms += negatives;
        precision_sum += positives * caught / (caught + false_alarms);
    }
    draft_metric(draft, "roc_auc", json_number_or_null(area / (caught * false_alarms)));
    draft_metric(draft, "average_precision", json_number_or_null(precision_sum / caught));
}

static void push_threshold(const labelled_scores *rated, double rate, table *thresholds)
{
    size_t alerts = 0, caught = 0, positives = 0;
    for (size_t row = 0; row < rated->rows; row++) {
        bool is_flagged = rated->p_values[row] <= rate;
        alerts += is_flagged;
        caught += is_flagged & rated->is_positive[row];
        positives += rated->is_positive[row];
    }
    table_value row[] = {{.number = rate},
                         {.number = (double)caught / (double)alerts},
                         {.number = (double)caught / (double)positives},
                         {.integer = (int64_t)alerts}};
    table_push_row(thresholds, row);
}

void labels_report(const labelled_scores *rated, double alert_rate, ml_draft *draft)
{
    static const double rates[] = {0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01,
                                   0.02,   0.05,   0.1,    0.2,   0.5,   1};
    report_ranking(rated, draft);
    table *thresholds = draft_add_table(draft, "thresholds", 0);
    table_add(thresholds, "alert_rate", COLUMN_NUMBER);
    table_add(thresholds, "precision", COLUMN_NUMBER);
    table_add(thresholds, "recall", COLUMN_NUMBER);
    table_add(thresholds, "alerts", COLUMN_INTEGER);
    for (size_t i = 0; i < COUNT_OF(rates) && !arena_failed(draft->arena); i++) {
        if (alert_rate < rates[i] && (i == 0 || alert_rate > rates[i - 1]))
            push_threshold(rated, alert_rate, thresholds);
        push_threshold(rated, rates[i], thresholds);
    }
}
