/* Profiles against a reference that sorts every value. */
#include <float.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/random.h"
#include "support/reading.h"
#include "support/suite.h"
#include "table/codec/packed.h"
#include "table/profile/profile.h"

static profile *profile_of(const table *t)
{
    profile *p = profile_new(test_arena);
    assert_ok(profile_add(p, t, &test_error));
    return p;
}

static profile *reloaded(const profile *p)
{
    span saved;
    profile *loaded;
    assert_ok(profile_save(p, test_arena, &saved, &test_error));
    assert_ok(profile_load(saved, test_arena, &loaded, &test_error));
    return loaded;
}

static json_t *describe_first(const profile *p, const table *schema, size_t rows)
{
    json_t *columns;
    assert_ok(profile_describe(p, schema, rows, test_arena, &columns, &test_error));
    return json_array_get(columns, 0);
}

/* In blocks of uneven sizes: some added, some merged, and with a trip through bytes now and then. */
static json_t *describe_in_blocks(const table *t, rng *r)
{
    profile *p = profile_new(test_arena);
    uint32_t *rows = arena_array(test_arena, t->rows, sizeof *rows);
    for (size_t i = 0; i < t->rows; i++)
        rows[i] = (uint32_t)i;
    for (size_t first = 0, count; first < t->rows; first += count) {
        count = size_min(t->rows - first, 1 + rng_below(r, t->rows / 4));
        table *block = table_take(test_arena, t, rows + first, count);
        if (rng_below(r, 3) == 0)
            assert_ok(profile_add(p, block, &test_error));
        else
            assert_ok(profile_merge(p, profile_of(block), &test_error));
        if (rng_below(r, 3) == 0)
            p = reloaded(p);
    }
    ck_assert(json_equal(describe_first(p, t, t->rows), describe_first(reloaded(p), t, t->rows)));
    return describe_first(p, t, t->rows);
}

static double number_at(const json_t *object, const char *key)
{
    ck_assert_msg(json_is_number(json_object_get(object, key)), "%s is no number", key);
    return json_number_value(json_object_get(object, key));
}

static double item_at(const json_t *object, const char *key, size_t index)
{
    return json_number_value(json_array_get(json_object_get(object, key), index));
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static size_t count_below(const double *sorted, size_t count, double limit)
{
    size_t below = 0;
    while (below < count && sorted[below] < limit)
        below++;
    return below;
}

static void check_moments(const json_t *got, const double *sorted, size_t count)
{
    double scale = fmax(fmax(-sorted[0], sorted[count - 1]), DBL_MIN), origin = sorted[count / 2] / scale;
    long double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += (long double)sorted[i] / scale - origin;
    long double mean = origin + sum / count;
    for (size_t i = 0; i < count; i++)
        squares += ((long double)sorted[i] / scale - mean) * ((long double)sorted[i] / scale - mean);
    double deviation = (double)sqrtl(squares / (count - 1));
    ck_assert(number_at(got, "min") == sorted[0] && number_at(got, "max") == sorted[count - 1]);
    ck_assert_double_eq_tol(number_at(got, "mean") / scale, (double)mean, 1e-13);
    ck_assert_double_le(fabs(number_at(got, "deviation") / scale - deviation), 1e-6 * deviation);
}

static void check_quartiles(const json_t *got, const double *sorted, size_t count, bool is_exact)
{
    for (size_t i = 0; i < 3; i++) {
        double place = (double)((count - 1) * (i + 1)) / 4, share = place - floor(place);
        double quartile = item_at(got, "quartiles", i);
        size_t rank = (size_t)place, slack = count / 40;
        double expected = sorted[rank] * (1 - share) + sorted[rank + 1] * share;
        if (is_exact)
            ck_assert_double_le(fabs(quartile - expected), 1e-14 * fabs(expected));
        else
            ck_assert(sorted[rank - slack] <= quartile && quartile <= sorted[rank + slack]);
    }
}

static void check_histogram(const json_t *got, const double *sorted, size_t count)
{
    size_t bins = json_array_size(json_object_get(got, "counts")), below = 0;
    ck_assert_uint_eq(json_array_size(json_object_get(got, "edges")), bins + 1);
    ck_assert(bins >= 1 && bins <= 30 && (count < 1000 || sorted[0] == sorted[count - 1] || bins >= 10));
    ck_assert(item_at(got, "edges", 0) <= sorted[0] && sorted[count - 1] <= item_at(got, "edges", bins));
    for (size_t i = 0; i < bins; i++) {
        below += (size_t)item_at(got, "counts", i);
        ck_assert_uint_eq(below,
                          i + 1 < bins ? count_below(sorted, count, item_at(got, "edges", i + 1)) : count);
    }
}

typedef enum {
    NORMAL,
    CENTS,
    SORTED,
    FALLING,
    PERIODIC,
    OFFSET,
    VAST,
    TINY,
    OUTLIER,
    ZEROS,
    CONSTANT,
    SHAPES
} shape;

static double draw(shape s, size_t row, rng *r)
{
    const double of_shape[] = {
        [NORMAL] = rng_normal(r),
        [CENTS] = (double)rng_below(r, 300) / 100,
        [SORTED] = (double)row,
        [FALLING] = -(double)(row * row) / 10,
        [PERIODIC] = (double)(row % 4) + rng_uniform(r) / 2,
        [OFFSET] = 1.7e9 + rng_normal(r),
        [VAST] = (rng_uniform(r) * 2 - 1) * DBL_MAX,
        [TINY] = rng_uniform(r) * 1e-200,
        [OUTLIER] = row == 7 ? 1e12 : exp(rng_normal(r)),
        [ZEROS] = rng_below(r, 5) < 3 ? 0 : rng_uniform(r),
        [CONSTANT] = 0.1,
    };
    return of_shape[s];
}

START_TEST(numbers_agree_with_the_reference)
{
    static const size_t sizes[] = {9, 4000, 60000};
    shape s = (shape)(_i % SHAPES);
    rng r = rng_new(1, _i);
    table *t = table_new(test_arena, sizes[_i / SHAPES]);
    column *c = table_add(t, "x", s == SORTED ? COLUMN_INTEGER : COLUMN_NUMBER);
    double *sorted = arena_array(test_arena, t->rows, sizeof *sorted);
    size_t count = 0, distinct = 1;
    for (size_t row = 0; row < t->rows; row++) {
        double value = row % 11 == 5 ? NAN : (sorted[count++] = draw(s, row, &r));
        if (c->type == COLUMN_NUMBER)
            c->numbers[row] = value;
        else
            c->integers[row] = isnan(value) ? MISSING_INTEGER : (int64_t)value;
    }
    qsort(sorted, count, sizeof *sorted, compare_numbers);
    for (size_t i = 1; i < count; i++)
        distinct += sorted[i] != sorted[i - 1];

    json_t *got = describe_in_blocks(t, &r);
    bool is_exact = distinct <= 4096;
    ck_assert_double_eq(number_at(got, "missing"), (double)(t->rows - count));
    ck_assert(json_is_true(json_object_get(got, "distinct_exact")) == is_exact);
    ck_assert_double_le(fabs(number_at(got, "distinct") / (double)distinct - 1), is_exact ? 0 : 0.025);
    ck_assert_double_le(number_at(got, "distinct"), (double)count);
    check_moments(got, sorted, count);
    check_quartiles(got, sorted, count, is_exact);
    check_histogram(json_object_get(got, "histogram"), sorted, count);
}
END_TEST

/* Among 50,000 texts that come once, "common k" comes 1,000 - 100 k times: scattered, or all at the end. */
START_TEST(the_commonest_texts_are_found_among_many)
{
    enum { RARE = 50000, COMMON = 5 };
    rng r = rng_new(2, _i);
    table *t = table_of(test_arena, &(column_spec){"x", COLUMN_TEXT}, 1);
    size_t left[COMMON] = {1000, 900, 800, 700, 600};
    for (size_t i = 0; i < RARE + 20000; i++) {
        size_t k = rng_below(&r, COMMON);
        if (i < RARE)
            table_push_row(t, &(table_value){.text = arena_printf(test_arena, "rare %zu", i)});
        if (left[k] > 0 && (i >= RARE || (_i == 0 && i % 10 == 0))) {
            left[k]--;
            table_push_row(t, &(table_value){.text = arena_printf(test_arena, "common %zu", k)});
        }
    }
    json_t *got = describe_in_blocks(t, &r);
    ck_assert_double_eq_tol(number_at(got, "distinct"), RARE, RARE * 0.025);
    for (size_t k = 0; k < COMMON; k++) {
        json_t *entry = json_array_get(json_object_get(got, "commonest"), k);
        ck_assert_str_eq(json_string_value(json_object_get(entry, "value")),
                         arena_printf(test_arena, "common %zu", k));
        double shortfall = 1000 - 100 * (double)k - number_at(entry, "count");
        ck_assert(shortfall >= 0 && shortfall <= 50);
    }
}
END_TEST

static table_summary summarize(const char *text, read_setup setup)
{
    uploaded result;
    assert_ok(upload_text(span_of(text), setup, test_arena, &result, &test_error));
    return result.summary;
}

/* With ' for ". */
static void assert_holds(const json_t *got, const char *part)
{
    char *text = json_text(test_arena, got);
    for (char *quote = strchr(text, '"'); quote; quote = strchr(quote, '"'))
        *quote = '\'';
    ck_assert_msg(strstr(text, part), "%s lacks %s", text, part);
}

#define TEN "éééééééééé"

static const struct {
    const char *body, *part;
} examples[] = {
    {"a\n1\n2\n4\n2\n",
     "{'name':'a','type':'integer','missing':0,'distinct':3,'distinct_exact':true,'commonest':"
     "[{'value':2,'count':2},{'value':1,'count':1},{'value':4,'count':1}],'min':1,'max':4,"
     "'mean':2.25,"},
    {"a\n1\n2\n4\n2\n", "'quartiles':[1.75,2,2.5],'histogram':{'edges':[1,2,3,4,5],'counts':[1,2,0,1]}"},
    {"a\n7\n", "'mean':7,'deviation':null,'quartiles':[7,7,7],'histogram':{'edges':[7,7],'counts':[1]}"},
    {"a\n0\n100\n", "'edges':[0,5,10,15,20,25,30,35,40,45,50,55,60,65,70,75,80,85,90,95,100]"},
    {"a\n1\n2\n2.0\n0.0\n-0.0\n2.5\n", "'type':'number','missing':0,'distinct':4,"},
    {"[{\"a\":9007199254740993},{\"a\":9007199254740992}]", "'min':9007199254740992,'max':9007199254740993"},
    {"a\n2024-03-01\n2024-03-03\n",
     "'min':'2024-03-01T00:00:00Z','max':'2024-03-03T00:00:00Z','mean':'2024-03-02T00:00:00Z'"},
    {"a\n0001-01-01\n9999-12-31\n", "'edges':['0001-01-01T00:00:00Z',"},
    {"a\ntrue\nfalse\nfalse\n", "'commonest':[{'value':false,'count':2},{'value':true,'count':1}]}"},
    {"a,b\n1,\n2,\n",
     "{'name':'b','type':'text','missing':2,'distinct':0,'distinct_exact':true,'commonest':[]}"},
    {"a\nx" TEN TEN TEN TEN "1\nx" TEN TEN TEN TEN "2\n",
     "'distinct':2,'distinct_exact':true,'commonest':[{'value':'x" TEN TEN TEN "ééééééé…','count':1}"},
};

START_TEST(uploads_are_described)
{
    assert_holds(summarize(examples[_i].body, (read_setup){}).description, examples[_i].part);
    assert_holds(summarize(examples[_i].body, (read_setup){.block_bytes = 4}).description, examples[_i].part);
}
END_TEST

/* Rows [first, end) of an integer, a number and a text. */
static const char *counting_csv(size_t first, size_t end, const char *last_row)
{
    buffer text = {};
    buffer_append_string(&text, "a,b,c\n");
    for (size_t i = first; i < end; i++)
        buffer_printf(&text, "%zu,%zu.5,t%zu\n", i, i * i % 9973, i % 7001);
    buffer_append_string(&text, last_row);
    const char *whole = arena_string(test_arena, buffer_span(&text));
    buffer_destroy(&text);
    return whole;
}

START_TEST(threads_change_nothing)
{
    const char *body = counting_csv(0, 60000, "");
    table_summary one = summarize(body, (read_setup){.threads = 1, .block_bytes = KIB(128)});
    table_summary many = summarize(body, (read_setup){.threads = 4, .block_bytes = KIB(128)});
    ck_assert(json_equal(one.description, many.description));
    ck_assert(span_equal(one.profile, many.profile));
}
END_TEST

static json_t *describe_merged(table_summary old, table_summary added, const table *schema)
{
    profile *p, *more;
    assert_ok(profile_load(old.profile, test_arena, &p, &test_error));
    assert_ok(profile_load(added.profile, test_arena, &more, &test_error));
    assert_ok(profile_merge(p, more, &test_error));
    return describe_first(p, schema, old.rows + added.rows);
}

START_TEST(merging_widens_types)
{
    read_setup usual = {};
    table_summary integers = summarize("b,a\nx,1\nx,2\n", usual), text = summarize("a\n2\nmany\n", usual);
    assert_holds(describe_merged(integers, text, text.schema),
                 "'distinct':3,'distinct_exact':true,'commonest':[{'value':'2','count':2}");

    table_summary whole = summarize(counting_csv(0, 20000, ""), usual);
    table_summary real = summarize(counting_csv(0, 20000, "-0.5,,\n"), usual);
    json_t *got =
        _i == 0 ? describe_merged(whole, real, real.schema) : describe_merged(real, whole, real.schema);
    ck_assert_double_eq_tol(number_at(got, "distinct"), 20001, 500);
    assert_holds(got, "'min':-0.5,'max':19999,");
    assert_holds(got, "'counts':[1,2000,2000,");
    ck_assert_double_eq_tol(number_at(describe_merged(whole, text, text.schema), "distinct"), 20000, 500);
}
END_TEST

START_TEST(a_wide_table_takes_little_room_and_merges_with_a_narrow_one)
{
    table *wide = table_new(test_arena, 10000), *narrow = table_new(test_arena, 10000);
    column *low = table_add(wide, "a", COLUMN_INTEGER), *high = table_add(narrow, "a", COLUMN_INTEGER);
    for (int64_t row = 0; row < 10000; row++) {
        low->integers[row] = row;
        high->integers[row] = row + 5000;
    }
    column few = *low;
    few.rows = 200;
    for (size_t i = 1; i < 4096; i++)
        table_share(wide, arena_printf(test_arena, "c%zu", i), &few);
    size_t before = arena_size(test_arena);
    profile *of_wide = profile_of(wide);
    ck_assert_uint_lt(arena_size(test_arena) - before, MIB(100));
    profile *p = profile_of(narrow);
    assert_ok(profile_merge(p, of_wide, &test_error));
    ck_assert_double_eq_tol(number_at(describe_first(reloaded(p), narrow, 20000), "distinct"), 15000, 750);
}
END_TEST

START_TEST(damage_is_refused)
{
    span saved = summarize(counting_csv(0, 7000, ""), (read_setup){}).profile;
    rng r = rng_new(3, 0);
    for (size_t i = 0; i < 100; i++) {
        arena *a = arena_child(test_arena);
        char *bytes = arena_copy(a, saved.data, saved.size, 1);
        size_t checked = saved.size - sizeof(uint64_t);
        profile *p;
        assert_fails(profile_load((span){bytes, rng_below(&r, saved.size)}, a, &p, &test_error), ERR_CORRUPT,
                     "damaged");
        bytes[rng_below(&r, i % 2 == 0 ? 20 : checked)] ^= (char)(1 + rng_below(&r, 127));
        assert_fails(profile_load((span){bytes, saved.size}, a, &p, &test_error), ERR_CORRUPT, "damaged");

        /* Even with a checksum to match, loading stays within bounds. */
        word_store(hash_stable((span){bytes, checked}), bytes + checked);
        err_code rc = profile_load((span){bytes, saved.size}, a, &p, &test_error);
        ck_assert(rc == ERR_OK || rc == ERR_CORRUPT);
        arena_free(a);
    }
}
END_TEST

static err_code attempt_append(void *context, arena *a, err_info *err)
{
    const uploaded *added = context;
    profile *p, *more;
    json_t *columns;
    span saved;
    TRY(profile_load(added->summary.profile, a, &p, err));
    more = profile_new(a);
    TRY(more ? profile_add(more, added->rows, err) : err_nomem(err));
    TRY(profile_merge(p, more, err));
    TRY(profile_describe(p, added->summary.schema, 2 * added->summary.rows, a, &columns, err));
    return profile_save(p, a, &saved, err);
}

START_TEST(any_allocation_may_fail)
{
    uploaded added;
    assert_ok(
        upload_text(span_of(counting_csv(0, 5000, "")), (read_setup){}, test_arena, &added, &test_error));
    fail_each_allocation(attempt_append, &added);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, numbers_agree_with_the_reference, 0, 3 * SHAPES);
    tcase_add_loop_test(tests, the_commonest_texts_are_found_among_many, 0, 2);
    tcase_add_loop_test(tests, uploads_are_described, 0, COUNT_OF(examples));
    tcase_add_test(tests, threads_change_nothing);
    tcase_add_loop_test(tests, merging_widens_types, 0, 2);
    tcase_add_test(tests, a_wide_table_takes_little_room_and_merges_with_a_narrow_one);
    tcase_add_test(tests, damage_is_refused);
    tcase_add_test(tests, any_allocation_may_fail);
}
