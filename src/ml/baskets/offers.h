/* What to offer a cart, from the rules whose `if` it holds. */
#ifndef ML_BASKETS_OFFERS_H
#define ML_BASKETS_OFFERS_H

#include "ml/baskets/rule_trie.h"

/* `cart` has items by number, in any order, and is left sorted. Gives up to `depth` rows of `item`, `name`,
 * `score` and `because`: each item under its best rule, and then best sellers. */
[[nodiscard]] err_code offers_for_cart(const rule_trie *trie, int64_t *cart, size_t cart_size, size_t depth,
                                       arena *a, table **out, err_info *err);

#endif
