/* Turns frequent itemsets into rules: baskets that hold these items also hold that one. */
#ifndef ML_BASKETS_RULES_H
#define ML_BASKETS_RULES_H

#include "ml/baskets/itemsets.h"

typedef struct {
    uint32_t count;    /* Of the baskets that hold all of its items. */
    uint32_t if_count; /* Of those that hold its `if`. */
    uint32_t then;
    uint32_t if_length;
    uint32_t if_items[LONGEST_ITEMSET - 1]; /* In falling order. */
} basket_rule;

/* Exactly the rules that reach min_count and min_confidence: by confidence, then lift. */
typedef struct {
    basket_rule *rules;
    size_t count;
    size_t min_count;
    double min_confidence;
    double best_confidence; /* Of any rule of the itemsets, kept or not; 0 if there is no itemset. */
} rule_list;

typedef struct {
    double min_confidence; /* NaN to choose one. */
    size_t max_length;     /* As the itemsets were mined. */
    size_t most_rules;
} rule_bounds;

/* Raises the itemsets' min_count, if it must, to the lowest at which there are no more than most_rules. */
[[nodiscard]] err_code rules_derive(const basket_set *baskets, const itemset_list *sets, rule_bounds bounds,
                                    const team *t, arena *a, rule_list *out, err_info *err);

static inline double rule_confidence(const basket_rule *rule)
{
    return (double)rule->count / rule->if_count;
}

/* Orders rules by their `if`, as a dictionary orders words. */
int rules_compare_ifs(const basket_rule *a, const basket_rule *b);

#endif
