/* How much having bought one item speaks for buying another. */
#ifndef ML_RECOMMEND_LINKS_H
#define ML_RECOMMEND_LINKS_H

#include "ml/recommend/history.h"

/* Gives a row for each item: the items that it speaks for, weighted by their trend. It spends
 * `history->bought`, whose rows it shortens and weighs anew. */
[[nodiscard]] err_code links_learn(shop_history *history, team *t, arena *a, sparse *out, err_info *err);

#endif
