/* An opened recommender. It is stored as three tables: `_items` and `_item_links` have a row for each item,
 * and `_purchases` one for each customer. Nothing else that is stored speaks of a customer. */
#ifndef ML_RECOMMEND_MODEL_H
#define ML_RECOMMEND_MODEL_H

#include "ml/recommend/recommend.h"
#include "ml/recommend/sparse.h"

struct recommender {
    size_t item_count;
    const column *ids, *names;
    const float *popularity, *trend; /* As in shop_history. */
    sparse bought;                   /* A row for each customer, heaviest first. */
    sparse links;

    /* Worked out on opening. */
    const item_index *index;
    weighted *sellers; /* The items on offer, most popular first. */
    size_t seller_count;
    sparse buyers;       /* A row for each item. */
    float *rarity;       /* Of each item: the square of its inverse document frequency. */
    float *inverse_norm; /* Of each customer's purchases, weighted by that frequency. */
};

#endif
