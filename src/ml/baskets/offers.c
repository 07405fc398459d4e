/* The rules are sorted by their `if`, so those that begin alike stand together, as under a node of a trie.
 * The search enters only the ranges whose beginning the cart holds. */
#include "ml/baskets/offers.h"

#include <stdlib.h>

enum { NO_ITEM = -1 };

/* What is known of an item: one of these, or else FIRST_OFFER plus its place among the offers. */
enum { UNMET, IN_CART, FIRST_OFFER };

typedef struct {
    int64_t rank;
    size_t rule;
} offer;

typedef struct {
    const rule_tables *rules;
    const int64_t *cart;
    size_t cart_size, depth;
    uint32_t *states; /* For each of the ruled items. */
    offer *offers;
    size_t offer_count;
    int64_t cutoff; /* `depth` items have a rule of this rank or better. */
} matching;

static int64_t if_item(const rule_tables *rules, size_t rule, size_t position)
{
    size_t at = rules->if_offsets[rule] + position;
    return at < rules->if_offsets[rule + 1] ? rules->if_items[at] : NO_ITEM;
}

/* The first rule of the range with `item` or a later one at that position. It gallops, as most are near. */
static size_t seek_rule(const rule_tables *rules, size_t begin, size_t end, size_t position, int64_t item)
{
    size_t step = 1;
    for (; begin + step <= end && if_item(rules, begin + step - 1, position) < item; step *= 2)
        begin += step;
    end = size_min(end, begin + step - 1);
    while (begin < end) {
        size_t middle = (begin + end) / 2;
        if (if_item(rules, middle, position) < item)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

/* Takes the rules of one `if`, which come best first and name each item once. */
static void take_rules(matching *m, size_t begin, size_t end)
{
    size_t taken = 0;
    for (size_t rule = begin; rule < end && m->rules->ranks[rule] < m->cutoff; rule++) {
        uint32_t *state = &m->states[m->rules->thens[rule]];
        if (*state == IN_CART)
            continue;
        offer found = {m->rules->ranks[rule], rule};
        if (*state == UNMET) {
            *state = FIRST_OFFER + (uint32_t)m->offer_count;
            m->offers[m->offer_count++] = found;
        } else if (found.rank < m->offers[*state - FIRST_OFFER].rank) {
            m->offers[*state - FIRST_OFFER] = found;
        }
        if (++taken == m->depth)
            m->cutoff = found.rank;
    }
}

/* The cart holds the first `position` items of each `if` in the range. */
static void match_range(matching *m, size_t begin, size_t end, size_t position)
{
    size_t rule = seek_rule(m->rules, begin, end, position, 0);
    take_rules(m, begin, rule);
    for (size_t held = 0; held < m->cart_size && rule < end; held++) {
        int64_t item = m->cart[held];
        if (item < if_item(m->rules, rule, position))
            continue;
        size_t first = seek_rule(m->rules, rule, end, position, item);
        rule = seek_rule(m->rules, first, end, position, item + 1);
        if (first < rule && position + 1 < LONGEST_ITEMSET)
            match_range(m, first, rule, position + 1);
    }
}

static int compare_items(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int compare_offers(const void *left, const void *right)
{
    return compare_items(&((const offer *)left)->rank, &((const offer *)right)->rank);
}

typedef struct {
    table *table;
    column *items, *scores, *because, *reasons;
} offer_table;

/* Ends a row whose reasons are already pushed. */
static void push_offer(const offer_table *t, span name, double score)
{
    arena *a = t->table->arena;
    column_push_text(a, t->items, name);
    column_push_number(a, t->scores, score);
    column_end_row(a, t->because);
    t->table->rows++;
}

/* A best seller's score is held down to the one before it, so that scores never rise. */
static void push_offers(const matching *m, const offer_table *t)
{
    const rule_tables *rules = m->rules;
    double score = 1;
    for (size_t i = 0; i < size_min(m->offer_count, m->depth); i++) {
        size_t rule = m->offers[i].rule;
        for (size_t at = rules->if_offsets[rule]; at < rules->if_offsets[rule + 1]; at++)
            column_push_cell(t->table->arena, t->reasons, rules->names, (size_t)rules->if_items[at]);
        score = rules->confidences[m->offers[i].rank];
        push_offer(t, column_text(rules->names, (size_t)rules->thens[rule]), score);
    }
    for (size_t item = 0; item < rules->names->rows && t->table->rows < m->depth; item++) {
        int64_t key = (int64_t)item;
        bool is_met = item < rules->ruled_items
                          ? m->states[item] != UNMET
                          : bsearch(&key, m->cart, m->cart_size, sizeof key, compare_items) != NULL;
        if (!is_met)
            push_offer(t, column_text(rules->names, item), fmin(score, rules->shares[item]));
    }
}

err_code offers_for_cart(const rule_tables *rules, int64_t *cart, size_t cart_size, size_t depth, arena *a,
                         table **out, err_info *err)
{
    matching m = {.rules = rules, .cart = cart, .cart_size = cart_size, .depth = depth, .cutoff = INT64_MAX};
    m.states = arena_zeroed(a, rules->ruled_items, sizeof *m.states);
    m.offers = arena_array(a, rules->ruled_items, sizeof *m.offers);
    offer_table t = {
        .table = table_new(a, 0),
        .items = column_new(a, "item", COLUMN_TEXT, 0),
        .scores = column_new(a, "score", COLUMN_NUMBER, 0),
        .because = column_new(a, "because", COLUMN_LIST, 0),
    };
    t.reasons = column_add_child(a, t.because, "item", COLUMN_TEXT);
    TRY(arena_status(a, err));

    qsort(cart, cart_size, sizeof *cart, compare_items);
    for (size_t i = 0; i < cart_size && (size_t)cart[i] < rules->ruled_items; i++)
        m.states[cart[i]] = IN_CART;
    match_range(&m, 0, rules->rule_count, 0);
    qsort(m.offers, m.offer_count, sizeof *m.offers, compare_offers);
    push_offers(&m, &t);

    table_attach(t.table, t.items);
    table_share(t.table, "name", t.items);
    table_attach(t.table, t.scores);
    table_attach(t.table, t.because);
    *out = t.table;
    return arena_status(a, err);
}
