/* A rule as one would read it aloud. */
#include "ml/segments/rule.h"
#include "ml/segments/wording.h"

static void write_run(const binned_feature *feature, bin_set bins, buffer *out)
{
    column_type type = feature->profile->column->type;
    bool is_date = type == COLUMN_DATETIME, is_whole = is_date || type == COLUMN_INTEGER;
    size_t first = bins_first(bins), end = bins_end(bins);
    double low = feature->edges[first].value, high = feature->edges[end].value;
    double least = first == 0 ? feature->profile->moments.min : low;
    double most = end == feature->count ? feature->profile->moments.max : high - 1;
    bool is_bounded = first > 0 && end < feature->count;
    if (least == most && (type == COLUMN_INTEGER || (is_date && is_bounded))) {
        wording_exact(feature, least, out);
    } else if (first == 0) {
        buffer_append_string(out, is_date ? "before " : "under ");
        wording_exact(feature, high, out);
    } else if (end == feature->count) {
        buffer_append_string(out, is_date ? "on or after " : "at least ");
        wording_exact(feature, low, out);
    } else {
        buffer_append_string(out, "between ");
        wording_exact(feature, low, out);
        buffer_append_string(out, " and ");
        wording_exact(feature, is_whole ? high - 1 : high, out);
    }
}

static void write_levels(const binned_feature *feature, bin_set bins, buffer *out)
{
    bin_set named = rule_named_levels(feature, bins);
    if (rule_is_negated(feature, bins))
        buffer_append_string(out, bins_size(named) > 1 ? "none of " : "not ");
    else if (bins_size(named) > 1)
        buffer_append_string(out, "one of ");
    for (; named; named &= named - 1) {
        span level = wording_level(feature, bins_first(named));
        buffer_append(out, level.data, level.size);
        if (bins_size(named) > 1)
            buffer_append_string(out, ", ");
    }
}

static void write_condition(const binned_feature *feature, bin_set bins, buffer *out)
{
    bin_set every = bins_below(feature->count), values = bins & every;
    buffer_printf(out, "%s is ", feature->profile->column->name);
    if (values == 0)
        buffer_append_string(out, "missing");
    else if (values == every)
        buffer_append_string(out, "known");
    else if (feature->is_ordered)
        write_run(feature, values, out);
    else
        write_levels(feature, values, out);
    if (values && bins_have(bins, BIN_MISSING))
        buffer_append_string(out, " (or missing)");
}

void rule_write_words(const segment_rule *rule, const binned_customers *customers, buffer *out)
{
    for (size_t i = 0; i < rule->count; i++) {
        const rule_clause *clause = &rule->clauses[i];
        buffer_append_string(out, i > 0 ? "; or " : "");
        if (clause->count == 0)
            buffer_append_string(out, "every customer");
        for (size_t j = 0; j < clause->count; j++) {
            buffer_append_string(out, j > 0 ? " and " : "");
            write_condition(&customers->features[clause->conditions[j].feature], clause->conditions[j].bins,
                            out);
        }
    }
}
