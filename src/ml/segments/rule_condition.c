#include "ml/segments/rule_condition.h"

static const float CONDITION_COST = 0.005f;
static const float BOUND_COST = 0.003f;
static const float DIGIT_COST = 0.0015f;
static const float LEVEL_COST = 0.004f;
static const float MISSING_COST = 0.01f;

enum { MOST_NAMED_LEVELS = 5 };

static float edge_cost(const binned_feature *feature, size_t edge)
{
    bool is_open = edge == 0 || edge == feature->count;
    return is_open ? 0 : BOUND_COST + DIGIT_COST * (float)feature->edges[edge].digits;
}

float condition_cost(const binned_feature *feature, bin_set bins)
{
    if (bins == EVERY_BIN)
        return 0;
    float cost = CONDITION_COST + (bins_have(bins, BIN_MISSING) ? MISSING_COST : 0);
    bin_set values = bins & bins_below(feature->count);
    if (!feature->is_ordered)
        return cost + LEVEL_COST * (float)bins_size(rule_named_levels(feature, bins));
    return values ? cost + edge_cost(feature, bins_first(values)) + edge_cost(feature, bins_end(values))
                  : cost;
}

static head_count plus(head_count a, head_count b)
{
    return (head_count){a.members + b.members, a.all + b.all};
}

static float f1_with(const condition_stakes *stakes, head_count picked)
{
    head_count total = plus(stakes->taken, picked);
    return stakes->f1_worth * 2 * total.members / (total.all + stakes->segment_size);
}

/* Keeps `bins`, with the missing values or without them, if that beats the best so far. */
static void consider(const binned_feature *feature, const condition_stakes *stakes, bin_set bins,
                     head_count picked, condition_choice *best)
{
    float f1 = f1_with(stakes, picked);
    if (bins && f1 > best->score && f1 - condition_cost(feature, bins) > best->score)
        *best = (condition_choice){bins, f1 - condition_cost(feature, bins)};
    if (stakes->bins[BIN_MISSING].members == 0)
        return;
    bins |= bins_only(BIN_MISSING);
    float score = f1_with(stakes, plus(picked, stakes->bins[BIN_MISSING])) - condition_cost(feature, bins);
    if (score > best->score)
        *best = (condition_choice){bins, score};
}

static void try_runs_from(const binned_feature *feature, const condition_stakes *stakes, size_t first,
                          condition_choice *best)
{
    head_count picked = {};
    for (size_t bin = first; bin < feature->count; bin++) {
        picked = plus(picked, stakes->bins[bin]);
        consider(feature, stakes, bins_below(bin + 1) & ~bins_below(first), picked, best);
    }
}

static void try_runs_until(const binned_feature *feature, const condition_stakes *stakes, size_t end,
                           condition_choice *best)
{
    head_count picked = {};
    for (size_t bin = end; bin-- > 0;) {
        picked = plus(picked, stakes->bins[bin]);
        consider(feature, stakes, bins_below(end) & ~bins_below(bin), picked, best);
    }
}

/* Tries each single bound, and then moves one end of the best run at a time. */
static void try_runs(const binned_feature *feature, const condition_stakes *stakes, condition_choice *best)
{
    bin_set values = bins_below(feature->count);
    try_runs_from(feature, stakes, 0, best);
    try_runs_until(feature, stakes, feature->count, best);
    for (bin_set tried = EVERY_BIN; best->bins != tried && (best->bins & values);) {
        tried = best->bins;
        if (bins_first(tried) > 0)
            try_runs_from(feature, stakes, bins_first(tried), best);
        if (bins_end(tried & values) < feature->count)
            try_runs_until(feature, stakes, bins_end(tried & values), best);
    }
}

/* The level among `left` that adds most to the F1 of `picked`. */
static size_t best_next_level(const condition_stakes *stakes, bin_set left, head_count picked)
{
    size_t best = bins_first(left);
    float best_f1 = 0;
    for (; left; left &= left - 1) {
        float f1 = f1_with(stakes, plus(picked, stakes->bins[bins_first(left)]));
        if (f1 > best_f1) {
            best = bins_first(left);
            best_f1 = f1;
        }
    }
    return best;
}

static void try_levels(const binned_feature *feature, const condition_stakes *stakes, condition_choice *best)
{
    head_count picked = {};
    for (bin_set bins = 0, every = bins_below(feature->count); bins != every;) {
        size_t level = best_next_level(stakes, every & ~bins, picked);
        bins |= bins_only(level);
        picked = plus(picked, stakes->bins[level]);
        if (bins_size(rule_named_levels(feature, bins)) <= MOST_NAMED_LEVELS)
            consider(feature, stakes, bins, picked, best);
    }
}

condition_choice condition_choose(const binned_feature *feature, const condition_stakes *stakes)
{
    head_count everyone = stakes->bins[BIN_MISSING];
    for (size_t bin = 0; bin < feature->count; bin++)
        everyone = plus(everyone, stakes->bins[bin]);
    condition_choice best = {EVERY_BIN, f1_with(stakes, everyone)};
    consider(feature, stakes, 0, (head_count){}, &best);
    if (feature->is_ordered)
        try_runs(feature, stakes, &best);
    else
        try_levels(feature, stakes, &best);
    return best;
}
