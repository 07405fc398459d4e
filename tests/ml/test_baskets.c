/* Basket rules and their recommendations, against brute force over every set of a few items. */
#include "base/random.h"
#include "ml/algorithm.h"
#include "support/documents.h"
#include "support/learning.h"

enum { ITEMS = 9, SETS = 1 << ITEMS };

static const char breakfast[] = "b:i,i:t\n1,Tea\n1,milk\n1,tea \n2,Tea\n2,milk\n3,Tea\n3,jam\n4,bread\n"
                                ",jam\n5,\n6,";

static table *no_lines()
{
    return table_of(test_arena, (column_spec[]){{"b", COLUMN_INTEGER}, {"i", COLUMN_INTEGER}}, 2);
}

static void add_line(table *lines, size_t basket, size_t item)
{
    table_push_row(lines, (table_value[]){{.integer = (int64_t)basket}, {.integer = (int64_t)item}});
}

static const char *job_with(const char *params)
{
    return textf("{'algorithm':'basket_rules','params':{'basket':'b','item':'i'%s}}", params);
}

static trained mine(const table *lines, const char *params, size_t most_rules, size_t threads)
{
    ml_limits limits = {.rules = most_rules};
    table_summary summary = {.schema = table_take(test_arena, lines, nullptr, 0)};
    ml_spec *spec;
    trained m;
    assert_ok(ml_spec_parse(quoted_json(job_with(params)), nullptr, &summary, limits, test_arena, &spec,
                            &test_error));
    assert_ok(ml_fit(spec, lines, &(ml_history){}, team_in(test_arena, threads), test_arena, &m.artifact,
                     &test_error));
    assert_ok(ml_open(&m.artifact, nullptr, test_arena, &m.model, &test_error));
    return m;
}

static const table *rules_of(trained m)
{
    return artifact_find(&m.artifact, "rules");
}

static const table *offers(trained m, const char *items, size_t depth)
{
    ml_view_request request = {
        .name = "recommendations", .body = quoted_json(textf("{'items':[%s]}", items)), .depth = depth};
    table *out;
    assert_ok(ml_model_view(m.model, &request, test_arena, &out, &test_error));
    return out;
}

/* A shop of few enough items that a set of them is a mask. */
typedef struct {
    table *lines;
    size_t held[SETS]; /* How many baskets hold each set. */
} shop;

static shop random_shop(rng *r)
{
    shop s = {.lines = no_lines()};
    size_t baskets = 5 + rng_below(r, 400);
    unsigned *masks = arena_zeroed(test_arena, baskets, sizeof *masks);
    for (size_t line = baskets * (2 + rng_below(r, 8)); line > 0; line--) {
        size_t basket = rng_below(r, baskets), item = rng_below(r, 1 + rng_below(r, ITEMS));
        add_line(s.lines, basket, item);
        masks[basket] |= 1U << item;
    }
    for (size_t b = 0; b < baskets; b++)
        for (unsigned set = 0; masks[b] && set < SETS; set++)
            s.held[set] += (masks[b] & set) == set;
    return s;
}

static size_t brute_count(const shop *s, size_t min_count, double confidence, int max_length)
{
    size_t count = 0;
    for (unsigned set = 0; set < SETS; set++) {
        if (__builtin_popcount(set) < 2 || __builtin_popcount(set) > max_length || s->held[set] < min_count)
            continue;
        for (unsigned then = 1; then < SETS; then *= 2)
            count += (set & then) && (double)s->held[set] / (double)s->held[set ^ then] >= confidence;
    }
    return count;
}

static unsigned item_mask(const column *c, size_t row)
{
    return 1U << (column_text(c, row).data[0] - '0');
}

static unsigned list_mask(const column *list, size_t row)
{
    unsigned mask = 0;
    for (size_t at = list->offsets[row]; at < list->offsets[row + 1]; at++)
        mask |= item_mask(list->children[0], at);
    return mask;
}

/* Each rule is true, within the reported bounds, distinct and in order; and none is absent. */
static void assert_exact(const shop *s, trained m)
{
    const table *rules = rules_of(m);
    double support = number_at(m.artifact.report, "params.min_support"), all = (double)s->held[0];
    double confidence = number_at(m.artifact.report, "params.min_confidence"), last = 1;
    int max_length = (int)number_at(m.artifact.report, "params.max_length");
    unsigned seen[SETS] = {};
    for (size_t row = 0; row < rules->rows; row++) {
        unsigned given = list_mask(rules->columns[0], row), then = item_mask(rules->columns[1], row);
        double count = (double)s->held[given | then], sure = count / (double)s->held[given];
        ck_assert(!((given | seen[given]) & then) && __builtin_popcount(given) < max_length);
        ck_assert(count / all >= support && sure >= confidence && sure <= last);
        ck_assert(rules->columns[2]->numbers[row] == count / all && rules->columns[3]->numbers[row] == sure);
        ck_assert_double_eq_tol(rules->columns[4]->numbers[row], sure * all / (double)s->held[then], 1e-9);
        ck_assert_int_eq(rules->columns[5]->integers[row], (int64_t)count);
        seen[given] |= then;
        last = sure;
    }
    size_t min_count = 1;
    while ((double)min_count / all < support)
        min_count++;
    ck_assert_uint_eq(rules->rows, brute_count(s, min_count, confidence, max_length));
}

START_TEST(rules_match_brute_force)
{
    rng r = rng_new(1, (uint64_t)_i);
    shop s = random_shop(&r);
    const char *params = textf(",'min_support':%.2f,'min_confidence':%.1f,'max_length':%d",
                               rng_uniform(&r) / 10, rng_uniform(&r) * 0.8, 2 + _i % 7);
    trained m = mine(s.lines, params, 100000, 1 + (size_t)_i % 3);
    assert_exact(&s, m);
    ck_assert_ptr_null(strstr(report_text(m, "warnings"), "raised"));
    assert_exact(&s, mine(s.lines, "", 100000, 2));
}

START_TEST(the_support_rises_just_enough_for_the_limit)
{
    rng r = rng_new(2, (uint64_t)_i);
    shop s = random_shop(&r);
    trained m = mine(s.lines, ",'min_support':0,'min_confidence':0.1", 30, 2);
    assert_exact(&s, m);
    ck_assert_uint_le(rules_of(m)->rows, 30);
    ck_assert_uint_gt(brute_count(&s, (size_t)model_metric(m, "min_count") - 1, 0.1, 4), 30);
    assert_holds(report_text(m, "warnings"), "--max-rules (30)");
}

/* The items that a sentence names. */
static unsigned digit_mask(const column *c, size_t row)
{
    span text = column_text(c, row);
    unsigned mask = 0;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] >= '0' && text.data[i] <= '9')
            mask |= 1U << (text.data[i] - '0');
    return mask;
}

static void assert_offers(const shop *s, trained m, unsigned cart, size_t depth)
{
    const char *items = "'unknown'";
    for (int item = 0; item < ITEMS; item++)
        if (cart >> item & 1)
            items = textf("%s,%d", items, item);
    const table *got = offers(m, items, depth), *rules = rules_of(m);
    size_t row = 0, fewest_sold = SIZE_MAX;
    unsigned met = cart;
    for (size_t rule = 0; rule < rules->rows && row < depth; rule++) {
        unsigned given = list_mask(rules->columns[0], rule), then = item_mask(rules->columns[1], rule);
        if ((given & cart) != given || (then & met))
            continue;
        ck_assert(item_mask(got->columns[0], row) == then && digit_mask(got->columns[3], row) == given);
        ck_assert(got->columns[2]->numbers[row++] == rules->columns[3]->numbers[rule]);
        met |= then;
    }
    for (; row < got->rows; row++) {
        unsigned item = item_mask(got->columns[0], row);
        ck_assert(!(item & met) && s->held[item] <= fewest_sold && digit_mask(got->columns[3], row) == 0);
        fewest_sold = s->held[item];
        met |= item;
    }
    ck_assert_uint_le(got->rows, depth);
    for (unsigned item = 1; item < SETS; item *= 2)
        ck_assert((item & met) || s->held[item] == 0 || (got->rows == depth && s->held[item] <= fewest_sold));
}

START_TEST(offers_match_a_scan_of_all_rules)
{
    rng r = rng_new(3, (uint64_t)_i);
    shop s = random_shop(&r);
    trained m = mine(s.lines, textf(",'min_support':0.03,'min_confidence':0.%d", _i), 100000, 1);
    for (unsigned cart = 0; cart < SETS; cart += 3)
        assert_offers(&s, m, cart, 1 + rng_below(&r, ITEMS));
}

START_TEST(untidy_lines_are_merged_or_counted)
{
    trained m = train_model(job_with(",'min_support':0.5,'min_confidence':0.7"), typed_table(breakfast));
    ck_assert_uint_eq(rules_of(m)->rows, 1);
    assert_holds(rows_text(rules_of(m), 0, 1), "{'if':['milk'],'then':'Tea','support':0.5,'confidence':1");
    assert_holds(report_text(m, "warnings"), "1 line has no 'b'");
    assert_holds(report_text(m, "warnings"), "2 lines have no 'i'");
    assert_holds(rows_text(offers(m, "' MILK'", 1), 0, 1), "'because':'Often bought with milk'");
}

START_TEST(an_empty_result_says_what_to_change)
{
    const table *lines = typed_table("b,i\n1,1\n1,2\n2,1\n3,2");
    assert_holds(report_text(train_model(job_with(",'min_support':0.9"), lines), "warnings"),
                 "Lower min_support");
    trained m = train_model(job_with(",'min_support':0.1,'min_confidence':0.9"), lines);
    assert_holds(report_text(m, "warnings"), "Lower min_confidence: the best at this support is 0.5.");
    ck_assert_uint_eq(offers(m, "", 10)->rows, 2);
    m = train_model(job_with(""), typed_table("b,i\n1,1"));
    assert_holds(report_text(m, "warnings"), "no basket holds two items");
}

START_TEST(senseless_jobs_are_refused)
{
    static const char *const strays[] = {"'features':['b']", "'exclude':['b']", "'keep':['b']",
                                         "'id':'b'",         "'target':'b'",    "'scale':'none'"};
    const table *lines = typed_table(breakfast);
    for (size_t i = 0; i < COUNT_OF(strays); i++)
        assert_fails(training_error(textf("{%s,%s", strays[i], job_with("") + 1), lines), ERR_INVALID,
                     "does not apply");
    assert_fails(training_error("{'algorithm':'basket_rules','params':{'basket':'b','item':'b'}}", lines),
                 ERR_INVALID, "two columns");
    assert_fails(training_error(job_with(""), typed_table("b,i\n1,\n,2")), ERR_INVALID, "No line");
}

/* 1,000 baskets of two items, which give 20 rules, and three that hold the same `size` others. */
static table *with_wholesale(size_t size)
{
    table *lines = no_lines();
    for (size_t line = 0; line < 2000; line++)
        add_line(lines, line / 2, line % 20);
    for (size_t line = 0; line < 3 * size; line++)
        add_line(lines, 1000 + line / size, 100 + line % size);
    return lines;
}

START_TEST(huge_baskets_blow_nothing_up)
{
    static const size_t sizes[] = {40, 50000};
    trained m = mine(with_wholesale(sizes[_i]), ",'min_support':0.002,'max_length':8", 100000, 2);
    ck_assert_uint_eq(rules_of(m)->rows, 20);
    ck_assert(model_metric(m, "min_count") == 4);
    assert_holds(report_text(m, "warnings"), "min_support was raised");
}

START_TEST(a_huge_basket_still_counts)
{
    table *lines = no_lines();
    for (size_t line = 0; line < 6000; line++)
        add_line(lines, line < 3000 ? 0 : line, line % 3000);
    for (size_t item = 0; item < 3000; item++)
        add_line(lines, item < 2997 ? 10000 + item : 1, item);
    trained m = mine(lines, ",'min_support':0.0003,'min_confidence':0", 100000, 2);
    ck_assert_uint_eq(rules_of(m)->rows, 9);
    for (size_t row = 0; row < 9; row++)
        ck_assert_int_eq(model_column(m, "rules", "count")->integers[row], 2);
}

START_TEST(rules_that_no_support_can_bound_are_refused)
{
    table *lines = no_lines();
    for (size_t line = 0; line < 100; line++)
        add_line(lines, line / 50, line % 50);
    assert_fails(training_error(job_with(",'min_support':1"), lines), ERR_INVALID, "--max-rules");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rules_match_brute_force, 0, 21);
    tcase_add_loop_test(tests, the_support_rises_just_enough_for_the_limit, 0, 5);
    tcase_add_loop_test(tests, offers_match_a_scan_of_all_rules, 0, 8);
    tcase_add_test(tests, untidy_lines_are_merged_or_counted);
    tcase_add_test(tests, an_empty_result_says_what_to_change);
    tcase_add_test(tests, senseless_jobs_are_refused);
    tcase_add_loop_test(tests, huge_baskets_blow_nothing_up, 0, 2);
    tcase_add_test(tests, a_huge_basket_still_counts);
    tcase_add_test(tests, rules_that_no_support_can_bound_are_refused);
}
