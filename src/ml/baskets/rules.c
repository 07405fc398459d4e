#include "ml/baskets/rules.h"

#include <stdlib.h>

#include "base/dictionary.h"

typedef struct {
    const basket_set *baskets;
    rule_bounds bounds;
    arena *scratch;

    dictionary *ifs; /* The itemsets that are short enough to be an `if`. */
    column *if_counts;
    uint32_t *best_pair;    /* For each item, the count of its commonest pair. */
    size_t *rules_by_count; /* Up to the best seller's count. */
    rule_list *out;
} derivation;

static span items_key(const uint32_t *items, size_t length)
{
    return (span){(const char *)items, length * sizeof *items};
}

static err_code index_set(void *context, const itemset *set, err_info *err)
{
    derivation *d = context;
    for (size_t i = 0; set->length == 2 && i < 2; i++)
        if (set->count > d->best_pair[set->items[i]])
            d->best_pair[set->items[i]] = set->count;
    if (set->length == d->bounds.max_length)
        return ERR_OK;
    if (dictionary_add(d->ifs, items_key(set->items, set->length)) == NOT_FOUND)
        return err_nomem(err);
    column_push_integer(d->scratch, d->if_counts, set->count);
    return arena_status(d->scratch, err);
}

/* The highest round value at which three in four of the items that have a frequent pair still lead to
 * another item by themselves, so that most carts meet a rule. */
static double choose_confidence(const derivation *d)
{
    static const double steps[] = {0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01};
    for (size_t step = 0; step < COUNT_OF(steps); step++) {
        size_t paired = 0, leading = 0;
        for (size_t item = 0; item < d->baskets->item_count; item++) {
            paired += d->best_pair[item] > 0;
            leading += (double)d->best_pair[item] / d->baskets->sold[item] >= steps[step];
        }
        if (4 * leading >= 3 * paired)
            return steps[step];
    }
    return 0;
}

/* Every part of a frequent set is frequent, so the `if` is always found. */
static basket_rule rule_of(const derivation *d, const itemset *set, size_t then)
{
    basket_rule rule = {.count = set->count, .then = set->items[then]};
    for (size_t i = 0; i < set->length; i++)
        if (i != then)
            rule.if_items[rule.if_length++] = set->items[i];
    if (rule.if_length == 1) {
        rule.if_count = d->baskets->sold[rule.if_items[0]];
    } else {
        size_t number = dictionary_find(d->ifs, items_key(rule.if_items, rule.if_length));
        rule.if_count = (uint32_t)d->if_counts->integers[number];
    }
    return rule;
}

static err_code count_rules(void *context, const itemset *set, [[maybe_unused]] err_info *err)
{
    derivation *d = context;
    for (size_t then = 0; then < set->length; then++) {
        basket_rule rule = rule_of(d, set, then);
        double confidence = rule_confidence(&rule);
        d->rules_by_count[set->count] += confidence >= d->out->min_confidence;
        if (confidence > d->out->best_confidence)
            d->out->best_confidence = confidence;
    }
    return ERR_OK;
}

/* Raises min_count past the highest count whose rules do not fit, and gives the number of those that do. */
static size_t fit_rules(const derivation *d)
{
    size_t total = 0;
    for (size_t count = d->baskets->sold[0]; count >= d->out->min_count; count--) {
        if (total + d->rules_by_count[count] > d->bounds.most_rules) {
            d->out->min_count = count + 1;
            break;
        }
        total += d->rules_by_count[count];
    }
    return total;
}

static err_code keep_rules(void *context, const itemset *set, [[maybe_unused]] err_info *err)
{
    derivation *d = context;
    for (size_t then = 0; set->count >= d->out->min_count && then < set->length; then++) {
        basket_rule rule = rule_of(d, set, then);
        if (rule_confidence(&rule) >= d->out->min_confidence)
            d->out->rules[d->out->count++] = rule;
    }
    return ERR_OK;
}

static int rising(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

int rules_compare_ifs(const basket_rule *a, const basket_rule *b)
{
    for (size_t i = 0; i < a->if_length && i < b->if_length; i++)
        if (a->if_items[i] != b->if_items[i])
            return rising(a->if_items[i], b->if_items[i]);
    return rising(a->if_length, b->if_length);
}

/* At equal confidence, the `then` that sells less has the higher lift. */
static int compare_rules(const void *left, const void *right)
{
    const basket_rule *a = left, *b = right;
    int order = rising((uint64_t)b->count * a->if_count, (uint64_t)a->count * b->if_count);
    if (order == 0)
        order = rising(b->then, a->then);
    if (order == 0)
        order = rising(b->count, a->count);
    if (order == 0)
        order = rising(a->if_length, b->if_length);
    return order != 0 ? order : rules_compare_ifs(a, b);
}

err_code rules_derive(const basket_set *baskets, const itemset_list *sets, rule_bounds bounds, const team *t,
                      arena *a, rule_list *out, err_info *err)
{
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    derivation d = {
        .baskets = baskets,
        .bounds = bounds,
        .scratch = scratch,
        .ifs = dictionary_new(scratch, 0),
        .if_counts = column_new(scratch, "count", COLUMN_INTEGER, 0),
        .best_pair = arena_zeroed(scratch, baskets->item_count, sizeof(uint32_t)),
        .rules_by_count = arena_zeroed(scratch, (size_t)baskets->sold[0] + 1, sizeof(size_t)),
        .out = out,
    };
    TRY(arena_status(scratch, err));
    TRY(itemsets_each(sets, t, index_set, &d, err));

    *out = (rule_list){.min_count = sets->min_count};
    out->min_confidence = isnan(bounds.min_confidence) ? choose_confidence(&d) : bounds.min_confidence;
    TRY(itemsets_each(sets, t, count_rules, &d, err));
    out->rules = arena_array(a, fit_rules(&d), sizeof *out->rules);
    if (!out->rules)
        return err_nomem(err);
    TRY(itemsets_each(sets, t, keep_rules, &d, err));
    arena_free(scratch);
    qsort(out->rules, out->count, sizeof *out->rules, compare_rules);
    return team_check(t, err);
}
