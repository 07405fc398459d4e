/* Order lines boiled down to who bought what and how each item sells, with older lines counting less. */
#ifndef ML_RECOMMEND_HISTORY_H
#define ML_RECOMMEND_HISTORY_H

#include "ml/recommend/recommend.h"
#include "ml/recommend/sparse.h"

typedef struct {
    size_t item_count, customer_count;
    column *ids, *names; /* Text, in the draft's arena. */

    /* A row for each customer, then for each order (empty unless it is a guest's), heaviest first. An item
     * weighs the sum of the orders that held it, of which the newest possible weighs 1. */
    sparse bought;

    float *popularity; /* Sales now against the best seller's; 0 for an item that is never offered. */
    float *trend;      /* Its share of sales now against its usual share. */
} shop_history;

/* Excluded items count as never bought. */
[[nodiscard]] err_code history_gather(ml_training *training, const purchases *lines, shop_history *out,
                                      err_info *err);

#endif
