/* Finds every set of two or more items that enough baskets hold. */
#ifndef ML_BASKETS_ITEMSETS_H
#define ML_BASKETS_ITEMSETS_H

#include "ml/baskets/baskets.h"

enum { LONGEST_ITEMSET = 8 };

typedef struct {
    uint32_t count; /* Of the baskets that hold it. */
    uint32_t length;
    uint32_t items[]; /* In falling order. */
} itemset;

/* Itemsets, packed end to end. */
typedef struct {
    uint32_t *words;
    size_t size, capacity;
} itemset_run;

/* Which set is in which run depends on the threads' timing, so their order must never shape a result. */
typedef struct {
    size_t min_count; /* They are all the sets that this many baskets hold. */
    itemset_run *runs;
    size_t run_count;
} itemset_list;

typedef struct {
    size_t min_count; /* 1 or more. */
    size_t max_length;
    size_t most_sets;
} itemset_bounds;

/* Raises min_count, if it must, to the lowest at which there are no more than most_sets. */
[[nodiscard]] err_code itemsets_mine(const basket_set *baskets, itemset_bounds bounds, team *t, arena *a,
                                     itemset_list *out, err_info *err);

/* Calls `visit` for each set until one call fails, or the team is canceled. */
[[nodiscard]] err_code itemsets_each(const itemset_list *list, const team *t,
                                     err_code (*visit)(void *context, const itemset *set, err_info *err),
                                     void *context, err_info *err);

#endif
