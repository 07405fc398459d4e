/* Recommendations: the links of what someone has, summed, and a little for what sells. */
#include "ml/recommend/model.h"

enum { MOST_SOURCES = 256 }; /* The items of a history or a cart whose links are followed. */

/* What being the best seller is worth, and each earlier order of an item, beside the weights of links. */
static const float POPULARITY_WORTH = 0.002F, REPEAT_WORTH = 0.2F;

/* Below this trend an item is not said to sell well. */
static const float FADING_TREND = 0.25F;

typedef struct {
    const recommender *r;
    const weighted *owned; /* Heaviest first. */
    size_t owned_count;
    bool offers_owned;

    sums scores;       /* The owned items come first. */
    size_t owned_end;  /* Where they end. */
    weighted *reasons; /* For each score, the owned item that gave the most to it, and how much. */
} offering;

static void credit(offering *o, uint32_t item, uint32_t source, float amount)
{
    size_t place = sums_place(&o->scores, item);
    o->scores.cells[place].weight += amount;
    if (amount > o->reasons[place].weight)
        o->reasons[place] = (weighted){source, amount};
}

static err_code score_items(offering *o, size_t depth, arena *a, err_info *err)
{
    const recommender *r = o->r;
    size_t sources = size_min(o->owned_count, MOST_SOURCES), most = o->owned_count + depth;
    for (size_t i = 0; i < sources; i++)
        most += r->links.sizes[o->owned[i].id];
    most = size_min(most, r->item_count);
    o->scores = sums_new(a, most);
    o->reasons = arena_zeroed(a, most, sizeof *o->reasons);
    TRY(arena_status(a, err));

    for (size_t i = 0; i < o->owned_count; i++) {
        weighted own = o->owned[i];
        credit(o, own.id, own.id, REPEAT_WORTH * own.weight * fminf(r->trend[own.id], 1));
    }
    o->owned_end = o->scores.count;
    for (size_t i = 0; i < sources; i++) {
        weighted own = o->owned[i];
        const weighted *links = sparse_row(&r->links, own.id);
        float freshness = fminf(own.weight, 1);
        for (size_t k = 0; k < r->links.sizes[own.id]; k++)
            credit(o, links[k].id, own.id, freshness * links[k].weight);
    }
    /* Any other item without links would rank below all of these. */
    for (size_t i = 0, added = 0; i < r->seller_count && added < depth; i++)
        added += sums_place(&o->scores, r->sellers[i].id) >= o->owned_end;
    return ERR_OK;
}

static span explain(offering *o, weighted offer, arena *a)
{
    const recommender *r = o->r;
    size_t place = sums_place(&o->scores, offer.id);
    if (place < o->owned_end)
        return span_of("Bought before");
    if (o->scores.cells[place].weight <= POPULARITY_WORTH * r->popularity[offer.id])
        return span_of(r->trend[offer.id] < FADING_TREND ? "Also sold here" : "Selling well now");
    uint32_t source = o->reasons[place].id;
    span name = column_text(column_is_missing(r->names, source) ? r->ids : r->names, source);
    const char *text = arena_printf(a, "Often bought with %.*s", (int)name.size, name.data);
    return span_of(text ? text : "");
}

static err_code make_offers(offering *o, size_t depth, arena *a, table **out, err_info *err)
{
    const recommender *r = o->r;
    depth = size_min(depth, r->item_count);
    TRY(score_items(o, depth, a, err));
    weighted *offers = arena_array(a, o->scores.count, sizeof *offers);
    if (!offers)
        return err_nomem(err);
    size_t count = 0;
    for (size_t i = o->offers_owned ? 0 : o->owned_end; i < o->scores.count; i++) {
        weighted item = o->scores.cells[i];
        offers[count++] = (weighted){item.id, item.weight + POPULARITY_WORTH * r->popularity[item.id]};
    }
    count = heaviest_first(offers, count, depth);

    *out = table_new(a, count);
    column *ids = table_add(*out, "item", COLUMN_TEXT), *names = table_add(*out, "name", COLUMN_TEXT);
    column *scores = table_add(*out, "score", COLUMN_FLOAT),
           *because = table_add(*out, "because", COLUMN_TEXT);
    TRY(arena_status(a, err));
    for (size_t i = 0; i < count; i++) {
        column_push_cell(a, ids, r->ids, offers[i].id);
        column_push_cell(a, names, r->names, offers[i].id);
        scores->floats[i] = offers[i].weight / offers[0].weight;
        column_push_text(a, because, explain(o, offers[i], a));
    }
    return arena_status(a, err);
}

err_code recommend_for_customer(const recommender *r, size_t customer, bool include_bought, size_t depth,
                                arena *a, table **out, err_info *err)
{
    offering o = {.r = r,
                  .owned = sparse_row(&r->bought, customer),
                  .owned_count = r->bought.sizes[customer],
                  .offers_owned = include_bought};
    return make_offers(&o, depth, a, out, err);
}

/* The name of an item in a cart, where a whole number stands for its digits; null if it is neither. */
static const char *cart_name(const json_t *item, arena *a)
{
    if (json_is_integer(item))
        return arena_printf(a, "%" JSON_INTEGER_FORMAT, json_integer_value(item));
    return json_string_value(item);
}

static err_code refuse_cart(err_info *err)
{
    return err_field(err, "items", "items must be a list of item ids, such as [\"A12\"]. It may be empty.");
}

err_code recommend_for_cart(const recommender *r, const json_t *items, size_t depth, arena *a, table **out,
                            err_info *err)
{
    if (items && !json_is_array(items))
        return refuse_cart(err);
    sums cart = sums_new(a, size_min(json_array_size(items), r->item_count));
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *name = cart_name(json_array_get(items, i), a);
        TRY(arena_status(a, err));
        if (!name)
            return refuse_cart(err);
        size_t item = item_index_find(r->index, span_of(name), a);
        if (item != NOT_FOUND)
            cart.cells[sums_place(&cart, (uint32_t)item)].weight = 1;
    }
    TRY(arena_status(a, err));
    offering o = {.r = r, .owned = cart.cells, .owned_count = cart.count};
    return make_offers(&o, depth, a, out, err);
}
