/* How a model keeps its rules: the public table `rules`, and two private ones that answer carts. */
#ifndef ML_BASKETS_RULE_TABLES_H
#define ML_BASKETS_RULE_TABLES_H

#include "ml/artifact.h"
#include "ml/baskets/rules.h"

[[nodiscard]] err_code rule_tables_add(const basket_set *baskets, const rule_list *list, arena *scratch,
                                       ml_draft *draft, err_info *err);

typedef struct {
    /* For each item, from the best seller down. */
    const column *names;
    const double *shares; /* Of the baskets. */

    /* For each rule, in the order of rules_compare_ifs and then of `rules`. */
    size_t rule_count;
    const size_t *if_offsets;
    const int64_t *if_items, *thens;
    const int64_t *ranks; /* Its row in `rules`. */

    const double *confidences; /* By rank. */
    size_t ruled_items;        /* No rule names an item of this number or a higher one. */
} rule_tables;

[[nodiscard]] err_code rule_tables_open(const ml_artifact *artifact, rule_tables *out, err_info *err);

#endif
