/* Order lines as sets of items, in the form that mining reads. */
#ifndef ML_BASKETS_BASKETS_H
#define ML_BASKETS_BASKETS_H

#include "base/team.h"
#include "table/table.h"

/* One basket that holds an item, as the range of `members` with the better sellers beside it. */
typedef struct {
    uint32_t begin, size;
} sale;

/* Items are numbered from the best seller down, so those that reach any count come first. */
typedef struct {
    size_t count; /* Of the baskets that hold an item. */
    size_t item_count;
    column *names;     /* Text, a row for each item. */
    uint32_t *sold;    /* How many baskets hold each item. */
    uint32_t *members; /* Basket after basket, each in rising order. */
    sale **sales;      /* For each item, `sold` of them. */
    size_t lines_without_basket, lines_without_item;
} basket_set;

/* Takes two columns with a row for each line. An item that is repeated in a basket counts once. */
[[nodiscard]] err_code baskets_gather(const column *basket, const column *item, team *t, arena *a,
                                      basket_set *out, err_info *err);

#endif
