/* Each set is found under its root: the item of it that sells least. One pass over the root's baskets counts
 * its pairs, and longer sets come from intersecting bitsets over those baskets alone (Eclat).
 * Every partner sells at least as well as the root, so one level's bitsets take about a bit for each line. */
#include "ml/baskets/itemsets.h"

#include <stdatomic.h>

#include "ml/baskets/kernels.h"

enum {
    HUGE_BASKET = 1024, /* Beyond this, searching a basket for a few items beats reading it. */
    SEARCH_STEPS = 16,  /* About what one such search costs, in items read. */
    ROOTS_PER_SLICE = 4,
    WORD_BITS = 64,
    HEAD_WORDS = sizeof(itemset) / sizeof(uint32_t),
};

/* The items that extend one prefix to a frequent set, each with the baskets that hold that set. */
typedef struct {
    size_t size;
    uint32_t *items, *counts;
    uint64_t *bits;
    size_t bits_capacity;
} level;

/* One thread's workspace. */
typedef struct {
    alignas(64) arena *arena;
    itemset_run found;
    uint32_t *tally; /* For each item; all zeros between uses. */
    size_t words;    /* In each bitset under the current root. */
    uint32_t prefix[LONGEST_ITEMSET];
    level levels[LONGEST_ITEMSET]; /* By the length of the prefix. */
} miner;

typedef struct {
    const basket_set *baskets;
    itemset_bounds bounds;
    const bitset_kernels *kernels;
    team *team;
    miner *miners;
    atomic_size_t set_count;
} search;

static bool is_over_budget(const search *s)
{
    return atomic_load_explicit(&s->set_count, memory_order_relaxed) > s->bounds.most_sets;
}

static bool sale_holds(const basket_set *baskets, sale basket, uint32_t item)
{
    const uint32_t *members = baskets->members + basket.begin;
    size_t low = 0, high = basket.size;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (members[middle] < item)
            low = middle + 1;
        else
            high = middle;
    }
    return low < basket.size && members[low] == item;
}

/* Tallies the root's partners in its baskets of up to `longest` items, and lists them as its first level. */
static void tally_partners(const basket_set *baskets, uint32_t root, size_t longest, miner *m)
{
    const sale *sales = baskets->sales[root];
    uint32_t *tally = m->tally, *partners = m->levels[1].items;
    size_t met = 0;
    for (const sale *basket = sales; basket < sales + baskets->sold[root]; basket++) {
        if (basket->size > longest)
            continue;
        const uint32_t *item = baskets->members + basket->begin;
        for (const uint32_t *end = item + basket->size; item < end; item++)
            if (tally[*item]++ == 0)
                partners[met++] = *item;
    }
    m->levels[1].size = met;
}

/* Keeps the partners that reach min_count, after looking for them in the `unread` huge baskets. */
static void keep_frequent_partners(const search *s, uint32_t root, size_t unread, miner *m)
{
    level *pairs = &m->levels[1];
    size_t kept = 0;
    for (size_t i = 0; i < pairs->size; i++) {
        uint32_t item = pairs->items[i];
        pairs->items[kept] = item;
        pairs->counts[kept] = m->tally[item];
        kept += m->tally[item] + unread >= s->bounds.min_count;
        m->tally[item] = 0;
    }
    const sale *sales = s->baskets->sales[root];
    for (size_t b = 0; unread > 0 && b < s->baskets->sold[root]; b++)
        for (size_t i = 0; sales[b].size > HUGE_BASKET && i < kept; i++)
            pairs->counts[i] += sale_holds(s->baskets, sales[b], pairs->items[i]);
    pairs->size = 0;
    for (size_t i = 0; i < kept; i++) {
        pairs->items[pairs->size] = pairs->items[i];
        pairs->counts[pairs->size] = pairs->counts[i];
        pairs->size += pairs->counts[i] >= s->bounds.min_count;
    }
}

/* Huge baskets that are too few to make a pair frequent by themselves bring no new partner, so they need not
 * be read. That spares a time that grows with the square of their size. */
static void find_pairs(const search *s, uint32_t root, miner *m)
{
    size_t huge = 0;
    for (size_t b = 0; b < s->baskets->sold[root]; b++)
        huge += s->baskets->sales[root][b].size > HUGE_BASKET;
    size_t unread = huge < s->bounds.min_count ? huge : 0;
    tally_partners(s->baskets, root, unread > 0 ? HUGE_BASKET : SIZE_MAX, m);
    keep_frequent_partners(s, root, unread, m);
}

static err_code reserve_bitsets(miner *m, level *l, size_t count, err_info *err)
{
    if (count * m->words <= l->bits_capacity)
        return ERR_OK;
    size_t capacity = 2 * count * m->words;
    l->bits = arena_resize(m->arena, l->bits, l->bits_capacity, capacity, sizeof *l->bits);
    l->bits_capacity = l->bits ? capacity : 0;
    return l->bits ? ERR_OK : err_nomem(err);
}

/* Fills the first level's bitsets. Meanwhile a partner's tally holds its place in the level, plus one. */
static err_code mark_baskets(const basket_set *baskets, uint32_t root, miner *m, err_info *err)
{
    level *pairs = &m->levels[1];
    size_t words = m->words = size_groups(baskets->sold[root], WORD_BITS);
    TRY(reserve_bitsets(m, pairs, pairs->size, err));
    memset(pairs->bits, 0, pairs->size * words * sizeof *pairs->bits);
    uint32_t last = 0;
    for (uint32_t i = 0; i < pairs->size; i++) {
        m->tally[pairs->items[i]] = i + 1;
        last = pairs->items[i] > last ? pairs->items[i] : last;
    }
    for (size_t b = 0; b < baskets->sold[root]; b++) {
        sale basket = baskets->sales[root][b];
        uint64_t *word = pairs->bits + b / WORD_BITS, bit = (uint64_t)1 << (b % WORD_BITS);
        if (basket.size > HUGE_BASKET && basket.size / SEARCH_STEPS > pairs->size) {
            for (size_t i = 0; i < pairs->size; i++)
                word[i * words] |= sale_holds(baskets, basket, pairs->items[i]) ? bit : 0;
            continue;
        }
        const uint32_t *item = baskets->members + basket.begin;
        for (const uint32_t *end = item + basket.size; item < end && *item <= last; item++)
            if (m->tally[*item] > 0)
                word[(m->tally[*item] - 1) * words] |= bit;
    }
    for (size_t i = 0; i < pairs->size; i++)
        m->tally[pairs->items[i]] = 0;
    return ERR_OK;
}

static void insert_falling(uint32_t *items, size_t length, uint32_t item)
{
    for (; length > 0 && items[length - 1] < item; length--)
        items[length] = items[length - 1];
    items[length] = item;
}

/* Records the prefix of that length with each item of its level. */
static err_code record_level(search *s, miner *m, size_t length, err_info *err)
{
    const level *l = &m->levels[length];
    if (l->size == 0)
        return ERR_OK;
    atomic_fetch_add_explicit(&s->set_count, l->size, memory_order_relaxed);
    itemset_run *run = &m->found;
    size_t stride = HEAD_WORDS + length + 1, needed = run->size + l->size * stride;
    if (needed > run->capacity) {
        uint32_t *words = arena_resize(m->arena, run->words, run->capacity, 2 * needed, sizeof *words);
        if (!words)
            return err_nomem(err);
        *run = (itemset_run){words, run->size, 2 * needed};
    }
    for (size_t i = 0; i < l->size; i++, run->size += stride) {
        itemset *set = (itemset *)(run->words + run->size);
        set->count = l->counts[i];
        set->length = (uint32_t)length + 1;
        for (size_t p = 0; p < length; p++)
            insert_falling(set->items, p, m->prefix[p]);
        insert_falling(set->items, length, l->items[i]);
    }
    return ERR_OK;
}

/* Finds all longer sets that begin with the prefix of that length. */
static err_code extend(search *s, miner *m, size_t length, err_info *err)
{
    const level *from = &m->levels[length];
    level *to = &m->levels[length + 1];
    TRY(reserve_bitsets(m, to, from->size, err));
    for (size_t i = 1; i < from->size && !is_over_budget(s); i++) {
        TRY(team_check(s->team, err));
        m->prefix[length] = from->items[i];
        to->size = 0;
        for (size_t j = 0; j < i; j++) {
            uint32_t count = s->kernels->intersect(from->bits + i * m->words, from->bits + j * m->words,
                                                   m->words, to->bits + to->size * m->words);
            to->items[to->size] = from->items[j];
            to->counts[to->size] = count;
            to->size += count >= s->bounds.min_count;
        }
        TRY(record_level(s, m, length + 1, err));
        if (to->size > 1 && length + 2 < s->bounds.max_length)
            TRY(extend(s, m, length + 1, err));
    }
    return ERR_OK;
}

static err_code mine_roots(void *context, slice roots, err_info *err)
{
    search *s = context;
    miner *m = &s->miners[roots.worker];
    for (uint32_t root = (uint32_t)roots.begin; root < roots.end && !is_over_budget(s); root++) {
        m->prefix[0] = root;
        find_pairs(s, root, m);
        TRY(record_level(s, m, 1, err));
        if (m->levels[1].size > 1 && s->bounds.max_length > 2) {
            TRY(mark_baskets(s->baskets, root, m, err));
            TRY(extend(s, m, 1, err));
        }
    }
    return ERR_OK;
}

static size_t count_roots(const basket_set *baskets, size_t min_count)
{
    size_t roots = 0;
    while (roots < baskets->item_count && baskets->sold[roots] >= min_count)
        roots++;
    return roots;
}

/* Gives up as soon as it is over budget. Whether it is does not depend on the threads. */
static err_code attempt(search *s, size_t min_count, err_info *err)
{
    s->bounds.min_count = min_count;
    atomic_store(&s->set_count, 0);
    for (size_t i = 0; i < team_size(s->team); i++)
        s->miners[i].found.size = 0;
    return parallel_try(s->team, count_roots(s->baskets, min_count), ROOTS_PER_SLICE, mine_roots, s, err);
}

/* Doubles the count until the sets fit, and then bisects. */
static err_code mine_within_budget(search *s, err_info *err)
{
    size_t fits = s->bounds.min_count, too_low = fits - 1;
    TRY(attempt(s, fits, err));
    while (is_over_budget(s)) {
        too_low = fits;
        fits *= 2;
        TRY(attempt(s, fits, err));
    }
    while (fits - too_low > 1) {
        size_t middle = (too_low + fits) / 2;
        TRY(attempt(s, middle, err));
        if (is_over_budget(s))
            too_low = middle;
        else
            fits = middle;
    }
    return s->bounds.min_count == fits ? ERR_OK : attempt(s, fits, err);
}

static err_code prepare_miner(miner *m, size_t roots, size_t max_length, arena *a, err_info *err)
{
    *m = (miner){.arena = arena_child(a)};
    if (!m->arena)
        return err_nomem(err);
    m->tally = arena_zeroed(m->arena, roots, sizeof *m->tally);
    for (level *l = m->levels + 1; l < m->levels + max_length; l++) {
        l->items = arena_array(m->arena, roots, sizeof *l->items);
        l->counts = arena_array(m->arena, roots, sizeof *l->counts);
    }
    return arena_status(m->arena, err);
}

err_code itemsets_mine(const basket_set *baskets, itemset_bounds bounds, team *t, arena *a, itemset_list *out,
                       err_info *err)
{
    size_t threads = team_size(t), roots = count_roots(baskets, bounds.min_count);
    search s = {.baskets = baskets, .bounds = bounds, .kernels = ISA_PICK(bitset_kernels), .team = t};
    s.miners = arena_array(a, threads, sizeof *s.miners);
    itemset_run *runs = arena_array(a, threads, sizeof *runs);
    if (!s.miners || !runs)
        return err_nomem(err);
    for (size_t i = 0; i < threads; i++)
        TRY(prepare_miner(&s.miners[i], roots, bounds.max_length, a, err));
    TRY(mine_within_budget(&s, err));
    for (size_t i = 0; i < threads; i++)
        runs[i] = s.miners[i].found;
    *out = (itemset_list){s.bounds.min_count, runs, threads};
    return ERR_OK;
}

err_code itemsets_each(const itemset_list *list, const team *t,
                       err_code (*visit)(void *context, const itemset *set, err_info *err), void *context,
                       err_info *err)
{
    for (const itemset_run *run = list->runs; run < list->runs + list->run_count; run++) {
        for (size_t at = 0; at < run->size;) {
            const itemset *set = (const itemset *)(run->words + at);
            TRY(team_check(t, err));
            TRY(visit(context, set, err));
            at += HEAD_WORDS + set->length;
        }
    }
    return ERR_OK;
}
