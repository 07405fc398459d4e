#include "ml/recommend/history.h"

#include "base/text.h"

enum {
    SHORTEST_HORIZON = 28, /* Days. */
    LONGEST_HORIZON = 730,
    OLDEST_AGE = 20 * LONGEST_HORIZON, /* Older lines count as this old. */
    ENOUGH_SALES = 200,                /* "Now" reaches back over this many lines, to be more than noise. */
};

/* Some of the dataset's lines. */
typedef struct {
    uint32_t *rows;
    size_t count;
} selection;

/* What a line weighs, by its age in days. */
typedef struct {
    int32_t last_day;
    float remembered[OLDEST_AGE + 1]; /* In a shopper's history. */
    float usual[OLDEST_AGE + 1];      /* In an item's usual sales. */
    float now[OLDEST_AGE + 1];        /* In its sales now. */
} fading;

typedef struct {
    const purchases *lines;
    groups items;
    selection sold;
    fading *fading;
    double *usual_sales, *sales_now; /* Of each item. */
    arena *scratch;
} gathering;

static err_code mark_excluded(const gathering *g, ml_draft *draft, bool *excluded, err_info *err)
{
    const json_t *names = g->lines->exclude_items;
    if (json_array_size(names) == 0)
        return ERR_OK;
    const item_index *index = item_index_new(g->scratch, g->items.ids);
    if (!index)
        return err_nomem(err);
    size_t unknown = 0;
    const char *example = nullptr;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        size_t item = item_index_find(index, span_of(name), g->scratch);
        if (item != NOT_FOUND)
            excluded[item] = true;
        else if (unknown++ == 0)
            example = name;
    }
    if (unknown > 0)
        draft_warn(draft, "No line holds %zu of exclude_items, such as '%s'.", unknown, example);
    return arena_status(g->scratch, err);
}

static err_code select_sales(gathering *g, ml_draft *draft, err_info *err)
{
    bool *excluded = arena_zeroed(g->scratch, g->items.count, sizeof *excluded);
    g->sold.rows = arena_array(g->scratch, g->lines->lines, sizeof *g->sold.rows);
    if (!excluded || !g->sold.rows)
        return err_nomem(err);
    TRY(mark_excluded(g, draft, excluded, err));
    for (uint32_t row = 0; row < g->lines->lines; row++) {
        uint32_t item = g->items.of_row[row];
        if (g->lines->counts[row] && item != NO_GROUP && !excluded[item])
            g->sold.rows[g->sold.count++] = row;
    }
    return ERR_OK;
}

/* Sorts the sales by `key`, which is below `key_count` or else the NO_GROUP that goes last. Ties keep their
 * order. */
static err_code sort_sales(gathering *g, const uint32_t *key, size_t key_count, err_info *err)
{
    arena *a = arena_child(g->scratch);
    uint32_t *next = a ? arena_zeroed(a, key_count + 2, sizeof *next) : nullptr;
    const uint32_t *rows = a ? arena_copy(a, g->sold.rows, g->sold.count, sizeof *rows) : nullptr;
    if (!next || !rows)
        return err_nomem(err);
    for (size_t i = 0; i < g->sold.count; i++)
        next[size_min(key[rows[i]], key_count) + 1]++;
    for (size_t k = 0; k < key_count; k++)
        next[k + 1] += next[k];
    for (size_t i = 0; i < g->sold.count; i++)
        g->sold.rows[next[size_min(key[rows[i]], key_count)]++] = rows[i];
    arena_free(a);
    return ERR_OK;
}

static size_t age_of(const gathering *g, uint32_t row)
{
    return size_min((size_t)((int64_t)g->fading->last_day - g->lines->day[row]), OLDEST_AGE);
}

/* The age that the newest `count` lines do not pass. */
static double age_of_newest(const uint32_t *lines_of_age, size_t count)
{
    size_t age = 0;
    for (size_t seen = lines_of_age[0]; seen < count; seen += lines_of_age[age])
        age++;
    return (double)age;
}

/* Never 0, so that the oldest purchase is still one. */
static float faded(size_t age, double half_life)
{
    return exp2f(-(float)fmin((double)age / half_life, 24));
}

/* The half-lives follow the horizon: twice the median age, which is the length of a steady shop's history
 * and pays no heed to a stray date. */
static err_code choose_fading(gathering *g, err_info *err)
{
    fading *f = g->fading = arena_array(g->scratch, 1, sizeof *f);
    uint32_t *lines_of_age = arena_zeroed(g->scratch, OLDEST_AGE + 1, sizeof *lines_of_age);
    if (!f || !lines_of_age)
        return err_nomem(err);
    f->last_day = INT32_MIN;
    for (size_t i = 0; i < g->sold.count; i++)
        if (g->lines->day[g->sold.rows[i]] > f->last_day)
            f->last_day = g->lines->day[g->sold.rows[i]];
    for (size_t i = 0; i < g->sold.count; i++)
        lines_of_age[age_of(g, g->sold.rows[i])]++;

    double median_age = age_of_newest(lines_of_age, g->sold.count / 2);
    double horizon = fmin(fmax(2 * median_age, SHORTEST_HORIZON), LONGEST_HORIZON);
    double enough = age_of_newest(lines_of_age, size_min(ENOUGH_SALES, g->sold.count / 8));
    double now = fmin(fmax(sqrt(horizon) / 2.5, enough), horizon / 4);
    for (size_t age = 0; age <= OLDEST_AGE; age++) {
        f->remembered[age] = faded(age, horizon);
        f->usual[age] = faded(age, horizon / 2);
        f->now[age] = faded(age, now);
    }
    return ERR_OK;
}

/* A customer, else a guest's order, else NO_GROUP. */
static uint32_t shopper_of(const purchases *lines, uint32_t row)
{
    if (lines->customer[row] != NO_GROUP || lines->order[row] == NO_GROUP)
        return lines->customer[row];
    return (uint32_t)lines->customer_count + lines->order[row];
}

/* Where an item was last met. */
typedef struct {
    uint32_t shopper, order, place;
} sighting;

/* Takes the sales by customer and then by order, so that each shopper's and each order's stand together. */
static err_code add_up_sales(gathering *g, sparse *bought, err_info *err)
{
    sighting *sightings = arena_array(g->scratch, g->items.count, sizeof *sightings);
    if (!sightings)
        return err_nomem(err);
    for (size_t item = 0; item < g->items.count; item++)
        sightings[item] = (sighting){NO_GROUP, NO_GROUP, 0};
    for (size_t i = 0; i < g->sold.count; i++) {
        uint32_t row = g->sold.rows[i], item = g->items.of_row[row];
        uint32_t shopper = shopper_of(g->lines, row), order = g->lines->order[row];
        sighting *last = &sightings[item];
        if (order != NO_GROUP && last->order == order && last->shopper == shopper)
            continue;
        size_t age = age_of(g, row);
        g->usual_sales[item] += g->fading->usual[age];
        g->sales_now[item] += g->fading->now[age];
        if (shopper == NO_GROUP)
            continue;
        if (bought->sizes[shopper] == 0)
            bought->starts[shopper] = i;
        if (last->shopper != shopper) {
            *last = (sighting){.shopper = shopper, .place = bought->sizes[shopper]};
            sparse_push(bought, shopper, (weighted){item, 0});
        }
        last->order = order;
        sparse_row(bought, shopper)[last->place].weight += g->fading->remembered[age];
    }
    return ERR_OK;
}

static void sort_purchases(void *context, slice s)
{
    const sparse *bought = context;
    for (size_t row = s.begin; row < s.end; row++)
        heaviest_first(sparse_row(bought, row), bought->sizes[row], bought->sizes[row]);
}

static void rate_items(const gathering *g, shop_history *out)
{
    double best = 0, all_now = 0, all_usual = 0;
    for (size_t item = 0; item < g->items.count; item++) {
        best = fmax(best, g->sales_now[item]);
        all_now += g->sales_now[item];
        all_usual += g->usual_sales[item];
    }
    for (size_t item = 0; item < g->items.count; item++) {
        if (g->sales_now[item] == 0)
            continue;
        /* One more usual sale keeps an item's first from making it a craze. */
        double usual_share = (g->usual_sales[item] + 1) / all_usual;
        out->trend[item] = (float)(g->sales_now[item] / all_now / usual_share);
        out->popularity[item] = (float)(g->sales_now[item] / best);
    }
}

/* The commonest of the descriptions of `rows`, or NO_GROUP. `uses` is all 0 before and after. */
static uint32_t commonest_description(const groups *descriptions, selection rows, uint32_t *uses)
{
    uint32_t best = NO_GROUP;
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t description = descriptions->of_row[rows.rows[i]];
        if (description == NO_GROUP)
            continue;
        uses[description]++;
        if (best == NO_GROUP || uses[description] > uses[best])
            best = description;
    }
    for (size_t i = 0; i < rows.count; i++)
        if (descriptions->of_row[rows.rows[i]] != NO_GROUP)
            uses[descriptions->of_row[rows.rows[i]]] = 0;
    return best;
}

static err_code name_items(gathering *g, arena *a, shop_history *out, err_info *err)
{
    groups descriptions = {};
    if (g->lines->item_name) {
        TRY(groups_find(g->lines->item_name, g->scratch, &descriptions, err));
        TRY(sort_sales(g, g->items.of_row, g->items.count, err));
    }
    uint32_t *uses = arena_zeroed(g->scratch, descriptions.count, sizeof *uses);
    if (!uses)
        return err_nomem(err);
    out->ids = column_new(a, "item", COLUMN_TEXT, 0);
    out->names = column_new(a, "name", COLUMN_TEXT, 0);
    for (size_t item = 0, next = 0; item < g->items.count; item++) {
        selection own = {g->sold.rows + next, 0};
        for (; descriptions.ids && next < g->sold.count && g->items.of_row[g->sold.rows[next]] == item;
             next++)
            own.count++;
        char spelled[NUMBER_TEXT_MAX];
        column_push_text(a, out->ids, column_spell(g->items.ids, item, spelled));
        uint32_t name = commonest_description(&descriptions, own, uses);
        if (name == NO_GROUP)
            column_push_missing(a, out->names);
        else
            column_push_text(a, out->names, text_trim(column_spell(descriptions.ids, name, spelled)));
    }
    return arena_status(a, err);
}

err_code history_gather(ml_training *training, const purchases *lines, shop_history *out, err_info *err)
{
    arena *a = training->scratch;
    gathering g = {.lines = lines, .scratch = arena_child(a)};
    if (!g.scratch)
        return err_nomem(err);
    TRY(groups_find_items(lines->item, g.scratch, &g.items, err));
    *out = (shop_history){.item_count = g.items.count,
                          .customer_count = lines->customer_count,
                          .popularity = arena_zeroed(a, g.items.count, sizeof(float)),
                          .trend = arena_zeroed(a, g.items.count, sizeof(float))};
    g.usual_sales = arena_zeroed(g.scratch, g.items.count, sizeof(double));
    g.sales_now = arena_zeroed(g.scratch, g.items.count, sizeof(double));
    if (!out->popularity || !out->trend || !g.usual_sales || !g.sales_now)
        return err_nomem(err);

    TRY(select_sales(&g, &training->draft, err));
    TRY(choose_fading(&g, err));
    TRY(sort_sales(&g, lines->order, lines->order_count, err));
    TRY(sort_sales(&g, lines->customer, lines->customer_count, err));
    TRY(sparse_new(a, lines->customer_count + lines->order_count, g.sold.count, &out->bought, err));
    TRY(add_up_sales(&g, &out->bought, err));
    TRY(parallel_for(training->team, out->bought.rows, 256, sort_purchases, &out->bought, err));
    rate_items(&g, out);
    TRY(name_items(&g, training->draft.arena, out, err));
    arena_free(g.scratch);
    return ERR_OK;
}
