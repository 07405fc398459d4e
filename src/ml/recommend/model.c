#include "ml/recommend/model.h"

#include "ml/recommend/links.h"

static const char ITEMS[] = "_items", LINKS[] = "_item_links", PURCHASES[] = "_purchases";

static void store_floats(table *t, const char *name, const float *values)
{
    column *c = table_add(t, name, COLUMN_FLOAT);
    if (c && c->rows > 0)
        memcpy(c->floats, values, c->rows * sizeof *values);
}

err_code recommender_fit(ml_training *training, const purchases *bought, err_info *err)
{
    if (!bought->item)
        return ERR_OK;
    ml_draft *draft = &training->draft;
    shop_history history;
    TRY(history_gather(training, bought, &history, err));
    table *items = draft_add_table(draft, ITEMS, history.item_count);
    table_attach(items, history.ids);
    table_attach(items, history.names);
    store_floats(items, "popularity", history.popularity);
    store_floats(items, "trend", history.trend);
    sparse_store(&history.bought, history.customer_count, draft, PURCHASES);
    team_advance(training->team, 0.3);

    sparse links;
    TRY(links_learn(&history, training->team, training->scratch, &links, err));
    sparse_store(&links, links.rows, draft, LINKS);
    team_advance(training->team, 1);
    return draft_status(draft, err);
}

static err_code load_floats(const ml_artifact *artifact, const char *name, const float **out, err_info *err)
{
    const column *c;
    TRY(artifact_column(artifact, ITEMS, name, COLUMN_FLOAT, &c, err));
    *out = c->floats;
    for (size_t item = 0; item < c->rows; item++)
        if (!weight_is_sound(c->floats[item]))
            return artifact_damaged(ITEMS, err);
    return ERR_OK;
}

static err_code load_items(ml_opening *opening, recommender *r, err_info *err)
{
    TRY(artifact_column(opening->artifact, ITEMS, "item", COLUMN_TEXT, &r->ids, err));
    TRY(artifact_column(opening->artifact, ITEMS, "name", COLUMN_TEXT, &r->names, err));
    TRY(load_floats(opening->artifact, "popularity", &r->popularity, err));
    TRY(load_floats(opening->artifact, "trend", &r->trend, err));
    r->item_count = r->ids->rows;
    r->index = item_index_new(opening->arena, r->ids);
    r->sellers = arena_array(opening->arena, r->item_count, sizeof *r->sellers);
    if (!r->index || !r->sellers)
        return err_nomem(err);
    for (uint32_t item = 0; item < r->item_count; item++)
        if (r->popularity[item] > 0)
            r->sellers[r->seller_count++] = (weighted){item, r->popularity[item]};
    heaviest_first(r->sellers, r->seller_count, r->seller_count);
    return ERR_OK;
}

static err_code index_buyers(recommender *r, arena *a, err_info *err)
{
    TRY(sparse_transpose(&r->bought, r->item_count, a, &r->buyers, err));
    r->rarity = arena_array(a, r->item_count, sizeof *r->rarity);
    r->inverse_norm = arena_array(a, r->bought.rows, sizeof *r->inverse_norm);
    if (!r->rarity || !r->inverse_norm)
        return err_nomem(err);
    for (size_t item = 0; item < r->item_count; item++) {
        double idf = log1p((double)r->bought.rows / (double)size_max(r->buyers.sizes[item], 1));
        r->rarity[item] = (float)(idf * idf);
    }
    for (size_t customer = 0; customer < r->bought.rows; customer++) {
        const weighted *cells = sparse_row(&r->bought, customer);
        double square = 0;
        for (size_t i = 0; i < r->bought.sizes[customer]; i++)
            square += r->rarity[cells[i].id];
        r->inverse_norm[customer] = square > 0 ? (float)(1 / sqrt(square)) : 0;
    }
    return ERR_OK;
}

err_code recommender_open(ml_opening *opening, size_t customer_count, const recommender **out, err_info *err)
{
    *out = nullptr;
    if (!artifact_find(opening->artifact, ITEMS) && !artifact_find(opening->artifact, PURCHASES))
        return ERR_OK;
    recommender *r = arena_zeroed(opening->arena, 1, sizeof *r);
    if (!r)
        return err_nomem(err);
    TRY(load_items(opening, r, err));
    TRY(sparse_load(opening, PURCHASES, customer_count, r->item_count, &r->bought, err));
    TRY(sparse_load(opening, LINKS, r->item_count, r->item_count, &r->links, err));
    TRY(index_buyers(r, opening->arena, err));
    *out = r;
    return ERR_OK;
}

err_code recommender_erase(ml_erasing *erasing, err_info *err)
{
    return erasing_drop_rows(erasing, PURCHASES, err);
}
