#include "ml/anomaly/labels.h"

#include "ml/features/classes.h"
#include "ml/rating.h"

err_code labels_mark(ml_training *training, const column *target, const json_t *positive, bool **out,
                     err_info *err)
{
    arena *a = training->scratch;
    levels classes;
    TRY(classes_find(target, SIZE_MAX, training->team, a, &classes, err));
    size_t wanted = classes_find_value(&classes, positive, a);
    bool *marks = arena_array(a, target->rows, sizeof *marks);
    if (!marks || arena_failed(a))
        return err_nomem(err);

    size_t marked = 0;
    for (size_t row = 0; row < target->rows; row++) {
        marks[row] = classes.of_row[row] == wanted;
        marked += marks[row];
    }
    if (marked == target->rows)
        return err_field(err, "positive",
                         "Every row of '%s' is marked as an anomaly, and a threshold needs ordinary ones.",
                         target->name);
    if (marked == 0 && classes.count > 1)
        return err_field(err, "positive",
                         "No row of '%s' has the positive value. Set 'positive' to the one that marks an "
                         "anomaly, such as '%.*s'.",
                         target->name, QUOTED(classes.names[classes.count - 1]));
    if (marked == 0)
        draft_warn(&training->draft,
                   "No row of '%s' is marked as an anomaly, so the detector cannot be rated.", target->name);
    *out = marks;
    return ERR_OK;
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
    ranking_quality quality = rate_ranking(rated->scores, rated->order, rated->is_positive, rated->rows);
    draft_metric(draft, "roc_auc", json_number_or_null(quality.roc_auc));
    draft_metric(draft, "average_precision", json_number_or_null(quality.average_precision));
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
