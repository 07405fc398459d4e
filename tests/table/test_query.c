#include "table/query.h"

#include <stdlib.h>

#include "base/mem.h"
#include "support/documents.h"
#include "support/reading.h"
#include "support/tables.h"

enum { MOST_OPTIONS = 16, SCALAR_TYPES = COLUMN_FLOAT + 1 };

/* A source that gives only what is wanted, in batches. */
typedef struct {
    const table *rows;
    size_t batch_rows, fetches, most_memory;
} batches;

static err_code fetch_batch(void *context, size_t row, const table *wanted, arena *a, const table **batch,
                            size_t *first, err_info *err)
{
    batches *b = context;
    b->fetches++;
    b->most_memory = size_max(b->most_memory, mem_in_use());
    *first = row - row % b->batch_rows;
    size_t count = size_min(b->batch_rows, b->rows->rows - *first);
    uint32_t *rows = arena_array(a, count, sizeof *rows);
    table *t = table_new(a, count);
    TRY(arena_status(a, err));
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(*first + i);
    for (size_t i = wanted->column_count; i-- > 0;)
        table_attach(t, column_take(a, table_find(b->rows, wanted->columns[i]->name), rows, count));
    *batch = t;
    return arena_status(a, err);
}

static table_source source_of(batches *b)
{
    return (table_source){b->rows, b->rows->rows, b, fetch_batch};
}

/* `text` is a query string with no escapes. */
static err_code parse(const char *text, const table *schema, size_t limit, arena *a, table_query **out)
{
    name_value options[MOST_OPTIONS];
    size_t count = 0;
    char *rest = arena_string(a, span_of(text));
    TRY(arena_status(a, &test_error));
    for (char *option; (option = strsep(&rest, "&")); count++) {
        options[count].name = strsep(&option, "=");
        options[count].value = option ? option : "";
    }
    return table_query_parse(options, count, schema, limit, a, out, &test_error);
}

static table_page page_of(const char *text, table_source source)
{
    table_query *q;
    table_page page;
    assert_ok(parse(text, source.schema, 100, test_arena, &q));
    assert_ok(table_query_page(q, source, test_arena, &page, &test_error));
    return page;
}

/* The naive reference. */

typedef struct {
    const column *keys[3];
    bool descending[3];
    size_t key_count;
    uint32_t *rows;
    size_t count;
    const char *text;
} reference;

static bool is_blank(const column *c, size_t row)
{
    return c->type == COLUMN_TEXT ? column_is_missing(c, row) : !isfinite(column_number(c, row));
}

static int compare(const column *c, size_t a, size_t b)
{
    if (c->type == COLUMN_TEXT) {
        span x = column_text(c, a), y = column_text(c, b);
        int order = strncmp(x.data, y.data, size_min(x.size, y.size));
        return order ? order : (int)x.size - (int)y.size;
    }
    if (c->type == COLUMN_INTEGER)
        return (c->integers[a] > c->integers[b]) - (c->integers[a] < c->integers[b]);
    return (column_number(c, a) > column_number(c, b)) - (column_number(c, a) < column_number(c, b));
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const reference *ref = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    for (size_t i = 0; i < ref->key_count; i++) {
        const column *c = ref->keys[i];
        int order = is_blank(c, a) || is_blank(c, b) ? is_blank(c, a) - is_blank(c, b)
                                                     : compare(c, a, b) * (ref->descending[i] ? -1 : 1);
        if (order != 0)
            return order;
    }
    return a < b ? -1 : 1;
}

/* Compares the column with one of its own cells. */
static void add_filter(rng *r, const column *c, reference *ref)
{
    static const struct {
        const char *suffix;
        bool below, equal, above;
    } kinds[] = {{"", 0, 1, 0}, {".gte", 0, 1, 1}, {".lte", 1, 1, 0}, {".gt", 0, 0, 1}, {".lt", 1, 0, 0}};
    size_t chosen = rng_below(r, c->rows), kept = 0;
    size_t kind = is_blank(c, chosen) ? 0 : rng_below(r, COUNT_OF(kinds));
    char scratch[NUMBER_TEXT_MAX];
    span value = column_spell(c, chosen, scratch);
    ref->text = textf("%s&where.%s%s=%.*s", ref->text, c->name, kinds[kind].suffix, QUOTED(value));
    for (size_t i = 0; i < ref->count; i++) {
        uint32_t row = ref->rows[i];
        int order = compare(c, row, chosen);
        bool passes = order == 0 ? kinds[kind].equal : order < 0 ? kinds[kind].below : kinds[kind].above;
        if (is_blank(c, row) || is_blank(c, chosen) ? is_blank(c, row) && is_blank(c, chosen) : passes)
            ref->rows[kept++] = row;
    }
    ref->count = kept;
}

static reference random_query(rng *r, const table *t)
{
    reference ref = {.rows = arena_array(test_arena, t->rows, sizeof(uint32_t)), .text = "other=1"};
    for (; ref.count < t->rows; ref.count++)
        ref.rows[ref.count] = (uint32_t)ref.count;
    for (size_t i = 0; i < SCALAR_TYPES; i++)
        if (rng_below(r, 6) == 0)
            add_filter(r, t->columns[i], &ref);
    for (size_t keys = rng_below(r, 4); ref.key_count < keys; ref.key_count++) {
        const column *c = ref.keys[ref.key_count] = t->columns[rng_below(r, SCALAR_TYPES)];
        bool descending = ref.descending[ref.key_count] = rng_below(r, 2);
        ref.text =
            textf("%s%s%s%s", ref.text, ref.key_count ? "," : "&sort=", descending ? "-" : "", c->name);
    }
    qsort_r(ref.rows, ref.count, sizeof *ref.rows, compare_rows, &ref);
    return ref;
}

static void assert_export(const char *text, table_source source, const table *expected)
{
    table_query *q;
    table_cursor *cursor;
    assert_ok(parse(text, source.schema, SIZE_MAX, test_arena, &q));
    assert_ok(table_cursor_new(q, source, test_arena, &cursor, &test_error));
    ck_assert_uint_eq(table_cursor_schema(cursor)->column_count, expected->column_count);
    for (size_t seen = 0;;) {
        const table *batch;
        assert_ok(table_cursor_next(cursor, &batch, &test_error));
        ck_assert(batch ? batch->rows > 0 : seen == expected->rows);
        if (!batch)
            return;
        assert_same_rows(batch, expected, seen);
        seen += batch->rows;
    }
}

START_TEST(pages_and_exports_agree_with_the_reference)
{
    rng r = rng_new(1, _i);
    table *t = random_table(&r, 1 + rng_below(&r, _i % 2 ? 14000 : 60));
    for (size_t round = 0; round < 12; round++) {
        batches b = {.rows = t, .batch_rows = 1 + t->rows / (1 + rng_below(&r, 9))};
        table_source source = round % 2 ? source_of(&b) : table_source_of(t);
        reference ref = random_query(&r, t);
        size_t offset = rng_below(&r, (ref.count + 3) >> rng_below(&r, 8)), limit = rng_below(&r, 60);
        size_t start = size_min(offset, ref.count), count = size_min(ref.count - start, limit);
        const char *text = textf("%s&offset=%zu&limit=%zu", ref.text, offset, limit);
        table_page page = page_of(text, source);
        ck_assert_msg(page.total == ref.count && page.rows->rows == count, "%s", text);
        ck_assert_uint_eq(page.next_offset, count > 0 && start + count < ref.count ? start + count : 0);
        const table *expected = table_take(test_arena, t, ref.rows + start, count);
        assert_same_rows(page.rows, expected, 0);
        assert_export(text, source, expected);
        assert_export(textf("%s&columns=c3", ref.text), source,
                      table_with(column_take(test_arena, t->columns[3], ref.rows, ref.count)));
    }
}
END_TEST

static table *orders()
{
    const char *csv = "id,day,n,\"a,b\",n.gt,-x,ok\n"
                      "41,2024-03-24T23:59:59Z,1,p,5,3,true\n"
                      "42,2024-03-25T00:00:00Z,2,q,6,2,false\n"
                      "43,2024-03-25T23:59:59.5Z,3,,7,1,\n"
                      "44,2024-03-26T00:00:00Z,,q,8,0,true\n";
    uploaded upload;
    assert_ok(upload_text(span_of(csv), (read_setup){}, test_arena, &upload, &test_error));
    upload.rows->columns[0]->is_id = true;
    table_add(upload.rows, "tags", COLUMN_STRUCT);
    return upload.rows;
}

START_TEST(values_mean_what_users_expect)
{
    static const name_value cases[] = {
        {"where.day=2024-03-25", "42\n43\n"},
        {"where.day.lte=2024-03-25", "41\n42\n43\n"},
        {"where.day.gt=2024-03-25", "44\n"},
        {"where.day.lt=2024-03-25", "41\n"},
        {"where.day=2024-03-25T02:00:00+02:00", "42\n"},
        {"where.id=42&where.id=043&where.id=+44&where.id=x", "42\n"},
        {"where.n=1&where.n=3.0&where.n=", "41\n43\n44\n"},
        {"where.n=1.5", ""},
        {"where.N.gte=1.5&where.n.lt=2.5", "42\n"},
        {"where.n.gt=6", "42\n"},
        {"where.n.gt.gt=6", "43\n44\n"},
        {"where.ok=TRUE", "41\n44\n"},
        {"where.a,b=", "43\n"},
        {"sort=-a,b,-x", "44\n42\n41\n43\n"},
        {"sort=--x", "41\n42\n43\n44\n"},
    };
    table_source source = table_source_of(orders());
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *got = spell_table(page_of(textf("columns=id&%s", cases[i].name), source).rows);
        ck_assert_msg(strcmp(strchr(got, '\n') + 1, cases[i].value) == 0, "%s: %s", cases[i].name, got);
    }
    ck_assert_str_eq(spell_table(page_of("columns=a,b,N,n&limit=1", source).rows),
                     "a,b:text|n:integer\np|1\n");
}
END_TEST

START_TEST(errors_name_the_field_and_the_cure)
{
    static const name_value cases[] = {
        {"limit=10001", "10000"},           {"limit=", "whole number"}, {"offset=-1", "'-1'"},
        {"columns=id,dya", "'day'"},        {"sort=-dayy", "'day'"},    {"where.dya.gt=1", "'day'"},
        {"where.n.gtee=1", "'gte'"},        {"where.n=few", "'few'"},   {"where.n.lt=", "needs a value"},
        {"where.day=2024-02-30", "a date"}, {"where.ok=2", "true or"},  {"sort=tags", "nested"},
    };
    table *t = orders();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        table_query *q;
        assert_fails(parse(cases[i].name, t, 100, test_arena, &q), ERR_INVALID, cases[i].value);
        ck_assert_str_eq(test_error.field, textf("%.*s", (int)strcspn(cases[i].name, "="), cases[i].name));
    }
}
END_TEST

START_TEST(a_page_fetches_and_holds_little)
{
    column *c = column_new(test_arena, "id", COLUMN_TEXT, 0);
    for (int row = 0; row < 100000; row++)
        column_push_text(test_arena, c, span_of(textf("customer-%06d", row)));
    batches b = {.rows = table_with(c), .batch_rows = 1000};
    ck_assert_uint_eq(page_of("offset=50990&limit=20", source_of(&b)).rows->rows, 20);
    ck_assert_uint_eq(b.fetches, 2);

    size_t before = mem_in_use();
    ck_assert_str_eq(spell_table(page_of("sort=-id&limit=1", source_of(&b)).rows),
                     "id:text\ncustomer-099999\n");
    ck_assert_uint_lt(b.most_memory - before, MIB(1));
}
END_TEST

static err_code page_and_export(void *context, arena *a, err_info *err)
{
    table_source source = source_of(context);
    const char *const texts[] = {"sort=c3,-c0&limit=9&columns=c0,c3", "where.c2=true&where.c2=&columns=c1"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        table_query *q;
        table_page page;
        table_cursor *cursor;
        const table *batch;
        TRY(parse(texts[i], source.schema, 100, a, &q));
        TRY(table_query_page(q, source, a, &page, err));
        TRY(table_cursor_new(q, source, a, &cursor, err));
        do
            TRY(table_cursor_next(cursor, &batch, err));
        while (batch);
    }
    return ERR_OK;
}

START_TEST(any_allocation_may_fail)
{
    rng r = rng_new(2, 0);
    fail_each_allocation(page_and_export, &(batches){.rows = random_table(&r, 4500), .batch_rows = 2300});
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, pages_and_exports_agree_with_the_reference, 0, 24);
    tcase_add_test(tests, values_mean_what_users_expect);
    tcase_add_test(tests, errors_name_the_field_and_the_cure);
    tcase_add_test(tests, a_page_fetches_and_holds_little);
    tcase_add_test(tests, any_allocation_may_fail);
}
