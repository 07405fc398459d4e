/* What to offer a customer or a cart, and who shops alike, from who bought what and when. */
#ifndef ML_RECOMMEND_RECOMMEND_H
#define ML_RECOMMEND_RECOMMEND_H

#include "ml/algorithm.h"
#include "ml/groups.h"

/* Each array and column has an entry for each line of the dataset. */
typedef struct {
    size_t lines;
    const uint8_t *counts; /* 1 for a purchase up to `today`; 0 for a refund or a line that was left out. */
    const uint32_t *customer; /* A row of the table `customers`, or NO_GROUP for a guest. */
    const uint32_t *order;    /* Below order_count, or NO_GROUP. Without an order column, a customer's day. */
    const int32_t *day;       /* As instant_day counts. */
    const column *item;       /* null if the job names none. */
    const column *item_name;  /* Or null. */
    size_t customer_count, order_count;
    int32_t today;
    const json_t *exclude_items; /* A list of strings, or null. */
} purchases;

/* Adds private tables to the draft, and takes the team through its current stage. */
[[nodiscard]] err_code recommender_fit(ml_training *training, const purchases *bought, err_info *err);

typedef struct recommender recommender;

/* Gives null for a model that was trained with no items. */
[[nodiscard]] err_code recommender_open(ml_opening *opening, size_t customer_count, const recommender **out,
                                        err_info *err);

/* Each gives up to `depth` rows of `item`, `name`, `score` and `because`, best first. */
[[nodiscard]] err_code recommend_for_customer(const recommender *r, size_t customer, bool include_bought,
                                              size_t depth, arena *a, table **out, err_info *err);
[[nodiscard]] err_code recommend_for_cart(const recommender *r, const json_t *items, size_t depth, arena *a,
                                          table **out, err_info *err);

typedef struct {
    uint32_t *customers;
    float *similarities; /* From 0 to 1. */
    size_t count;
} similar_customers;

/* Up to `depth` others who share purchases with the customer, most alike first. */
[[nodiscard]] err_code recommender_similar(const recommender *r, size_t customer, size_t depth, arena *a,
                                           similar_customers *out, err_info *err);

[[nodiscard]] err_code recommender_erase(ml_erasing *erasing, err_info *err);

#endif
