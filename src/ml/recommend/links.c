/* Each item's buyers are predicted from its nearest items, by a ridge regression with no negative weights.
 * Unlike plain similarity, that shares the credit among items that say the same thing; unlike one regression
 * on the whole catalogue, its cost is linear in the items. */
#include "ml/recommend/links.h"

enum {
    LONGEST_PROFILE = 400, /* Of a shopper's items, since their pairs cost the square. */
    LONGEST_BASKET = 100,  /* The same for a guest's order. */
    MOST_PREDICTORS = 64,
    MOST_OVERLAPS = 256, /* Kept for an item; fewer in a catalogue that would pass the budget. */
    FEWEST_OVERLAPS = 24,
    OVERLAP_BUDGET = 4000000,
    MOST_LINKS = 128,
    SWEEPS = 6,
    GRAIN = 32,
};

/* The first is in units of the item's own mass, the others of the mean mass. */
static const float OWN_RIDGE = 2, SHARED_RIDGE = 5, COSINE_SHRINKAGE = 0.2F;

/* One thread's space, with an entry for each item. `totals` and `places` are all 0 between items. */
typedef struct {
    float *totals;
    weighted *met;
    uint8_t *places; /* Among the predictors, from 1. */
} workspace;

typedef struct {
    const shop_history *history;
    sparse buyers;
    float *mass; /* An item's overlap with itself. */
    float mean_mass;
    float *inverse_norm;
    size_t width;
    sparse overlaps;   /* Dot products with the nearest items, of which the predictors come first. */
    sparse predictors; /* With their weights. */
    workspace *spaces;
} learning;

/* Tastes fade twice as fast as a customer's own history, and one who buys everything says little about each
 * pair. A guest's single order says less again. */
static void weigh_shoppers(shop_history *history)
{
    sparse *bought = &history->bought;
    for (size_t row = 0; row < bought->rows; row++) {
        bool is_guest = row >= history->customer_count;
        float scale = 1 / sqrtf((float)size_max(bought->sizes[row], 1));
        if (!is_guest)
            scale = sqrtf(scale);
        bought->sizes[row] =
            (uint32_t)size_min(bought->sizes[row], is_guest ? LONGEST_BASKET : LONGEST_PROFILE);
        weighted *cells = sparse_row(bought, row);
        for (size_t i = 0; i < bought->sizes[row]; i++) {
            float freshness = fminf(fmaxf(cells[i].weight, 1e-3F), 1);
            cells[i].weight = scale * freshness * freshness;
        }
    }
}

static void measure_items(learning *l)
{
    double total = 0, sold = 0;
    for (size_t item = 0; item < l->buyers.rows; item++) {
        const weighted *buyers = sparse_row(&l->buyers, item);
        double mass = 0;
        for (size_t i = 0; i < l->buyers.sizes[item]; i++)
            mass += (double)buyers[i].weight * buyers[i].weight;
        l->mass[item] = (float)mass;
        total += mass;
        sold += mass > 0;
    }
    l->mean_mass = sold > 0 ? (float)(total / sold) : 1;
    for (size_t item = 0; item < l->buyers.rows; item++)
        l->inverse_norm[item] = 1 / sqrtf(l->mass[item] + COSINE_SHRINKAGE * l->mean_mass);
}

/* Sums the item's overlaps in `totals`, and gives the number of terms. */
static size_t sum_overlaps(const learning *l, size_t item, float *totals)
{
    const sparse *bought = &l->history->bought;
    const weighted *buyers = sparse_row(&l->buyers, item);
    size_t terms = 0;
    for (size_t b = 0; b < l->buyers.sizes[item]; b++) {
        weighted buyer = buyers[b];
        const weighted *cells = sparse_row(bought, buyer.id);
        size_t size = bought->sizes[buyer.id];
        for (size_t i = 0; i < size; i++)
            totals[cells[i].id] += buyer.weight * cells[i].weight;
        terms += size;
    }
    totals[item] = 0;
    return terms;
}

/* Moves an overlap from `totals` to `met`, if there is one. A branch would often be mispredicted. */
static inline size_t collect(workspace w, uint32_t other, size_t count)
{
    float total = w.totals[other];
    w.met[count] = (weighted){other, total};
    w.totals[other] = 0;
    return count + (total != 0);
}

/* Goes through the catalogue or through the buyers again, whichever is shorter. */
static size_t collect_overlaps(const learning *l, size_t item, size_t terms, workspace w)
{
    const sparse *bought = &l->history->bought;
    size_t count = 0;
    if (terms >= l->history->item_count) {
        for (uint32_t other = 0; other < l->history->item_count; other++)
            count = collect(w, other, count);
        return count;
    }
    for (size_t b = 0; b < l->buyers.sizes[item]; b++) {
        uint32_t buyer = sparse_row(&l->buyers, item)[b].id;
        for (size_t i = 0; i < bought->sizes[buyer]; i++)
            count = collect(w, sparse_row(bought, buyer)[i].id, count);
    }
    return count;
}

static void find_overlaps(void *context, slice s)
{
    learning *l = context;
    workspace w = l->spaces[s.worker];
    for (size_t item = s.begin; item < s.end; item++) {
        size_t count = collect_overlaps(l, item, sum_overlaps(l, item, w.totals), w);
        for (size_t i = 0; i < count; i++)
            w.met[i].weight *= l->inverse_norm[w.met[i].id];
        size_t kept = heaviest(w.met, count, l->width);
        heaviest_first(w.met, kept, MOST_PREDICTORS);
        for (const weighted *m = w.met; m < w.met + kept; m++)
            sparse_push(&l->overlaps, item, (weighted){m->id, m->weight / l->inverse_norm[m->id]});
    }
}

/* The overlaps of an item's predictors with one another, by their places; 0 where neither kept it. Column 0
 * takes those with other items, which spares a branch. */
typedef struct {
    float at[MOST_PREDICTORS + 1][MOST_PREDICTORS + 1];
} gram;

static void gather_gram(const learning *l, const weighted *near, size_t count, uint8_t *places, gram *g)
{
    for (size_t p = 1; p <= count; p++)
        places[near[p - 1].id] = (uint8_t)p;
    for (size_t p = 1; p <= count; p++) {
        const weighted *cells = sparse_row(&l->overlaps, near[p - 1].id);
        memset(g->at[p], 0, sizeof g->at[p]);
        for (size_t i = 0, size = l->overlaps.sizes[near[p - 1].id]; i < size; i++)
            g->at[p][places[cells[i].id]] = cells[i].weight;
    }
    for (size_t p = 1; p <= count; p++) {
        places[near[p - 1].id] = 0;
        for (size_t q = 1; q < p; q++)
            g->at[p][q] = g->at[q][p] = g->at[p][q] > g->at[q][p] ? g->at[p][q] : g->at[q][p];
    }
}

/* Coordinate descent. No term is negative, so the weights stay bounded though some overlaps are left out. */
static void regress(learning *l, size_t item, uint8_t *places)
{
    const weighted *near = sparse_row(&l->overlaps, item);
    size_t count = size_min(l->overlaps.sizes[item], MOST_PREDICTORS);
    gram g;
    gather_gram(l, near, count, places, &g);
    float weights[MOST_PREDICTORS] = {}, explained[MOST_PREDICTORS] = {};
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t p = 0; p < count; p++) {
            float diagonal = (1 + OWN_RIDGE) * l->mass[near[p].id] + SHARED_RIDGE * l->mean_mass;
            float rest = near[p].weight - explained[p];
            float weight = rest > 0 ? rest / diagonal : 0, step = weight - weights[p];
            if (step == 0)
                continue;
            weights[p] = weight;
            for (size_t q = 0; q < MOST_PREDICTORS; q++)
                explained[q] += step * g.at[p + 1][q + 1];
        }
    }
    for (size_t p = 0; p < count; p++)
        if (weights[p] > 0)
            sparse_push(&l->predictors, item, (weighted){near[p].id, weights[p] * l->history->trend[item]});
}

static void regress_items(void *context, slice s)
{
    learning *l = context;
    for (size_t item = s.begin; item < s.end; item++)
        regress(l, item, l->spaces[s.worker].places);
}

static err_code prepare(learning *l, size_t threads, arena *a, err_info *err)
{
    size_t items = l->history->item_count;
    l->width = size_max(size_min(OVERLAP_BUDGET / size_max(items, 1), MOST_OVERLAPS), FEWEST_OVERLAPS);
    l->mass = arena_array(a, items, sizeof *l->mass);
    l->inverse_norm = arena_array(a, items, sizeof *l->inverse_norm);
    l->spaces = arena_array(a, threads, sizeof *l->spaces);
    for (size_t i = 0; l->spaces && i < threads; i++)
        l->spaces[i] = (workspace){.totals = arena_zeroed(a, items, sizeof(float)),
                                   .met = arena_array(a, items, sizeof(weighted)),
                                   .places = arena_zeroed(a, items, sizeof(uint8_t))};
    TRY(arena_status(a, err));
    TRY(sparse_transpose(&l->history->bought, items, a, &l->buyers, err));
    TRY(sparse_of_width(a, items, l->width, &l->overlaps, err));
    return sparse_of_width(a, items, size_min(l->width, MOST_PREDICTORS), &l->predictors, err);
}

err_code links_learn(shop_history *history, team *t, arena *a, sparse *out, err_info *err)
{
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    learning l = {.history = history};
    weigh_shoppers(history);
    TRY(prepare(&l, team_size(t), scratch, err));
    measure_items(&l);
    TRY(parallel_for(t, history->item_count, GRAIN, find_overlaps, &l, err));
    team_advance(t, 0.7);
    TRY(parallel_for(t, history->item_count, GRAIN, regress_items, &l, err));
    TRY(sparse_transpose(&l.predictors, history->item_count, a, out, err));
    arena_free(scratch);
    for (size_t item = 0; item < out->rows; item++)
        out->sizes[item] = (uint32_t)heaviest(sparse_row(out, item), out->sizes[item], MOST_LINKS);
    return ERR_OK;
}
