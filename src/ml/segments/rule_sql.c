/* A rule in standard SQL, for the table of customers as it is exported. */
#include "base/dictionary.h"
#include "ml/segments/rule.h"
#include "ml/segments/wording.h"

static void write_quoted(span text, char quote, buffer *out)
{
    buffer_append_char(out, quote);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == quote)
            buffer_append_char(out, quote);
        buffer_append_char(out, text.data[i]);
    }
    buffer_append_char(out, quote);
}

static void write_column(const binned_feature *feature, const char *then, buffer *out)
{
    write_quoted(span_of(feature->profile->column->name), '"', out);
    buffer_append_string(out, then);
}

/* Dates may be compared as text. "+00:00" then sorts before both "Z" and a fraction of the same second. */
static void write_bound(const binned_feature *feature, const char *comparison, size_t edge, buffer *out)
{
    bool is_date = feature->profile->column->type == COLUMN_DATETIME;
    write_column(feature, comparison, out);
    buffer_append_string(out, is_date ? "'" : "");
    wording_exact(feature, feature->edges[edge].value, out);
    buffer_append_string(out, is_date ? "T00:00:00+00:00'" : "");
}

static void write_run(const binned_feature *feature, bin_set bins, buffer *out)
{
    size_t first = bins_first(bins), end = bins_end(bins);
    if (first > 0)
        write_bound(feature, " >= ", first, out);
    if (first > 0 && end < feature->count)
        buffer_append_string(out, " AND ");
    if (end < feature->count)
        write_bound(feature, " < ", end, out);
}

/* SQLite has no booleans: by the way of import, it holds the words or 1 and 0. */
static void write_boolean(const binned_feature *feature, bool value, buffer *out)
{
    buffer_append_string(out, "CAST(");
    write_column(feature, value ? " AS TEXT) IN ('true', '1')" : " AS TEXT) IN ('false', '0')", out);
}

/* The table keeps each customer's own spelling of a level, so all of them are listed. */
static void write_levels(const binned_feature *feature, bin_set bins, arena *scratch, buffer *out)
{
    const column *c = feature->profile->column;
    bin_set named = rule_named_levels(feature, bins);
    dictionary *written = dictionary_new(scratch, BIN_COUNT);
    write_column(feature, rule_is_negated(feature, bins) ? " NOT IN (" : " IN (", out);
    for (size_t row = 0; written && row < c->rows; row++) {
        if (!bins_have(named, feature->of_row[row]))
            continue;
        size_t count = dictionary_count(written);
        if (dictionary_add(written, column_text(c, row)) == count) {
            buffer_append_string(out, count > 0 ? ", " : "");
            write_quoted(column_text(c, row), '\'', out);
        }
    }
    buffer_append_char(out, ')');
}

static void write_condition(const binned_feature *feature, bin_set bins, arena *scratch, buffer *out)
{
    bin_set every = bins_below(feature->count), values = bins & every;
    if (values == 0 || values == every) {
        write_column(feature, values ? " IS NOT NULL" : " IS NULL", out);
        return;
    }
    bool takes_missing = bins_have(bins, BIN_MISSING);
    buffer_append_string(out, takes_missing ? "(" : "");
    if (feature->is_ordered)
        write_run(feature, values, out);
    else if (profile_is_category(feature->profile))
        write_levels(feature, values, scratch, out);
    else
        write_boolean(feature, bins_have(values, 1), out);
    if (takes_missing) {
        buffer_append_string(out, " OR ");
        write_column(feature, " IS NULL)", out);
    }
}

void rule_write_sql(const segment_rule *rule, const binned_customers *customers, arena *scratch, buffer *out)
{
    buffer_append_string(out, rule->count > 1 ? "((" : "");
    for (size_t i = 0; i < rule->count; i++) {
        const rule_clause *clause = &rule->clauses[i];
        buffer_append_string(out, i > 0 ? ") OR (" : "");
        if (clause->count == 0)
            buffer_append_string(out, "1 = 1");
        for (size_t j = 0; j < clause->count; j++) {
            rule_condition condition = clause->conditions[j];
            buffer_append_string(out, j > 0 ? " AND " : "");
            write_condition(&customers->features[condition.feature], condition.bins, scratch, out);
        }
    }
    buffer_append_string(out, rule->count > 1 ? "))" : "");
}
