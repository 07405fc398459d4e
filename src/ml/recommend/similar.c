/* Similar customers: the cosine of what they bought, in which a rare item counts for more. Candidates are
 * the buyers of the customer's rarest items, and the likeliest of those are then measured exactly. */
#include "ml/recommend/model.h"

enum {
    MOST_VISITS = 16384, /* To an item's buyer, in one call. */
    FEWEST_MEASURED = 200,
    CUSTOMERS_PER_VISIT = 4, /* Up to this, a cell for every customer is cheaper than hashing. */
};

/* Gives the candidates with what the visits found of their similarity, up to a common factor. */
static err_code find_candidates(const recommender *r, size_t customer, arena *a, sums *out, err_info *err)
{
    size_t count = r->bought.sizes[customer], visits = 0, shared = 0;
    weighted *items = arena_copy(a, sparse_row(&r->bought, customer), count, sizeof *items);
    if (!items)
        return err_nomem(err);
    for (size_t i = 0; i < count; i++) {
        uint32_t item = items[i].id;
        if (r->buyers.sizes[item] > 1) {
            items[shared++] = (weighted){item, r->rarity[item]};
            visits += r->buyers.sizes[item];
        }
    }
    visits = size_min(visits, MOST_VISITS);
    shared = heaviest_first(items, shared, MOST_VISITS / 16);
    *out =
        r->bought.rows <= CUSTOMERS_PER_VISIT * visits ? sums_of_all(a, r->bought.rows) : sums_new(a, visits);
    TRY(arena_status(a, err));
    for (size_t i = 0; i < shared; i++) {
        const weighted *buyers = sparse_row(&r->buyers, items[i].id);
        size_t visited = size_min(r->buyers.sizes[items[i].id], visits);
        float weight = items[i].weight;
        for (size_t b = 0; b < visited; b++)
            out->cells[sums_place(out, buyers[b].id)].weight += weight;
        visits -= visited;
    }
    size_t kept = 0;
    for (size_t i = 0; i < out->count; i++) {
        weighted cell = out->cells[i];
        out->cells[kept] = (weighted){cell.id, cell.weight * r->inverse_norm[cell.id]};
        kept += (cell.weight > 0) & (cell.id != customer);
    }
    out->count = kept;
    return ERR_OK;
}

static err_code measure(const recommender *r, size_t customer, weighted *others, size_t count, arena *a,
                        err_info *err)
{
    uint8_t *owned = arena_zeroed(a, size_groups(r->item_count, 8), 1); /* A bit for each item. */
    if (!owned)
        return err_nomem(err);
    const weighted *own = sparse_row(&r->bought, customer);
    for (size_t i = 0; i < r->bought.sizes[customer]; i++)
        owned[own[i].id / 8] |= (uint8_t)(1U << own[i].id % 8);
    for (size_t k = 0; k < count; k++) {
        const weighted *theirs = sparse_row(&r->bought, others[k].id);
        float shared = 0;
        for (size_t i = 0; i < r->bought.sizes[others[k].id]; i++)
            shared += (float)(owned[theirs[i].id / 8] >> theirs[i].id % 8 & 1) * r->rarity[theirs[i].id];
        others[k].weight = fminf(shared * r->inverse_norm[customer] * r->inverse_norm[others[k].id], 1);
    }
    return ERR_OK;
}

err_code recommender_similar(const recommender *r, size_t customer, size_t depth, arena *a,
                             similar_customers *out, err_info *err)
{
    sums others;
    TRY(find_candidates(r, customer, a, &others, err));
    size_t count = heaviest(others.cells, others.count, size_max(depth, FEWEST_MEASURED));
    TRY(measure(r, customer, others.cells, count, a, err));
    count = heaviest_first(others.cells, count, depth);
    *out = (similar_customers){.customers = arena_array(a, count, sizeof *out->customers),
                               .similarities = arena_array(a, count, sizeof *out->similarities),
                               .count = count};
    TRY(arena_status(a, err));
    for (size_t i = 0; i < count; i++) {
        out->customers[i] = others.cells[i].id;
        out->similarities[i] = others.cells[i].weight;
    }
    return ERR_OK;
}
