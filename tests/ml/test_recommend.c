#include <stdlib.h>

#include "ml/recommend/recommend.h"
#include "ml/recommend/sparse.h"
#include "support/learning.h"
#include "support/tables.h"

enum { MOST_LINES = 20000, TODAY = 20000, AISLES = 8, AISLE_ITEMS = 25, SHOPPERS = 150 };

typedef struct {
    uint8_t counts[MOST_LINES];
    uint32_t customer[MOST_LINES], order[MOST_LINES];
    int32_t day[MOST_LINES];
    column *item, *name;
    purchases lines;
} shop;

static shop *shop_new(size_t customers)
{
    shop *s = arena_zeroed(test_arena, 1, sizeof *s);
    s->item = column_new(test_arena, "item", COLUMN_TEXT, 0);
    s->name = column_new(test_arena, "name", COLUMN_TEXT, 0);
    s->lines = (purchases){.counts = s->counts,
                           .customer = s->customer,
                           .order = s->order,
                           .day = s->day,
                           .item = s->item,
                           .item_name = s->name,
                           .customer_count = customers,
                           .today = TODAY};
    return s;
}

/* Adds a line to the latest order. */
static void add_line(shop *s, uint32_t customer, int age, span item, const char *name)
{
    size_t line = s->lines.lines++;
    s->counts[line] = 1;
    s->customer[line] = customer;
    s->order[line] = (uint32_t)s->lines.order_count - 1;
    s->day[line] = TODAY - age;
    column_push_text(test_arena, s->item, item);
    column_push_text(test_arena, s->name, span_of(name));
}

/* An order of items that are one letter each. */
static void sell(shop *s, uint32_t customer, int age, const char *items)
{
    s->lines.order_count++;
    for (; *items; items++)
        add_line(s, customer, age, (span){items, 1}, "");
}

/* Customer c keeps to aisle c % AISLES, but for a stray line now and then. Items are numbers. */
static shop *random_shop(uint64_t seed, size_t orders)
{
    shop *s = shop_new(SHOPPERS);
    rng r = rng_new(seed, 0);
    while (s->lines.order_count++ < orders) {
        uint32_t customer = (uint32_t)rng_below(&r, SHOPPERS);
        int age = (int)rng_below(&r, 60);
        for (size_t left = 1 + rng_below(&r, 5); left > 0; left--) {
            size_t aisle = rng_below(&r, 10) ? customer % AISLES : rng_below(&r, AISLES);
            const char *item =
                arena_printf(test_arena, "%zu", aisle * AISLE_ITEMS + rng_below(&r, AISLE_ITEMS));
            add_line(s, customer, age, span_of(item), item);
        }
    }
    return s;
}

/* a goes with b; z sells best; customer 0 has only a, and customer 19 nothing. */
static shop *small_shop()
{
    shop *s = shop_new(20);
    sell(s, 0, 1, "a");
    for (uint32_t customer = 1; customer < 6; customer++)
        sell(s, customer, 2, "ab");
    for (uint32_t customer = 6; customer < 16; customer++)
        sell(s, customer, 0, "z");
    sell(s, 16, 3, "y");
    return s;
}

static err_code try_fit(const shop *s, team *t, arena *a, ml_artifact *out, err_info *err)
{
    ml_training training = {.team = t, .scratch = arena_child(a), .draft = draft_new(a, "segments")};
    if (!training.scratch)
        return err_nomem(err);
    TRY(recommender_fit(&training, &s->lines, err));
    arena_free(training.scratch);
    *out = training.draft.artifact;
    return ERR_OK;
}

static ml_artifact fitted(const shop *s, size_t threads)
{
    ml_artifact artifact;
    assert_ok(try_fit(s, team_in(test_arena, threads), test_arena, &artifact, &test_error));
    return artifact;
}

static const recommender *opened(const shop *s)
{
    ml_artifact artifact = fitted(s, 1);
    ml_opening opening = {.artifact = &artifact, .arena = test_arena};
    const recommender *r;
    assert_ok(recommender_open(&opening, s->lines.customer_count, &r, &test_error));
    return r;
}

static const table *for_customer(const recommender *r, size_t customer, bool include_bought, size_t depth)
{
    table *offers;
    assert_ok(recommend_for_customer(r, customer, include_bought, depth, test_arena, &offers, &test_error));
    return offers;
}

static const table *for_cart(const recommender *r, const char *items)
{
    table *offers;
    assert_ok(recommend_for_cart(r, quoted_json(items), 10, test_arena, &offers, &test_error));
    return offers;
}

/* The items run together. */
static const char *letters(const table *offers)
{
    const column *items = table_find(offers, "item");
    return arena_string(test_arena, (span){items->bytes, items->offsets[items->rows]});
}

static size_t item_number(const column *items, size_t row)
{
    return strtoul(arena_string(test_arena, column_text(items, row)), nullptr, 10);
}

START_TEST(links_come_first_and_best_sellers_fill_up)
{
    const recommender *r = opened(small_shop());
    const table *offers = for_customer(r, 0, false, 10);
    ck_assert_str_eq(letters(offers), "bzy");
    assert_holds(rows_text(offers, 0, 1), "'item':'b','name':null,'score':1");
    assert_holds(rows_text(offers, 0, 1), "Often bought with a");
    assert_holds(rows_text(offers, 1, 1), "Selling well now");
    ck_assert_str_eq(letters(for_customer(r, 19, false, 10)), "zaby");
    ck_assert_str_eq(letters(for_customer(r, 0, true, 2)), "ab");
    assert_holds(rows_text(for_customer(r, 0, true, 2), 0, 1), "Bought before");
}
END_TEST

START_TEST(a_cart_is_never_offered_its_own_items)
{
    const recommender *r = opened(small_shop());
    ck_assert_str_eq(letters(for_cart(r, "[]")), "zaby");
    ck_assert_str_eq(letters(for_cart(r, "['unknown', 7]")), "zaby");
    ck_assert_str_eq(letters(for_cart(r, "[' B', 'b', 'unknown']")), "azy");
    ck_assert_str_eq(letters(for_cart(r, "['a', 'b', 'y', 'z']")), "");
    table *offers;
    assert_fails(recommend_for_cart(r, quoted_json("[null]"), 5, test_arena, &offers, &test_error),
                 ERR_INVALID, "list of item ids");
    assert_fails(recommend_for_cart(r, quoted_json("{}"), 5, test_arena, &offers, &test_error), ERR_INVALID,
                 "list of item ids");
}
END_TEST

START_TEST(excluded_and_refunded_items_are_never_offered)
{
    shop *s = small_shop();
    sell(s, 1, 0, "r");
    s->counts[s->lines.lines - 1] = 0;
    s->lines.exclude_items = quoted_json("['B', 'typo']");
    ck_assert_str_eq(letters(for_customer(opened(s), 1, true, 10)), "azy");
    const json_t *warnings = json_object_get(fitted(s, 1).report, "warnings");
    assert_holds(json_string_value(json_array_get(warnings, 0)), "'typo'");
    s->lines.exclude_items = quoted_json("['a', 'b', 'y', 'z']");
    ck_assert_str_eq(letters(for_cart(opened(s), "['a']")), "");
}
END_TEST

START_TEST(what_no_longer_sells_sinks_at_any_time_scale)
{
    int days = (int[]){21, 365, 3650}[_i];
    shop *s = shop_new(301);
    for (uint32_t customer = 0; customer < 300; customer++) {
        int age = (int)customer * days / 300;
        sell(s, customer, age, age < days / 4 ? "an" : "ao");
    }
    sell(s, 300, 0, "a");
    ck_assert_str_eq(letters(for_customer(opened(s), 300, false, 10)), "no");
}
END_TEST

START_TEST(guests_teach_links_and_what_sells)
{
    shop *s = shop_new(0);
    for (int i = 0; i < 5; i++) {
        sell(s, NO_GROUP, 0, "abbb");
        sell(s, NO_GROUP, 0, "z");
        sell(s, NO_GROUP, 0, "z");
        s->order[s->lines.lines - 1] = NO_GROUP;
    }
    const recommender *r = opened(s);
    ck_assert_str_eq(letters(for_cart(r, "[]")), "zab");
    ck_assert_str_eq(letters(for_cart(r, "['a']")), "bz");
}
END_TEST

START_TEST(an_item_has_its_commonest_description)
{
    shop *s = small_shop();
    const char *names[] = {"damaged", "Red mug ", "", "Red mug ", "?"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_line(s, 16, 3, span_of("a"), names[i]);
    const recommender *r = opened(s);
    assert_holds(rows_text(for_cart(r, "['b']"), 0, 1), "'item':'a','name':'Red mug'");
    assert_holds(rows_text(for_cart(r, "['a']"), 0, 1), "Often bought with Red mug");
}
END_TEST

START_TEST(offers_are_new_sorted_and_to_the_customers_taste)
{
    const shop *s = random_shop(_i, 1000);
    const recommender *r = opened(s);
    size_t suited = 0;
    for (size_t customer = 0; customer < SHOPPERS; customer++) {
        const table *offers = for_customer(r, customer, false, 3);
        const table *all = for_customer(r, customer, false, SIZE_MAX);
        ck_assert_uint_eq(offers->rows, 3);
        assert_same_rows(offers, all, 0);
        bool offered[AISLES * AISLE_ITEMS] = {}, sound = true;
        const float *scores = table_find(all, "score")->floats;
        for (size_t i = 0; i < all->rows; i++) {
            size_t item = item_number(all->columns[0], i);
            sound &= !offered[item] && scores[i] > 0 && (i == 0 || scores[i] <= scores[i - 1]);
            offered[item] = true;
            suited += i < 3 && item / AISLE_ITEMS == customer % AISLES;
        }
        for (size_t line = 0; line < s->lines.lines; line++)
            sound &= s->customer[line] != customer || !offered[item_number(s->item, line)];
        ck_assert(sound);
    }
    ck_assert_uint_gt(suited, 3 * SHOPPERS * 9 / 10);
}
END_TEST

/* has[item][customer]. */
static double naive_dot(bool has[][SHOPPERS], size_t x, size_t y)
{
    double sum = 0;
    for (size_t item = 0; item < (size_t)AISLES * AISLE_ITEMS; item++) {
        if (!has[item][x] || !has[item][y])
            continue;
        double buyers = 0;
        for (size_t customer = 0; customer < SHOPPERS; customer++)
            buyers += has[item][customer];
        sum += pow(log(1 + SHOPPERS / buyers), 2);
    }
    return sum;
}

START_TEST(similar_customers_match_a_naive_cosine)
{
    const shop *s = random_shop(_i, 600);
    const recommender *r = opened(s);
    bool has[AISLES * AISLE_ITEMS][SHOPPERS] = {};
    for (size_t line = 0; line < s->lines.lines; line++)
        has[item_number(s->item, line)][s->customer[line]] = true;
    for (size_t x = 0; x < SHOPPERS; x += 7) {
        similar_customers found;
        assert_ok(recommender_similar(r, x, SHOPPERS, test_arena, &found, &test_error));
        size_t sharing = 0;
        for (size_t y = 0; y < SHOPPERS; y++)
            sharing += y != x && naive_dot(has, x, y) > 0;
        ck_assert_uint_eq(found.count, sharing);
        for (size_t i = 0; i < found.count; i++) {
            size_t y = found.customers[i];
            double cosine = naive_dot(has, x, y) / sqrt(naive_dot(has, x, x) * naive_dot(has, y, y));
            ck_assert_double_eq_tol(found.similarities[i], cosine, 1e-5);
            ck_assert(y != x && (i == 0 || found.similarities[i] <= found.similarities[i - 1]));
        }
    }
}
END_TEST

START_TEST(a_rare_item_finds_its_buyer_in_a_crowd)
{
    shop *s = shop_new(MOST_LINES - 2);
    for (uint32_t customer = 0; customer < MOST_LINES - 2; customer++)
        sell(s, customer, 0, customer == 5 || customer == MOST_LINES - 3 ? "ar" : "a");
    similar_customers found;
    assert_ok(recommender_similar(opened(s), 5, 3, test_arena, &found, &test_error));
    ck_assert_uint_eq(found.count, 3);
    ck_assert_uint_eq(found.customers[0], MOST_LINES - 3);
    ck_assert_float_eq_tol(found.similarities[0], 1, 1e-5F);
}
END_TEST

START_TEST(the_heaviest_match_a_count_of_those_ahead)
{
    rng r = rng_new(_i, 0);
    weighted cells[3000], best[3000];
    size_t count = _i % 2 ? COUNT_OF(cells) : 100; /* Many are thinned by a sample first. */
    for (uint32_t id = 0; id < count; id++)
        cells[id] = best[id] = (weighted){id, (float)rng_below(&r, 12)};
    size_t wanted = rng_below(&r, 120), kept = heaviest_first(best, count, wanted);
    ck_assert_uint_eq(kept, size_min(wanted, count));
    for (size_t place = 0; place < kept; place++) {
        size_t ahead = 0;
        for (uint32_t id = 0; id < count; id++)
            ahead += cells[id].weight > best[place].weight ||
                     (cells[id].weight == best[place].weight && id < best[place].id);
        ck_assert_uint_eq(ahead, place);
    }
}
END_TEST

/* Three items on one day: c is predicted from a and b by a 2 x 2 system that is solved here by hand. */
START_TEST(links_solve_the_ridge_regression)
{
    shop *s = shop_new(3);
    sell(s, 0, 0, "abc");
    sell(s, 1, 0, "ac");
    sell(s, 2, 0, "b");
    double three = 1 / sqrt(3), two = 1 / sqrt(2);
    double aa = three + two, bb = three + 1, ab = three, ac = aa, bc = three, mean = (2 * aa + bb) / 3;
    double first = 3 * aa + 5 * mean, second = 3 * bb + 5 * mean, trend = 2.0 / 3;
    double a_for_c = (ac * second - ab * bc) / (first * second - ab * ab);

    ml_artifact artifact = fitted(s, 1);
    ml_opening opening = {.artifact = &artifact, .arena = test_arena};
    sparse links;
    assert_ok(sparse_load(&opening, "_item_links", 3, 3, &links, &test_error));
    ck_assert_uint_eq(heaviest_first(sparse_row(&links, 0), links.sizes[0], 2), 2);
    ck_assert_uint_eq(sparse_row(&links, 0)->id, 2);
    ck_assert_double_eq_tol(sparse_row(&links, 0)->weight, a_for_c * trend, 1e-5);
}
END_TEST

START_TEST(threads_change_nothing)
{
    const shop *s = random_shop(1, 3000);
    ml_artifact one = fitted(s, 1), many = fitted(s, 3);
    ck_assert_uint_eq(one.table_count, 3);
    for (size_t i = 0; i < one.table_count; i++)
        assert_same_rows(many.tables[i].table, one.tables[i].table, 0);
}
END_TEST

START_TEST(no_item_column_gives_no_recommender)
{
    shop *s = small_shop();
    s->lines.item = nullptr;
    ck_assert_ptr_null(opened(s));
}
END_TEST

START_TEST(damaged_tables_are_refused)
{
    ml_artifact artifact = fitted(small_shop(), 1);
    column *bought = artifact_find(&artifact, "_purchases")->columns[0]->children[0];
    column *links = artifact_find(&artifact, "_item_links")->columns[0]->children[0];
    const table *items = artifact_find(&artifact, "_items");
    size_t customers = 20;
    switch (_i) {
    case 0:
        bought->children[0]->integers[0] = 4;
        break;
    case 1:
        links->children[0]->integers[0] = -1;
        break;
    case 2:
        links->children[1]->floats[0] = NAN;
        break;
    case 3:
        bought->child_count = 1;
        break;
    case 4:
        table_find(items, "trend")->floats[0] = INFINITY;
        break;
    case 5:
        table_find(items, "name")->name = "other";
        break;
    case 6:
        artifact.tables[0].name = "_other";
        break;
    default:
        customers++;
    }
    ml_opening opening = {.artifact = &artifact, .arena = test_arena};
    const recommender *r;
    assert_fails(recommender_open(&opening, customers, &r, &test_error), ERR_CORRUPT, "damaged");
}
END_TEST

static err_code fit_and_ask(void *context, arena *a, err_info *err)
{
    const shop *s = context;
    ml_artifact artifact;
    TRY(try_fit(s, nullptr, a, &artifact, err));
    ml_opening opening = {.artifact = &artifact, .arena = a};
    const recommender *r;
    TRY(recommender_open(&opening, SHOPPERS, &r, err));
    table *offers;
    TRY(recommend_for_customer(r, 0, false, 100, a, &offers, err));
    TRY(recommend_for_cart(r, s->lines.exclude_items, 100, a, &offers, err));
    similar_customers found;
    return recommender_similar(r, 0, 100, a, &found, err);
}

START_TEST(running_out_of_memory_is_reported)
{
    shop *s = random_shop(2, 500);
    s->lines.exclude_items = quoted_json("['3', 'typo']");
    fail_each_allocation(fit_and_ask, s);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, links_come_first_and_best_sellers_fill_up);
    tcase_add_test(tests, a_cart_is_never_offered_its_own_items);
    tcase_add_test(tests, excluded_and_refunded_items_are_never_offered);
    tcase_add_loop_test(tests, what_no_longer_sells_sinks_at_any_time_scale, 0, 3);
    tcase_add_test(tests, guests_teach_links_and_what_sells);
    tcase_add_test(tests, an_item_has_its_commonest_description);
    tcase_add_loop_test(tests, offers_are_new_sorted_and_to_the_customers_taste, 0, 2);
    tcase_add_loop_test(tests, similar_customers_match_a_naive_cosine, 0, 2);
    tcase_add_test(tests, a_rare_item_finds_its_buyer_in_a_crowd);
    tcase_add_loop_test(tests, the_heaviest_match_a_count_of_those_ahead, 0, 10);
    tcase_add_test(tests, links_solve_the_ridge_regression);
    tcase_add_test(tests, threads_change_nothing);
    tcase_add_test(tests, no_item_column_gives_no_recommender);
    tcase_add_loop_test(tests, damaged_tables_are_refused, 0, 8);
    tcase_add_test(tests, running_out_of_memory_is_reported);
}
