/* The algorithm `basket_rules`: its parameters, its bounds and its warnings. */
#include "ml/baskets/algorithm.h"

#include "ml/baskets/offers.h"
#include "ml/cart.h"
#include "ml/groups.h"

/* Itemsets need a bound of their own, since at a high confidence any number of them may give no rule. */
enum { SETS_PER_RULE = 4, LEAST_SET_BUDGET = 1000000 };

/* What an automatic support stays within. */
enum { USUAL_RULES = 20000, USUAL_SETS = 100000 };

typedef struct {
    const column *basket, *item;
    double min_support, min_confidence;
    size_t max_length;
} basket_params;

static const param_spec specs[] = {
    {PARAM_FIELD(basket_params, basket), .kind = PARAM_COLUMN, .required = true,
     .help = "The column that says which basket or order a line belongs to."},
    {PARAM_FIELD(basket_params, item), .kind = PARAM_COLUMN, .required = true,
     .help = "The column that names a line's item."},
    {PARAM_FIELD(basket_params, min_support), .kind = PARAM_REAL, .max = 1, .automatic = true,
     .help = "The least share of baskets that hold all of a rule's items. With auto, it suits the number of "
             "baskets and gives at most 20,000 rules."},
    {PARAM_FIELD(basket_params, min_confidence), .kind = PARAM_REAL, .max = 1, .automatic = true,
     .help =
         "Of the baskets that hold a rule's 'if', the least share that hold its 'then'. With auto, one at "
         "which most items that sell with another have a rule."},
    {PARAM_FIELD(basket_params, max_length), .kind = PARAM_COUNT, .min = 2, .max = LONGEST_ITEMSET,
     .fallback = 4, .help = "The most items in a rule, counting its 'then'."},
};

/* The first of the job's fields that has no meaning for order lines, or null. */
static const char *stray_field(const ml_spec *spec)
{
    if (spec->features->column_count > 0)
        return "features";
    if (spec->exclude->column_count > 0)
        return "exclude";
    if (spec->keep->column_count > 0)
        return "keep";
    if (spec->id)
        return "id";
    if (spec->target)
        return "target";
    return spec->scale != SCALE_AUTO ? "scale" : nullptr;
}

static err_code plan(ml_spec *spec, err_info *err)
{
    const basket_params *params = spec->params;
    const char *stray = stray_field(spec);
    if (stray)
        return err_field(err, stray,
                         "'%s' does not apply to basket_rules, which reads only the columns 'basket' and "
                         "'item' of its 'params'. Leave it out.",
                         stray);
    if (params->basket == params->item)
        return err_field(err, "item", "'basket' and 'item' both name '%s'. They must be two columns.",
                         params->item->name);
    return ERR_OK;
}

static void warn_of_skipped(ml_draft *draft, size_t lines, const column *empty)
{
    if (lines > 0)
        draft_warn(draft, "%zu %s no '%s' and %s skipped.", lines, lines == 1 ? "line has" : "lines have",
                   empty->name, lines == 1 ? "was" : "were");
}

static err_code gather(ml_training *training, basket_set *out, err_info *err)
{
    const basket_params *params = training->params;
    TRY(baskets_gather(table_find(training->data, params->basket->name),
                       table_find(training->data, params->item->name), training->team, training->scratch, out,
                       err));
    if (out->count == 0)
        return err_field(err, out->lines_without_item > 0 ? "item" : "basket",
                         "No line has a value in both '%s' and '%s'.", params->basket->name,
                         params->item->name);
    warn_of_skipped(&training->draft, out->lines_without_basket, params->basket);
    warn_of_skipped(&training->draft, out->lines_without_item, params->item);
    return ERR_OK;
}

/* The fewest baskets whose share, as the table prints it, reaches `support`. The product alone may round to
 * either side: 0.07 * 100 is above 7. */
static size_t count_for_support(double support, size_t baskets)
{
    size_t count = size_max(1, (size_t)(support * (double)baskets));
    while ((double)count / (double)baskets < support)
        count++;
    return count;
}

/* More baskets give more chance meetings, so a rule needs more of them, though a smaller share:
 * 2 of 100, 20 of 10,000 and 200 of a million. */
static size_t usual_count(size_t baskets)
{
    return size_min(baskets, size_max(2, (size_t)ceil(sqrt((double)baskets) / 5)));
}

static void warn_of_no_rules(ml_draft *draft, const basket_params *params, const basket_set *baskets,
                             const rule_list *found, bool was_raised)
{
    bool has_pair = false;
    for (size_t item = 0; item < baskets->item_count; item++)
        for (size_t b = 0; b < baskets->sold[item] && !has_pair; b++)
            has_pair = baskets->sales[item][b].size > 0;
    if (!has_pair)
        draft_warn(draft,
                   "No rule was found, since no basket holds two items. Check that '%s' is the same on "
                   "all lines of an order.",
                   params->basket->name);
    else if (was_raised)
        draft_warn(draft, "No rule is left at a support that keeps their number in bounds. "
                          "Lower max_length.");
    else if (found->best_confidence > 0)
        draft_warn(draft, "No rule was found. Lower min_confidence: the best at this support is %g.",
                   floor(found->best_confidence * 1e4) / 1e4);
    else
        draft_warn(draft, "No rule was found, since no two items share %zu baskets. Lower min_support.",
                   found->min_count);
}

/* Puts the values that were used into the parameters, and says where they are not those asked for. */
static void report(ml_training *training, const basket_set *baskets, const rule_list *found,
                   size_t asked_count)
{
    basket_params *params = training->params;
    ml_draft *draft = &training->draft;
    bool is_automatic = isnan(params->min_support), was_raised = found->min_count > asked_count;
    double support = fmin(1, (double)found->min_count / (double)baskets->count);
    if (was_raised && !is_automatic)
        draft_warn(
            draft,
            "min_support was raised from %g to %g (%zu baskets), since a lower one gives more rules or "
            "sets of items than --max-rules (%zu) allows. The rules at this support are complete. A "
            "lower max_length leaves room for rarer ones.",
            params->min_support, support, found->min_count, training->spec->limits.rules);
    if (found->count == 0)
        warn_of_no_rules(draft, params, baskets, found, was_raised);
    if (was_raised || is_automatic)
        params->min_support = support;
    params->min_confidence = found->min_confidence;
    draft_metric(draft, "baskets", json_integer((json_int_t)baskets->count));
    draft_metric(draft, "items", json_integer((json_int_t)baskets->item_count));
    draft_metric(draft, "rules", json_integer((json_int_t)found->count));
    draft_metric(draft, "min_count", json_integer((json_int_t)found->min_count));
}

static err_code fit(ml_training *training, err_info *err)
{
    const basket_params *params = training->params;
    team *t = training->team;
    basket_set baskets;
    team_stage(t, "gathering baskets", 0.2);
    TRY(gather(training, &baskets, err));

    size_t limit = training->spec->limits.rules;
    itemset_bounds set_bounds = {usual_count(baskets.count), params->max_length, USUAL_SETS};
    rule_bounds bounds = {params->min_confidence, params->max_length, size_min(limit, USUAL_RULES)};
    if (!isnan(params->min_support)) {
        set_bounds.min_count = count_for_support(params->min_support, baskets.count);
        set_bounds.most_sets = size_max(LEAST_SET_BUDGET, SETS_PER_RULE * limit);
        bounds.most_rules = limit;
    }
    itemset_list sets;
    team_stage(t, "counting sets of items", 0.6);
    TRY(itemsets_mine(&baskets, set_bounds, t, training->scratch, &sets, err));

    rule_list found;
    team_stage(t, "deriving rules", ML_FIT_PROGRESS);
    TRY(rules_derive(&baskets, &sets, bounds, t, training->scratch, &found, err));
    if (found.min_count > baskets.count)
        return err_field(
            err, "max_length",
            "The items that are in every basket alone give more rules than fit: at most %zu with "
            "an automatic min_support, else --max-rules (%zu). Lower 'max_length'.",
            size_min(limit, USUAL_RULES), limit);
    report(training, &baskets, &found, set_bounds.min_count);
    return rule_tables_add(&baskets, &found, training->scratch, &training->draft, err);
}

typedef struct {
    rule_trie trie;
    const item_index *items;
} basket_model;

static err_code open_model(ml_opening *opening, err_info *err)
{
    basket_model *model = arena_array(opening->arena, 1, sizeof *model);
    if (!model)
        return err_nomem(err);
    TRY(rule_trie_open(opening->artifact, opening->arena, &model->trie, err));
    model->items = item_index_new(opening->arena, model->trie.rules.names);
    opening->state = model;
    return model->items ? ERR_OK : err_nomem(err);
}

/* An item that the model does not know is passed over: shops add products between trainings. */
static err_code recommend(const void *state, const ml_view_request *request, [[maybe_unused]] size_t row,
                          arena *a, table **out, err_info *err)
{
    const basket_model *model = state;
    const json_t *names;
    TRY(cart_read(request->body, a, &names, err));
    int64_t *cart = arena_array(a, json_array_size(names), sizeof *cart);
    if (!cart)
        return err_nomem(err);
    size_t known = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        size_t item = item_index_find(model->items, span_of(json_string_value(json_array_get(names, i))), a);
        if (item != NOT_FOUND)
            cart[known++] = (int64_t)item;
    }
    return offers_for_cart(&model->trie, cart, known, request->depth, a, out, err);
}

static const ml_view views[] = {{.name = "recommendations", .run = recommend}};

const ml_algorithm basket_rules_algorithm = {
    .name = "basket_rules",
    .summary = "Finds which items are bought together, and recommends items for a cart.",
    .params = {specs, COUNT_OF(specs), sizeof(basket_params)},
    .plan = plan,
    .fit = fit,
    .open = open_model,
    .views = views,
    .view_count = COUNT_OF(views),
};
