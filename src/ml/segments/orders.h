/* Order lines, and the customers that they add up to. */
#ifndef ML_SEGMENTS_ORDERS_H
#define ML_SEGMENTS_ORDERS_H

#include "ml/algorithm.h"
#include "ml/recommend/recommend.h"

/* The columns are the schema's, or null. */
typedef struct {
    const column *customer, *date, *amount, *quantity, *price, *order, *item, *item_name;
    const json_t *exclude_items;
    int64_t as_of;
} order_params;

/* Whether the job names any of them, and so is about order lines. */
bool orders_are_named(const order_params *params);

/* Refuses a set of columns that is incomplete or of the wrong types, and job fields that do not apply. */
[[nodiscard]] err_code orders_plan(ml_spec *spec, const order_params *params, err_info *err);

/* For a job that names none. If a column that is named like a customer's id repeats, the table is not one of
 * customers: an ERR_INVALID then suggests the `params`. The plan has what the check needs loaded. */
void orders_plan_check(ml_spec *spec);
[[nodiscard]] err_code orders_check_absent(ml_training *training, err_info *err);

/* The columns of a table of customers, in this order. Recency, the scores and the group are missing for a
 * customer with no positive order, whose frequency is 0. */
enum { RFM_ID, RFM_RECENCY, RFM_FREQUENCY, RFM_MONETARY, RFM_R, RFM_F, RFM_M, RFM_GROUP };

/* Gives the customers, in the draft's arena, and with an `item` column their purchases. Settles `as_of`,
 * reports `cut_points` and what was skipped, and stores what orders_open needs. */
[[nodiscard]] err_code orders_fit(ml_training *training, order_params *params, table **customers,
                                  purchases *bought, err_info *err);

typedef struct order_model order_model;

/* Gives null for a model that was not trained on order lines. Otherwise it adds the lines' columns to the
 * inputs, as optional ones, since a prediction may bring the features instead. */
[[nodiscard]] err_code orders_open(ml_opening *opening, const order_model **out, err_info *err);

/* The customers of new lines, each as of the later of `as_of` and their last line. ERR_INVALID if a needed
 * column is absent. */
[[nodiscard]] err_code orders_apply(const order_model *model, const table *rows, team *t, arena *a,
                                    table **customers, err_info *err);

/* The name of the lines' customer column. */
const char *orders_customer_column(const order_model *model);

/* An ml_algorithm's `guess`. */
json_t *orders_guess(const table *schema);

#endif
