#include "ml/segments/segments.h"

#include "ml/roles.h"

/* Each segment gets a name and a rule, which stops making sense long before k-means does. */
enum { GREATEST_K = 50 };

#define ORDER_FIELD(field) .name = #field, .offset = offsetof(segments_params, orders.field)

static const param_spec specs[] = {
    {PARAM_FIELD(segments_params, k), .kind = PARAM_COUNT, .min = 1, .max = GREATEST_K, .automatic = true,
     .help = "The number of segments. With auto, 3 to 8, and on a retrain as many as before unless another "
             "number is clearly better."},
    {ORDER_FIELD(customer), .kind = PARAM_COLUMN,
     .help = "For order lines: the column with the customer's id."},
    {ORDER_FIELD(date), .kind = PARAM_COLUMN, .help = "For order lines: the column with the order's date."},
    {ORDER_FIELD(amount), .kind = PARAM_COLUMN, .help = "The line's total, below zero for a refund."},
    {ORDER_FIELD(quantity), .kind = PARAM_COLUMN, .help = "With price, in place of amount."},
    {ORDER_FIELD(price), .kind = PARAM_COLUMN, .help = "The price of one unit."},
    {ORDER_FIELD(order), .kind = PARAM_COLUMN,
     .help = "The order's id. Without it, a customer's day is an order."},
    {ORDER_FIELD(item), .kind = PARAM_COLUMN, .help = "The item's id, for recommendations."},
    {ORDER_FIELD(item_name), .kind = PARAM_COLUMN, .help = "The item's description."},
    {ORDER_FIELD(exclude_items), .kind = PARAM_NAMES,
     .help = "Items that are never recommended, such as postage."},
    {ORDER_FIELD(as_of), .kind = PARAM_DATE,
     .help = "The day that recency counts to; later lines are left out. By default the last line's."},
};

static err_code plan(ml_spec *spec, err_info *err)
{
    const segments_params *params = spec->params;
    if (orders_are_named(&params->orders))
        return orders_plan(spec, &params->orders, err);
    orders_plan_check(spec);
    return roles_plan(spec, err);
}

static const ml_grouping grouping = {.number = "segment",
                                     .groups_table = "segments",
                                     .rows_table = "customers",
                                     .ungrouped_name = "No purchases"};

const ml_algorithm segments_algorithm = {
    .name = "segments",
    .summary =
        "Finds named customer segments, similar customers and recommendations, from a table of customers "
        "or from order lines.",
    .params = {specs, COUNT_OF(specs), sizeof(segments_params)},
    .guess = orders_guess,
    .plan = plan,
    .fit = segments_fit,
    .open = segments_open,
    .predict = segments_predict,
    .erase = recommender_erase,
    .grouping = &grouping,
    .views = segment_views,
    .view_count = SEGMENT_VIEWS,
};
