/* The body of a request for a cart's recommendations. */
#ifndef ML_CART_H
#define ML_CART_H

#include "ml/ml.h"

/* Gives the body's `items` as a list of strings. */
[[nodiscard]] err_code cart_read(const json_t *body, arena *a, const json_t **items, err_info *err);

#endif
