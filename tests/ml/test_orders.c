#include "base/instant.h"
#include "base/random.h"
#include "ml/segments/orders.h"
#include "support/learning.h"

#define HEADER "customer:t,order:t,date:d,amount\n"

/* The columns that are named as their parameters are. */
static order_params params_of(const table *lines)
{
    return (order_params){.customer = table_find(lines, "customer"),
                          .date = table_find(lines, "date"),
                          .amount = table_find(lines, "amount"),
                          .quantity = table_find(lines, "quantity"),
                          .price = table_find(lines, "price"),
                          .order = table_find(lines, "order"),
                          .as_of = MISSING_INTEGER};
}

typedef struct {
    table *customers;
    purchases bought;
    ml_artifact artifact;
} fitted;

static err_code try_fit(const table *lines, int64_t as_of, arena *a, fitted *out, err_info *err)
{
    order_params params = params_of(lines);
    params.as_of = as_of;
    ml_training training = {.data = lines, .scratch = a, .draft = draft_new(a, "segments")};
    TRY(draft_status(&training.draft, err));
    TRY(orders_fit(&training, &params, &out->customers, &out->bought, err));
    out->artifact = training.draft.artifact;
    return ERR_OK;
}

static fitted fit_as_of(const table *lines, int64_t as_of)
{
    fitted f = {};
    assert_ok(try_fit(lines, as_of, test_arena, &f, &test_error));
    return f;
}

static fitted fit(const char *lines)
{
    return fit_as_of(typed_table(lines), MISSING_INTEGER);
}

static const char *customers_text(fitted f)
{
    return rows_text(f.customers, 0, f.customers->rows);
}

static const char *reported(fitted f, const char *key)
{
    return report_text((trained){.artifact = f.artifact}, key);
}

static int64_t cell(fitted f, size_t which, size_t row)
{
    return f.customers->columns[which]->integers[row];
}

static table *no_lines()
{
    return typed_table("customer:i,order:i,date:d,amount");
}

static void add_line(table *lines, int64_t customer, int64_t order, int64_t day, double amount)
{
    table_push_row(lines, (table_value[]){{customer}, {order}, {day * MICROS_PER_DAY}, {.number = amount}});
}

START_TEST(frequency_counts_orders_and_without_them_days)
{
    assert_holds(customers_text(fit(HEADER "a,A,5,1\na,A,5,1\na,A,5,1\na,B,5,1\na,B,5,1")), "'frequency':2,");
    assert_holds(customers_text(fit("customer:t,date:d,amount\na,5,1\na,6,1\na,5,1\na,7,-1")),
                 "'recency_days':1,'frequency':2,'monetary':2,");
    assert_holds(customers_text(fit(HEADER "a,A,5,1\na,,5,1\na,,5,1\na,,6,1")), "'frequency':3,");
}
END_TEST

START_TEST(an_order_id_that_two_customers_share_is_an_order_of_each)
{
    fitted f = fit(HEADER "a,1,5,10\nb,1,6,-10\nb,2,6,4\nc,1,7,3");
    assert_holds(customers_text(f), "'id':'a','recency_days':2,'frequency':1,'monetary':10,");
    assert_holds(customers_text(f), "'id':'b','recency_days':1,'frequency':1,'monetary':-6,");
    ck_assert_uint_eq(f.bought.order_count, 4);
}
END_TEST

START_TEST(an_order_refunded_to_zero_is_no_order)
{
    fitted f = fit(HEADER "a,A,1,0.1\na,A,1,0.2\na,A,2,-0.3\nb,B,1,0.1\nb,B,1,0.2\nb,B,9,-0.1");
    assert_holds(customers_text(f),
                 "'id':'a','recency_days':null,'frequency':0,'monetary':0,'r':null,'f':null,"
                 "'m':null,'rfm_group':null");
    assert_holds(customers_text(f), "'id':'b','recency_days':8,'frequency':1,'monetary':0.2,");
}
END_TEST

START_TEST(unusable_lines_are_counted_and_guests_still_buy)
{
    fitted f = fit("customer,order:t,date:d,quantity:i,price\n17850,A,1,2,1.5\n,B,3,1,2\n,B,3,-1,2\n"
                   "7,C,,1,1\n8,D,2,,1\n17850,A,1,1,0");
    ck_assert_uint_eq(f.customers->rows, 1);
    assert_holds(customers_text(f), "'id':'17850','recency_days':2,'frequency':1,'monetary':3,");
    assert_holds(reported(f, "warnings"), "2 lines with no customer");
    assert_holds(reported(f, "warnings"), "1 line with no date");
    assert_holds(reported(f, "warnings"), "1 line with no quantity");
    ck_assert_mem_eq(f.bought.counts, ((uint8_t[]){1, 1, 0, 0, 0, 1}), 6);
    ck_assert(f.bought.customer[1] == NO_GROUP && f.bought.order[1] != NO_GROUP);
}
END_TEST

START_TEST(a_word_for_nothing_is_no_customer_and_no_order_id)
{
    fitted f = fit(HEADER "NULL,A,1,5\nN/A,B,1,5\nC1,NULL,1,5\nC1,NULL,2,5");
    ck_assert_uint_eq(f.customers->rows, 1);
    assert_holds(customers_text(f), "'id':'C1','recency_days':0,'frequency':2,");
}
END_TEST

START_TEST(a_plain_as_of_includes_its_whole_day)
{
    table *lines = typed_table(HEADER "a,A,8,1\na,B,10,2\na,C,11,4\nb,D,12,8");
    table_find(lines, "date")->integers[1] += MICROS_PER_DAY - 1;
    fitted f = fit_as_of(lines, 10 * MICROS_PER_DAY);
    ck_assert_uint_eq(f.customers->rows, 1);
    assert_holds(customers_text(f), "'recency_days':0,'frequency':2,'monetary':3,");
    assert_holds(reported(f, "warnings"), "2 lines later than");
    assert_holds(customers_text(fit_as_of(lines, 10 * MICROS_PER_DAY + 1)),
                 "'recency_days':2,'frequency':1,");
    assert_holds(customers_text(fit_as_of(lines, 30 * MICROS_PER_DAY)), "'recency_days':19,'frequency':3,");
    assert_fails(try_fit(lines, 0, test_arena, &f, &test_error), ERR_INVALID, "Every line is later");
}
END_TEST

START_TEST(lines_that_make_no_order_are_refused)
{
    static const char *const useless[] = {HEADER "a,A,1,-5", HEADER ",A,1,5", HEADER "a,A,,5"};
    fitted f;
    for (size_t i = 0; i < COUNT_OF(useless); i++)
        assert_fails(try_fit(typed_table(useless[i]), MISSING_INTEGER, test_arena, &f, &test_error),
                     ERR_INVALID, "No customer has an order");
}
END_TEST

START_TEST(heavy_ties_do_not_collapse_the_scale)
{
    table *lines = no_lines();
    for (int64_t customer = 0; customer < 100; customer++)
        for (int64_t order = 0; order < 1 + (customer >= 85) + 4 * (customer >= 95); order++)
            add_line(lines, customer, order, 0, 10);
    fitted f = fit_as_of(lines, MISSING_INTEGER);
    for (size_t row = 0; row < 100; row++)
        ck_assert_int_eq(cell(f, RFM_F, row), 1 + 2 * (row >= 85) + 2 * (row >= 95));
    assert_holds(reported(f, "metrics"), "'frequency':[1,1,2,2]");

    for (int64_t customer = 100; customer < 104; customer++)
        for (int64_t order = 0; order < customer - 90; order++)
            add_line(lines, customer, order, 0, 10);
    assert_holds(reported(fit_as_of(lines, MISSING_INTEGER), "metrics"), "'frequency':[1,2,6,11]");
}
END_TEST

START_TEST(scores_make_the_familiar_groups)
{
    static const struct {
        const char *name;
        int64_t low_r, high_r, low_fm, high_fm;
    } expected[] = {{"champions", 5, 5, 4, 5},   {"loyal", 3, 4, 4, 5},
                    {"active", 4, 5, 2, 3},      {"new", 5, 5, 1, 1},
                    {"promising", 4, 4, 1, 1},   {"needs_attention", 3, 3, 3, 3},
                    {"almost_lost", 3, 3, 1, 2}, {"previously_loyal", 1, 2, 5, 5},
                    {"at_risk", 1, 2, 3, 4},     {"dormant", 1, 2, 1, 2}};
    table *lines = no_lines();
    for (int64_t customer = 0; customer < 125; customer++) {
        int64_t r = 1 + customer / 25, f = 1 + customer / 5 % 5, m = 1 + customer % 5;
        for (int64_t order = 0; order < f; order++)
            add_line(lines, customer, order, r, 10 * (double)m / (double)f);
    }
    fitted f = fit_as_of(lines, MISSING_INTEGER);
    for (size_t row = 0; row < 125; row++) {
        int64_t r = cell(f, RFM_R, row), fm = (cell(f, RFM_F, row) + cell(f, RFM_M, row)) / 2;
        ck_assert_int_eq((r - 1) * 25 + (cell(f, RFM_F, row) - 1) * 5 + cell(f, RFM_M, row) - 1, row);
        for (size_t i = 0; i < COUNT_OF(expected); i++) {
            bool is_in = r >= expected[i].low_r && r <= expected[i].high_r && fm >= expected[i].low_fm &&
                         fm <= expected[i].high_fm;
            span name = column_text(f.customers->columns[RFM_GROUP], row);
            ck_assert(is_in == span_equal(name, span_of(expected[i].name)));
        }
    }
}
END_TEST

enum { CUSTOMERS = 60, ORDER_IDS = 6, DAYS = 12, LAST_DAY = DAYS - 1 };

/* A slot for each order id, and then one for each day's lines with no id. Whole cents add up exactly. */
typedef struct {
    int64_t cents, last_purchase_day;
} naive_order;

static table *random_lines(uint64_t seed, naive_order orders[CUSTOMERS][ORDER_IDS + DAYS])
{
    rng r = rng_new(seed, 0);
    table *lines = no_lines();
    add_line(lines, MISSING_INTEGER, 0, LAST_DAY, 1);
    for (size_t count = 50 + rng_below(&r, 600); count > 0; count--) {
        int64_t customer = (int64_t)rng_below(&r, CUSTOMERS), day = (int64_t)rng_below(&r, DAYS);
        int64_t id = rng_below(&r, 5) == 0 ? MISSING_INTEGER : (int64_t)rng_below(&r, ORDER_IDS);
        int64_t cents = 10 * ((int64_t)rng_below(&r, 9) - 3);
        add_line(lines, customer, id, day, (double)cents / 100);
        naive_order *order = &orders[customer][id == MISSING_INTEGER ? ORDER_IDS + day : id];
        order->cents += cents;
        if (cents > 0 && day > order->last_purchase_day)
            order->last_purchase_day = day;
    }
    return lines;
}

static void assert_scores_follow_values(fitted f, size_t measure, size_t score, int64_t direction)
{
    const column *values = f.customers->columns[measure];
    for (size_t i = 0; i < values->rows; i++)
        for (size_t j = 0; j < values->rows; j++)
            if (cell(f, RFM_FREQUENCY, i) > 0 && cell(f, RFM_FREQUENCY, j) > 0 &&
                column_number(values, i) <= column_number(values, j) &&
                direction * cell(f, score, i) > direction * cell(f, score, j))
                ck_abort_msg("rows %zu and %zu of %s are scored out of order", i, j, values->name);
}

START_TEST(random_lines_match_a_naive_reference)
{
    naive_order orders[CUSTOMERS][ORDER_IDS + DAYS] = {};
    fitted f = fit_as_of(random_lines((uint64_t)_i, orders), MISSING_INTEGER);
    for (size_t row = 0; row < f.customers->rows; row++) {
        int64_t cents = 0, frequency = 0, last_day = 0;
        for (size_t slot = 0; slot < ORDER_IDS + DAYS; slot++) {
            naive_order order = orders[cell(f, RFM_ID, row)][slot];
            cents += order.cents;
            frequency += order.cents > 0;
            if (order.cents > 0 && order.last_purchase_day > last_day)
                last_day = order.last_purchase_day;
        }
        ck_assert_int_eq(cell(f, RFM_FREQUENCY, row), frequency);
        ck_assert_int_eq(cell(f, RFM_RECENCY, row), frequency > 0 ? LAST_DAY - last_day : MISSING_INTEGER);
        ck_assert_double_eq(f.customers->columns[RFM_MONETARY]->numbers[row], (double)cents / 100);
        ck_assert(frequency != 1 || cell(f, RFM_F, row) == 1);
    }
    assert_scores_follow_values(f, RFM_RECENCY, RFM_R, -1);
    assert_scores_follow_values(f, RFM_FREQUENCY, RFM_F, 1);
    assert_scores_follow_values(f, RFM_MONETARY, RFM_M, 1);
}
END_TEST

static err_code fit_and_apply(const table *lines, const table *rows, arena *a, table **out, err_info *err)
{
    fitted f;
    const order_model *model;
    TRY(try_fit(lines, MISSING_INTEGER, a, &f, err));
    ml_opening opening = {.artifact = &f.artifact, .arena = a, .inputs = table_new(a, 0)};
    TRY(arena_status(a, err));
    TRY(orders_open(&opening, &model, err));
    return orders_apply(model, rows, nullptr, a, out, err);
}

START_TEST(new_lines_count_to_the_later_of_as_of_and_the_customers_last)
{
    const table *lines = typed_table("customer,order:t,date:d,amount\n1,A,10,5\n2,B,20,50");
    table *customers = nullptr;
    assert_ok(fit_and_apply(lines, typed_table(HEADER "7.0,A,15,1\n7,B,12,1\n8,C,30,90\n8,D,33,-1"),
                            test_arena, &customers, &test_error));
    assert_holds(rows_text(customers, 0, 1), "'id':'7','recency_days':5,'frequency':2,'monetary':2,");
    assert_holds(rows_text(customers, 1, 1), "'id':'8','recency_days':3,'frequency':1,'monetary':89,");
    assert_fails(fit_and_apply(lines, typed_table("customer:t,order:t,amount\n7,A,1"), test_arena, &customers,
                               &test_error),
                 ERR_INVALID, "'date'");
}
END_TEST

static err_code attempt(void *lines, arena *a, err_info *err)
{
    table *customers;
    return fit_and_apply(lines, lines, a, &customers, err);
}

START_TEST(running_out_of_memory_is_an_error)
{
    fail_each_allocation(attempt, typed_table(HEADER "a,A,1,5\nb,A,2,7\nb,,3,1\n,C,3,1"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, frequency_counts_orders_and_without_them_days);
    tcase_add_test(tests, an_order_id_that_two_customers_share_is_an_order_of_each);
    tcase_add_test(tests, an_order_refunded_to_zero_is_no_order);
    tcase_add_test(tests, unusable_lines_are_counted_and_guests_still_buy);
    tcase_add_test(tests, a_word_for_nothing_is_no_customer_and_no_order_id);
    tcase_add_test(tests, a_plain_as_of_includes_its_whole_day);
    tcase_add_test(tests, lines_that_make_no_order_are_refused);
    tcase_add_test(tests, heavy_ties_do_not_collapse_the_scale);
    tcase_add_test(tests, scores_make_the_familiar_groups);
    tcase_add_loop_test(tests, random_lines_match_a_naive_reference, 0, 20);
    tcase_add_test(tests, new_lines_count_to_the_later_of_as_of_and_the_customers_last);
    tcase_add_test(tests, running_out_of_memory_is_an_error);
}
