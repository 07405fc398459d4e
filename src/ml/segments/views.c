/* Similar customers and recommendations. */
#include "base/text.h"
#include "ml/cart.h"
#include "ml/segments/lookalikes.h"
#include "ml/segments/segments.h"

static err_code similar(const void *state, const ml_view_request *request, size_t row, arena *a, table **out,
                        err_info *err)
{
    const segments_model *model = state;
    similar_customers found = {};
    if (model->recommender)
        TRY(recommender_similar(model->recommender, row, request->depth, a, &found, err));
    if (found.count == 0)
        TRY(lookalikes_find(model->positions, row, request->depth, a, &found, err));

    *out = table_new(a, found.count);
    static const char *const shown[] = {"id", "segment", "name"};
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        table_attach(*out,
                     column_take(a, table_find(model->customers, shown[i]), found.customers, found.count));
    table_share(*out, "similarity",
                &(column){.type = COLUMN_FLOAT, .rows = found.count, .floats = found.similarities});
    return ERR_OK;
}

static err_code check_has_items(const segments_model *model, err_info *err)
{
    if (model->recommender)
        return ERR_OK;
    return err_field(
        err, "item",
        "Recommendations need to know what each customer bought. Train the model on order lines, "
        "and name their 'item' column in 'params'.");
}

static err_code recommend_to_customer(const void *state, const ml_view_request *request, size_t row, arena *a,
                                      table **out, err_info *err)
{
    const segments_model *model = state;
    bool include_bought = false;
    TRY(check_has_items(model, err));
    if (request->option_count > 0) /* It takes only one. */
        TRY(option_read_flag(request->options[0], &include_bought, err));
    return recommend_for_customer(model->recommender, row, include_bought, request->depth, a, out, err);
}

static err_code recommend_to_cart(const void *state, const ml_view_request *request,
                                  [[maybe_unused]] size_t row, arena *a, table **out, err_info *err)
{
    const segments_model *model = state;
    const json_t *items;
    TRY(check_has_items(model, err));
    TRY(cart_read(request->body, a, &items, err));
    return recommend_for_cart(model->recommender, items, request->depth, a, out, err);
}

static const char *const recommendation_options[] = {"include_bought", nullptr};

const ml_view segment_views[SEGMENT_VIEWS] = {
    {"customers", "similar", .run = similar},
    {"customers", "recommendations", .options = recommendation_options, .run = recommend_to_customer},
    {.name = "recommendations", .run = recommend_to_cart},
};
