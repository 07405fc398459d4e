/* A short rule that picks out a segment: a few conditions joined by "and", or two such alternatives. */
#ifndef ML_SEGMENTS_RULE_H
#define ML_SEGMENTS_RULE_H

#include "base/buffer.h"
#include "ml/segments/bins.h"

enum { CLAUSE_MOST_CONDITIONS = 4, RULE_MOST_CLAUSES = 2 };

/* It holds for some of a feature's bins, and not for all. Of an ordered one they are a run, and perhaps
 * BIN_MISSING. */
typedef struct {
    size_t feature;
    bin_set bins;
} rule_condition;

/* Each condition is on another feature. With none, it holds for everyone. */
typedef struct {
    rule_condition conditions[CLAUSE_MOST_CONDITIONS];
    size_t count;
} rule_clause;

typedef struct {
    rule_clause clauses[RULE_MOST_CLAUSES];
    size_t count;
    double precision, recall; /* On all customers. */
} segment_rule;

/* Gives a rule for each segment: the best found by F1, less a cost for all that makes it harder to read. */
[[nodiscard]] err_code rules_find(const binned_customers *customers, team *t, arena *a, segment_rule **out,
                                  err_info *err);

void rule_write_words(const segment_rule *rule, const binned_customers *customers, buffer *out);

/* A WHERE condition for SQLite and PostgreSQL, which stays whole beside an AND. */
void rule_write_sql(const segment_rule *rule, const binned_customers *customers, arena *scratch, buffer *out);

/* Whether a condition on a category is told by the levels that it leaves out. */
static inline bool rule_is_negated(const binned_feature *feature, bin_set bins)
{
    bin_set kept = bins & bins_below(feature->count);
    return bins_have(kept, BIN_RARE_LEVELS) || (bins_size(kept) > 2 && 2 * bins_size(kept) > feature->count);
}

/* The levels that such a condition names. */
static inline bin_set rule_named_levels(const binned_feature *feature, bin_set bins)
{
    return (rule_is_negated(feature, bins) ? ~bins : bins) & bins_below(feature->count);
}

#endif
