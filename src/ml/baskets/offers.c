#include "ml/baskets/offers.h"

#include <stdlib.h>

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
    size_t changes; /* To the offers, since they were last sorted. */
    int64_t cutoff; /* `depth` items have a rule of this rank or better. */
} matching;

static int compare_integers(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int compare_offers(const void *left, const void *right)
{
    return compare_integers(&((const offer *)left)->rank, &((const offer *)right)->rank);
}

/* Sorts the offers, and forgets all but the first `depth`. */
static void keep_best(matching *m)
{
    qsort(m->offers, m->offer_count, sizeof *m->offers, compare_offers);
    for (uint32_t i = 0; i < m->offer_count; i++) {
        m->states[m->rules->thens[m->offers[i].rule]] = i < m->depth ? FIRST_OFFER + i : UNMET;
        if (i + 1 == m->depth)
            m->cutoff = m->offers[i].rank;
    }
    m->offer_count = size_min(m->offer_count, m->depth);
    m->changes = 0;
}

/* Takes the rules of one `if`, which come best first. */
static void take_rules(matching *m, size_t begin, size_t end)
{
    for (size_t rule = begin; rule < end && m->rules->ranks[rule] < m->cutoff; rule++) {
        uint32_t *state = &m->states[m->rules->thens[rule]];
        offer found = {m->rules->ranks[rule], rule};
        if (*state == UNMET)
            *state = FIRST_OFFER + (uint32_t)m->offer_count++;
        else if (*state == IN_CART || m->offers[*state - FIRST_OFFER].rank < found.rank)
            continue;
        m->offers[*state - FIRST_OFFER] = found;
        if (++m->changes >= m->depth)
            keep_best(m);
    }
}

/* Skips each branch that the cart does not hold, or whose best rule comes too late to matter. */
static void match_branch(matching *m, const rule_node *nodes, uint32_t root)
{
    for (uint32_t at = root; at < nodes[root].end;) {
        if (nodes[at].best_rank < m->cutoff && m->states[nodes[at].item] == IN_CART) {
            take_rules(m, nodes[at].first_rule, nodes[at + 1].first_rule);
            at++;
        } else {
            at = nodes[at].end;
        }
    }
}

static const char *explain(const rule_tables *rules, size_t rule, arena *a)
{
    const char *text = "Often bought with ";
    size_t first = rules->if_offsets[rule], end = rules->if_offsets[rule + 1];
    for (size_t at = first; text && at < end; at++) {
        span name = column_text(rules->names, (size_t)rules->if_items[at]);
        const char *separator = at + 1 == end ? " and " : ", ";
        text = arena_printf(a, "%s%s%.*s", text, at == first ? "" : separator, (int)name.size, name.data);
    }
    return text;
}

static void push_offer(table *t, span item, double score, const char *because)
{
    const char *name = arena_string(t->arena, item);
    table_push_row(t, (table_value[]){{.text = name}, {.text = name}, {.number = score}, {.text = because}});
}

/* A best seller's score is held down to the last rule's, so that scores never rise. */
static void push_offers(const matching *m, table *t)
{
    const rule_tables *rules = m->rules;
    double score = 1;
    for (const offer *o = m->offers; o < m->offers + m->offer_count; o++) {
        score = rules->confidences[o->rank];
        push_offer(t, column_text(rules->names, (size_t)rules->thens[o->rule]), score,
                   explain(rules, o->rule, t->arena));
    }
    for (size_t item = 0; item < rules->names->rows && t->rows < m->depth; item++) {
        int64_t key = (int64_t)item;
        bool is_met = item < rules->ruled_items
                          ? m->states[item] != UNMET
                          : bsearch(&key, m->cart, m->cart_size, sizeof key, compare_integers) != nullptr;
        if (!is_met)
            push_offer(t, column_text(rules->names, item), fmin(score, rules->shares[item]), "A best seller");
    }
}

err_code offers_for_cart(const rule_trie *trie, int64_t *cart, size_t cart_size, size_t depth, arena *a,
                         table **out, err_info *err)
{
    static const column_spec columns[] = {
        {"item", COLUMN_TEXT}, {"name", COLUMN_TEXT}, {"score", COLUMN_NUMBER}, {"because", COLUMN_TEXT}};
    const rule_tables *rules = &trie->rules;
    matching m = {.rules = rules, .cart = cart, .cart_size = cart_size, .depth = depth, .cutoff = INT64_MAX};
    m.states = arena_zeroed(a, rules->ruled_items, sizeof *m.states);
    m.offers = arena_array(a, size_min(rules->ruled_items, 2 * depth + 1), sizeof *m.offers);
    *out = table_of(a, columns, COUNT_OF(columns));
    TRY(arena_status(a, err));

    qsort(cart, cart_size, sizeof *cart, compare_integers);
    size_t ruled = 0;
    for (; ruled < cart_size && (size_t)cart[ruled] < rules->ruled_items; ruled++)
        m.states[cart[ruled]] = IN_CART;
    for (size_t i = 0; i < ruled; i++)
        if (i == 0 || cart[i] != cart[i - 1])
            match_branch(&m, trie->nodes, trie->roots[cart[i]]);
    keep_best(&m);
    push_offers(&m, *out);
    return arena_status(a, err);
}
