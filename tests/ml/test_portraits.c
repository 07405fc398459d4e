#include <sqlite3.h>
#include <stdlib.h>

#include "base/instant.h"
#include "base/json.h"
#include "base/random.h"
#include "ml/segments/portraits.h"
#include "support/learning.h"

typedef struct {
    const table *customers;
    portrait_subjects subjects;
    partition segments;
} scene;

/* The last column of `customers` holds their segments, and the others are features. */
static scene *scene_of(const table *customers)
{
    scene *s = arena_zeroed(test_arena, 1, sizeof *s);
    size_t features = customers->column_count - 1, count = 0;
    feature_profile *profiles = arena_array(test_arena, features, sizeof *profiles);
    int32_t *labels = arena_array(test_arena, customers->rows, sizeof *labels);
    for (size_t i = 0; i < features; i++)
        assert_ok(
            profile_column(customers->columns[i], 1000, nullptr, test_arena, &profiles[i], &test_error));
    for (size_t row = 0; row < customers->rows; row++) {
        labels[row] = (int32_t)column_number(customers->columns[features], row);
        count = size_max(count, (size_t)labels[row] + 1);
    }
    assert_ok(partition_new(labels, customers->rows, count, nullptr, test_arena, &s->segments, &test_error));
    s->customers = customers;
    s->subjects = (portrait_subjects){{profiles, features}, &s->segments, false};
    return s;
}

static err_code try_portraits(const scene *s, team *t, arena *a, table **out, err_info *err)
{
    *out = table_new(a, s->segments.count);
    table_add(*out, "name", COLUMN_TEXT);
    TRY(arena_status(a, err));
    return portraits_add(&s->subjects, t, a, *out, err);
}

static table *portraits_of(const scene *s, size_t threads)
{
    table *out;
    assert_ok(try_portraits(s, team_in(test_arena, threads), test_arena, &out, &test_error));
    return out;
}

static const char *cell(const table *portraits, const char *name, size_t segment)
{
    return arena_string(test_arena, column_text(table_find(portraits, name), segment));
}

static void bind_exported(sqlite3_stmt *insert, int position, const column *c, size_t row)
{
    char scratch[NUMBER_TEXT_MAX];
    span text = column_spell(c, row, scratch);
    if (column_is_missing(c, row))
        sqlite3_bind_null(insert, position);
    else
        sqlite3_bind_text(insert, position, text.data, (int)text.size, SQLITE_TRANSIENT);
}

/* The customers as their export would be loaded. */
static sqlite3 *database_of(const table *customers)
{
    char *columns = nullptr;
    const char *places = "?";
    for (size_t i = 0; i < customers->column_count; i++) {
        columns = sqlite3_mprintf("%z%s\"%w\" NUMERIC", columns, i ? "," : "", customers->columns[i]->name);
        places = i ? arena_printf(test_arena, "%s,?", places) : places;
    }
    sqlite3 *db;
    sqlite3_stmt *insert;
    ck_assert_int_eq(sqlite3_open(":memory:", &db), SQLITE_OK);
    sqlite3_exec(db, arena_printf(test_arena, "BEGIN; CREATE TABLE c (%s)", columns), nullptr, nullptr,
                 nullptr);
    sqlite3_free(columns);
    const char *sql = arena_printf(test_arena, "INSERT INTO c VALUES (%s)", places);
    ck_assert_int_eq(sqlite3_prepare_v2(db, sql, -1, &insert, nullptr), SQLITE_OK);
    for (size_t row = 0; row < customers->rows; row++) {
        for (size_t i = 0; i < customers->column_count; i++)
            bind_exported(insert, (int)i + 1, customers->columns[i], row);
        sqlite3_step(insert);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    return db;
}

/* Asserts that SQLite finds the precision and the recall that are claimed, and gives the lowest F1. */
static double check_rules(const scene *s, const table *portraits)
{
    sqlite3 *db = database_of(s->customers);
    double lowest = 1;
    for (size_t segment = 0; segment < s->segments.count; segment++) {
        const char *sql = arena_printf(test_arena, "SELECT count(*), total(segment = %zu) FROM c WHERE %s",
                                       segment, cell(portraits, "rule_sql", segment));
        sqlite3_stmt *query;
        ck_assert_msg(sqlite3_prepare_v2(db, sql, -1, &query, nullptr) == SQLITE_OK, "%s", sql);
        ck_assert_int_eq(sqlite3_step(query), SQLITE_ROW);
        double all = sqlite3_column_double(query, 0), members = sqlite3_column_double(query, 1);
        double size = (double)partition_size(&s->segments, segment);
        sqlite3_finalize(query);
        ck_assert_msg(table_find(portraits, "rule_precision")->numbers[segment] == members / all, "%s", sql);
        ck_assert_msg(table_find(portraits, "rule_recall")->numbers[segment] == members / size, "%s", sql);
        lowest = fmin(lowest, 2 * members / (all + size));
    }
    sqlite3_close(db);
    return lowest;
}

/* Asserts that the rules are flawless. */
static table *exact_portraits(const char *text)
{
    scene *s = scene_of(typed_table(text));
    table *portraits = portraits_of(s, 1);
    ck_assert_double_eq(check_rules(s, portraits), 1);
    return portraits;
}

/* Features of every type, each with gaps, of which two decide the segment but for some noise. */
static table *mixed_customers(size_t rows, uint64_t seed)
{
    static const column_spec columns[] = {{"amount", COLUMN_NUMBER},  {"visits", COLUMN_INTEGER},
                                          {"since", COLUMN_DATETIME}, {"vip", COLUMN_BOOLEAN},
                                          {"ratio", COLUMN_FLOAT},    {"town", COLUMN_TEXT},
                                          {"segment", COLUMN_INTEGER}};
    table *t = table_of(test_arena, columns, COUNT_OF(columns));
    rng r = rng_new(seed, 0);
    for (t->rows = 0; t->rows < rows; t->rows++) {
        size_t sides[6];
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            column *c = t->columns[i];
            double u = rng_uniform(&r);
            bool is_missing = rng_below(&r, 8) == 0;
            sides[i] = !is_missing && u > 0.5;
            if (is_missing)
                column_push_missing(test_arena, c);
            else if (c->type == COLUMN_NUMBER || c->type == COLUMN_FLOAT)
                column_push_number(test_arena, c, i == 0 ? exp(9 * u) - 200 : floor(14 * u) / 10);
            else if (c->type == COLUMN_TEXT)
                column_push_text(test_arena, c, span_of(arena_printf(test_arena, "t%.0f", pow(u, 6) * 120)));
            else
                column_push_integer(test_arena, c,
                                    (int64_t)(u * (i == 2   ? 20.0 * MICROS_PER_DAY
                                                   : i == 1 ? 30
                                                            : 2)));
        }
        size_t planted = sides[seed % 6] ? 2 : sides[(seed + 1) % 6];
        size_t segment = rng_below(&r, 20) == 0 ? rng_below(&r, 3) : planted;
        column_push_integer(test_arena, t->columns[6], (int64_t)segment);
    }
    return t;
}

START_TEST(rules_have_round_bounds_and_names_come_from_traits)
{
    table *p = exact_portraits("Annual Income (k$):i,segment:i\n12,0\n17,0\n43,1\n47,1\n86,2\n93,2");
    ck_assert_str_eq(cell(p, "rule", 0), "Annual Income (k$) is under 40");
    ck_assert_str_eq(cell(p, "rule", 1), "Annual Income (k$) is between 40 and 49");
    ck_assert_str_eq(cell(p, "rule_sql", 2), "\"Annual Income (k$)\" >= 50");
    ck_assert_str_eq(cell(p, "name", 0), "Low annual income");
    ck_assert_str_eq(cell(p, "name", 1), "Average on most counts");
    assert_holds(cell(p, "traits", 2), "Annual Income (k$): 89.5, against 45 overall");
}
END_TEST

START_TEST(sql_quotes_and_lists_every_spelling)
{
    table *p = exact_portraits("a\"b:t,segment:i\nO'Neil,0\no'neil,0\nx,1\nX,1\n,2");
    ck_assert_str_eq(cell(p, "rule", 0), "a\"b is O'Neil");
    ck_assert_str_eq(cell(p, "rule_sql", 0), "\"a\"\"b\" IN ('O''Neil', 'o''neil')");
    ck_assert_str_eq(cell(p, "rule", 2), "a\"b is missing");
    assert_holds(cell(p, "traits", 1), "x for 100%, against 50% overall");
}
END_TEST

START_TEST(a_segment_in_two_places_gets_two_alternatives)
{
    table *p = exact_portraits("x,segment:i\n1,0\n2,0\n3,0\n11,1\n12,1\n13,1\n14,1\n15,1\n21,0\n22,0\n23,0");
    ck_assert_str_eq(cell(p, "rule", 0), "x is under 10; or x is at least 20");
}
END_TEST

START_TEST(dates_and_booleans_read_as_such)
{
    table *p = exact_portraits("signUp:d,vip:b,segment:i\n1,0,0\n1,0,0\n1,1,1\n9,1,1\n9,0,2\n9,0,2");
    ck_assert_str_eq(cell(p, "rule", 1), "vip is true");
    assert_holds(cell(p, "rule", 0), "signUp is before 1970-01-10");
    assert_holds(cell(p, "name", 2), "ecent sign up");
}
END_TEST

START_TEST(features_that_say_nothing_still_give_portraits)
{
    table *one = exact_portraits("same,none,word:t,segment:i\n1,,,0\n1,,,0");
    ck_assert_str_eq(cell(one, "name", 0), "All customers");
    ck_assert_str_eq(cell(one, "rule", 0), "every customer");

    scene *s = scene_of(typed_table("same,none,segment:i\n1,,0\n1,,1"));
    table *two = portraits_of(s, 1);
    ck_assert_double_eq_tol(check_rules(s, two), 2.0 / 3, 1e-9);
    ck_assert_str_ne(cell(two, "name", 0), cell(two, "name", 1));
}
END_TEST

START_TEST(extreme_numbers_keep_rules_exact)
{
    exact_portraits("x,segment:i\n-1.7e308,0\n-1e300,0\n1e-300,1\n2e-300,1\n1e300,2\n1.7e308,2");
}
END_TEST

START_TEST(rfm_segments_get_a_marketers_names)
{
    scene *s =
        scene_of(typed_table("recency_days:i,frequency:i,monetary,segment:i\n"
                             "2,20,9000,0\n3,15,7000,0\n40,3,500,1\n50,2,400,1\n300,1,30,2\n250,1,20,2"));
    s->subjects.is_rfm = true;
    table *p = portraits_of(s, 1);
    ck_assert_str_eq(cell(p, "name", 0), "Recent big spenders");
    ck_assert_str_eq(cell(p, "name", 2), "Lapsed one-time buyers");
}
END_TEST

START_TEST(rules_do_in_sqlite_what_they_claim)
{
    scene *s = scene_of(mixed_customers(_i == 0 ? 10000 : 500, (uint64_t)_i));
    table *p = portraits_of(s, 1);
    ck_assert_double_gt(check_rules(s, p), 0.85);
    ck_assert_str_eq(rows_text(p, 0, p->rows), rows_text(portraits_of(s, 3), 0, p->rows));
}
END_TEST

static int rising(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Of every segment for -1. */
static double sorted_median(const scene *s, const column *c, int32_t segment)
{
    double *values = arena_array(test_arena, c->rows, sizeof *values);
    size_t count = 0;
    for (size_t row = 0; row < c->rows; row++)
        if (!column_is_missing(c, row) && (segment < 0 || s->segments.labels[row] == segment))
            values[count++] = c->numbers[row];
    qsort(values, count, sizeof *values, rising);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

START_TEST(traits_hold_exact_medians)
{
    table *customers = mixed_customers(300 + 101 * (size_t)_i, 6 * (uint64_t)_i);
    const column *x = customers->columns[0];
    customers->columns[1] = customers->columns[6];
    customers->column_count = 2;
    scene *s = scene_of(customers);
    table *p = portraits_of(s, 1);
    for (size_t segment = 0; segment < p->rows; segment++) {
        json_t *traits;
        assert_ok(json_parse(span_of(cell(p, "traits", segment)), test_arena, &traits, &test_error));
        json_t *first = json_array_get(traits, 0);
        double value = json_number_value(json_object_get(first, "value"));
        ck_assert_double_eq_tol(value, sorted_median(s, x, (int32_t)segment), 1e-9);
        ck_assert_double_eq_tol(json_number_value(json_object_get(first, "overall")), sorted_median(s, x, -1),
                                1e-9);
    }
}
END_TEST

static err_code attempt_portraits(void *context, arena *a, err_info *err)
{
    table *out;
    return try_portraits(context, nullptr, a, &out, err);
}

START_TEST(running_out_of_memory_is_an_error)
{
    fail_each_allocation(attempt_portraits, scene_of(typed_table("x,t:t,segment:i\n1,a,0\n1,b,1\n5,a,2")));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, rules_have_round_bounds_and_names_come_from_traits);
    tcase_add_test(tests, sql_quotes_and_lists_every_spelling);
    tcase_add_test(tests, a_segment_in_two_places_gets_two_alternatives);
    tcase_add_test(tests, dates_and_booleans_read_as_such);
    tcase_add_test(tests, features_that_say_nothing_still_give_portraits);
    tcase_add_test(tests, extreme_numbers_keep_rules_exact);
    tcase_add_test(tests, rfm_segments_get_a_marketers_names);
    tcase_add_loop_test(tests, rules_do_in_sqlite_what_they_claim, 0, 12);
    tcase_add_loop_test(tests, traits_hold_exact_medians, 0, 6);
    tcase_add_test(tests, running_out_of_memory_is_an_error);
}
