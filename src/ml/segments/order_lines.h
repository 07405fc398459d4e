/* Adds order lines up into orders, and orders into customers. */
#ifndef ML_SEGMENTS_ORDER_LINES_H
#define ML_SEGMENTS_ORDER_LINES_H

#include "base/team.h"
#include "ml/groups.h"

/* Columns of one length. Either `amount` is there, or `quantity` and `price` are; `order` may be null. */
typedef struct {
    const column *customer, *date, *amount, *quantity, *price, *order;
} order_lines;

typedef struct {
    uint32_t orders;        /* Those with a positive total. */
    int32_t last_order_day; /* Of the last purchase in one of them. */
    int32_t last_line_day;  /* Of any line, refunds too. */
    double net;
} customer_totals;

/* A line is counted under the first of these that applies. */
typedef struct {
    size_t no_date, too_late, no_amount, no_customer;
} skipped_lines;

typedef struct {
    column *ids; /* The customers with a line that counts, in the order of their first. */
    customer_totals *totals;
    skipped_lines skipped;

    /* For each line, as `purchases` describes them. */
    uint8_t *is_purchase;
    uint32_t *customer, *order;
    int32_t *day;
    size_t order_count;
} order_tally;

/* Leaves out the lines after the instant `until`. Lines of one customer with one order id are an order, and
 * so are a customer's lines of one day that have none. The ids are made in `a`, and the rest in `scratch`. */
[[nodiscard]] err_code order_lines_tally(const order_lines *lines, int64_t until, team *t, arena *a,
                                         arena *scratch, order_tally *out, err_info *err);

#endif
