#include "ml/baskets/baskets.h"

#include <stdlib.h>

#include "ml/groups.h"

enum { BASKETS, ITEMS, SIDES };

typedef struct {
    const column *columns[SIDES];
    arena *arenas[SIDES];
    groups found[SIDES];
} numbering;

typedef struct {
    uint32_t group, sold;
} seller;

/* Basket b has members [starts[b], starts[b + 1]). */
typedef struct {
    size_t count;
    uint32_t *starts, *members;
} basket_lists;

static err_code number_side(void *context, slice s, err_info *err)
{
    numbering *n = context;
    if (s.index == ITEMS)
        return groups_find_items(n->columns[ITEMS], n->arenas[ITEMS], &n->found[ITEMS], err);
    return groups_find(n->columns[BASKETS], n->arenas[BASKETS], &n->found[BASKETS], err);
}

/* A counting sort. Each start is kept one place late, so that filling moves it into its own. */
static void sort_lines(const numbering *n, basket_lists lists, basket_set *out)
{
    const uint32_t *basket = n->found[BASKETS].of_row, *item = n->found[ITEMS].of_row;
    size_t lines = n->columns[ITEMS]->rows;
    for (size_t line = 0; line < lines; line++) {
        if (basket[line] == NO_GROUP)
            out->lines_without_basket++;
        else if (item[line] == NO_GROUP)
            out->lines_without_item++;
        else
            lists.starts[basket[line] + 2]++;
    }
    for (size_t b = 0; b < lists.count; b++) {
        out->count += lists.starts[b + 2] > 0;
        lists.starts[b + 2] += lists.starts[b + 1];
    }
    for (size_t line = 0; line < lines; line++)
        if (basket[line] != NO_GROUP && item[line] != NO_GROUP)
            lists.members[lists.starts[basket[line] + 1]++] = item[line];
}

/* Closes up the lists, and counts each item's baskets. `last_seen` starts as zeros. */
static void drop_repeats(basket_lists lists, uint32_t *last_seen, seller *sellers)
{
    uint32_t kept = 0, next = 0;
    for (uint32_t b = 1; b <= lists.count; b++) {
        for (uint32_t end = lists.starts[b]; next < end; next++) {
            uint32_t item = lists.members[next];
            if (last_seen[item] == b)
                continue;
            last_seen[item] = b;
            sellers[item].sold++;
            lists.members[kept++] = item;
        }
        lists.starts[b] = kept;
    }
}

static int compare_sellers(const void *left, const void *right)
{
    const seller *a = left, *b = right;
    if (a->sold != b->sold)
        return a->sold > b->sold ? -1 : 1;
    return (a->group > b->group) - (a->group < b->group);
}

/* Gives the items their numbers, their names and their shares of `room`. */
static void rank_items(const groups *items, seller *sellers, sale *room, sale **sales_of_group, arena *a,
                       basket_set *out)
{
    for (uint32_t group = 0; group < items->count; group++)
        sellers[group].group = group;
    qsort(sellers, items->count, sizeof *sellers, compare_sellers);
    for (const seller *s = sellers; s < sellers + items->count && s->sold > 0; s++) {
        char spelling[NUMBER_TEXT_MAX];
        column_push_text(a, out->names, column_spell(items->ids, s->group, spelling));
        out->sold[out->item_count] = s->sold;
        out->sales[out->item_count++] = sales_of_group[s->group] = room;
        room += s->sold;
    }
}

/* Deals the baskets out to their items and the items back to their baskets, which sorts each basket.
 * In between, a sale's `size` holds the number of its basket. */
static void list_sales(basket_lists lists, sale **next_sale, const basket_set *set)
{
    for (uint32_t b = 0; b < lists.count; b++)
        for (uint32_t at = lists.starts[b], begin = at, end = lists.starts[b + 1]; at < end; at++)
            *next_sale[lists.members[at]]++ = (sale){begin, b};
    for (uint32_t item = 0; item < set->item_count; item++) {
        for (sale *s = set->sales[item], *end = s + set->sold[item]; s < end; s++) {
            uint32_t at = lists.starts[s->size]++;
            lists.members[at] = item;
            s->size = at - s->begin;
        }
    }
}

err_code baskets_gather(const column *basket, const column *item, team *t, arena *a, basket_set *out,
                        err_info *err)
{
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    numbering n = {.columns = {basket, item}, .arenas = {arena_child(scratch), arena_child(scratch)}};
    TRY(arena_status(scratch, err));
    TRY(parallel_try(t, SIDES, 1, number_side, &n, err));

    size_t basket_count = n.found[BASKETS].count, item_count = n.found[ITEMS].count;
    *out = (basket_set){
        .names = column_new(a, "item", COLUMN_TEXT, 0),
        .sold = arena_array(a, item_count, sizeof(uint32_t)),
        .members = arena_array(a, item->rows, sizeof(uint32_t)),
        .sales = arena_array(a, item_count, sizeof(sale *)),
    };
    basket_lists lists = {basket_count, arena_zeroed(scratch, basket_count + 2, sizeof(uint32_t)),
                          out->members};
    sale *room = arena_array(a, item->rows, sizeof *room);
    seller *sellers = arena_zeroed(scratch, item_count, sizeof *sellers);
    uint32_t *last_seen = arena_zeroed(scratch, item_count, sizeof *last_seen);
    sale **sales_of_group = arena_array(scratch, item_count, sizeof(sale *));
    TRY(arena_status(a, err));
    TRY(arena_status(scratch, err));

    sort_lines(&n, lists, out);
    drop_repeats(lists, last_seen, sellers);
    TRY(team_check(t, err));
    rank_items(&n.found[ITEMS], sellers, room, sales_of_group, a, out);
    list_sales(lists, sales_of_group, out);
    arena_free(scratch);
    return arena_status(a, err);
}
