#include "support/reading.h"
#include "support/suite.h"
#include "table/codec.h"

typedef struct {
    const char *body, *table;
    const char *warning; /* Part of one, or null if there are none. */
    read_options options;
} example;

static const chosen_type as_text[] = {{"A", COLUMN_TEXT}}, as_number[] = {{"a", COLUMN_NUMBER}},
                         as_date[] = {{"a", COLUMN_DATETIME}}, misspelt[] = {{"prise", COLUMN_TEXT}};

#define MARCH_25 "2024-03-25T00:00:00Z\n"
#define APRIL_5 "2024-04-05T00:00:00Z\n"

static const example examples[] = {
    {.body = "a\n1.234\n2.5\n", .table = "a:number\n1.234\n2.5\n"},
    {.body = "a\n1.234\n\"2,5\"\n", .table = "a:number\n1234\n2.5\n"},
    {.body = "a\n\"1,234\"\n\"12,34,567.5\"\n", .table = "a:number\n1234\n1234567.5\n"},
    {.body = "a\n1'234\n\"1\u00a0234\u202f567\"\n", .table = "a:integer\n1234\n1234567\n"},
    {.body = "a\n(80)\n80-\n\u221280\n\" 7 \"\n", .table = "a:integer\n-80\n-80\n-80\n7\n"},
    {"a\n$5\n-$2.50\n\"($1,000)\"\n", "a:number\n5\n-2.5\n-1000\n", .warning = "sign in 'a'"},
    {"a\n$5\n€5\n", "a:text\n$5\n€5\n", .warning = "one unit"},
    {"a\n1.5\n\"2,5\"\n", "a:text\n1.5\n2,5\n", .warning = "one decimal mark"},
    {"a\n\"1,234\"\n5\n", "a:integer\n1234\n5\n", .warning = "decimal=comma"},
    {"a\n\"1,234\"\n5\n", "a:number\n1.234\n5\n", .options = {.decimal = ','}},
    {"a;b\n1,787;x\n30;y\n293;z\n", "a:integer|b:text\n1787|x\n30|y\n293|z\n", .warning = "decimal=comma"},
    {"a;b\n7;x\n30;y\n1,787;z\n", "a:integer|b:text\n7|x\n30|y\n1787|z\n", .warning = "decimal=comma"},
    {"a;b\n1,787;x\n2;y\n", "a:number|b:text\n1.787|x\n2|y\n", .warning = "decimal=point"},
    {"a;b\n1.787;x\n30;y\n", "a:integer|b:text\n1787|x\n30|y\n", .warning = "decimal=point"},
    {"a;b\n1,787;0,5\n30;1\n", "a:number|b:number\n1.787|0.5\n30|1\n", .warning = "decimal=point"},
    {"a,b\n1.234,1\n5,\"0,5\"\n", "a:integer|b:number\n1234|1\n5|0.5\n", .warning = "decimal=point"},
    {"[{\"a\":1.234},{\"a\":\"1.234\"},{\"a\":\"2,5\"}]", "a:number\n1.234\n1234\n2.5\n", .warning = nullptr},
    {.body = "a,b,c\nNA,NA,?\n1,KE,TRUE\n#N/A,-,null\n",
     .table = "a:integer|b:text|c:boolean\n|NA|\n1|KE|true\n|-|\n"},
    {.body = "a\n42\n0042\nx\n1\n", .table = "a:text\n42\n0042\nx\n1\n"},
    {"a\n1\n2\n\noops\n3\n", "a:text\n1\n2\noops\n3\n", .warning = "'oops' on line 5"},
    {.body = "a\n05/04/2024\n25/03/2024\n", .table = "a:datetime\n" APRIL_5 MARCH_25},
    {.body = "a\n04/05/2024\n03/25/2024\n", .table = "a:datetime\n" APRIL_5 MARCH_25},
    {"a\n04/05/2024\n", "a:text\n04/05/2024\n", .warning = "date_order"},
    {"a\n04/05/2024\n", "a:datetime\n" APRIL_5, .options = {.date_order = ORDER_MDY}},
    {"a\n25/03/2024\n03/25/2024\n", "a:text\n25/03/2024\n03/25/2024\n", .warning = "date_order"},
    {.body = "order_date\n20240325\n1712275200\n", .table = "order_date:datetime\n" MARCH_25 APRIL_5},
    {.body = "order_date\n20240325\n7\n", .table = "order_date:integer\n20240325\n7\n"},
    {"a\n1.50\n", "a:text\n1.50\n", .options = {.types = as_text, .type_count = 1}},
    {"a\n007\nNA\n", "a:number\n7\n\n", .options = {.types = as_number, .type_count = 1}},
};

static uploaded upload(const char *text, read_setup setup)
{
    uploaded result;
    assert_ok(upload_text(span_of(text), setup, test_arena, &result, &test_error));
    return result;
}

/* The schema as it comes back from storage. */
static const table *stored_schema(const char *text)
{
    buffer bytes = {};
    table *schema;
    assert_ok(table_encode(upload(text, (read_setup){}).summary.schema, 0, 0, &bytes, &test_error));
    assert_ok(table_decode(buffer_span(&bytes), test_arena, &schema, &test_error));
    buffer_destroy(&bytes);
    return schema;
}

START_TEST(types_do_not_depend_on_the_block_size)
{
    const example *e = &examples[_i];
    for (size_t bytes = 0; bytes <= strlen(e->body); bytes++) {
        read_setup setup = {.options = e->options, .block_bytes = bytes, .threads = 1 + bytes % 2};
        setup.options.delimiter = strchr(e->body, ';') ? ';' : ',';
        uploaded result = upload(e->body, setup);
        ck_assert_str_eq(spell_table(result.rows), e->table);
        const json_t *warnings = json_object_get(result.summary.description, "warnings");
        const char *last = json_string_value(json_array_get(warnings, json_array_size(warnings) - 1));
        ck_assert_msg(e->warning ? last && strstr(last, e->warning) : !last, "Warned: %s", last ? last : "");
    }
}
END_TEST

START_TEST(a_late_row_settles_the_mark_of_earlier_batches)
{
    buffer text = {};
    buffer_append_string(&text, "a,b\n");
    for (size_t i = 0; i < 2000; i++)
        buffer_append_string(&text, "1.234,1.234\n");
    buffer_append_string(&text, "\"0,5\",0.5\n");
    uploaded result =
        upload(arena_string(test_arena, buffer_span(&text)), (read_setup){.block_bytes = _i * 999UL});
    buffer_destroy(&text);
    ck_assert_double_eq(result.rows->columns[0]->numbers[0], 1234);
    ck_assert_double_eq(result.rows->columns[1]->numbers[0], 1.234);
}
END_TEST

static const char *refusal(const char *text, const chosen_type *type)
{
    uploaded result;
    read_setup setup = {.options = {.types = type, .type_count = 1}};
    ck_assert_int_eq(upload_text(span_of(text), setup, test_arena, &result, &test_error), ERR_INVALID);
    return test_error.detail;
}

START_TEST(a_chosen_type_is_enforced)
{
    ck_assert_ptr_nonnull(strstr(refusal("a\n1\nx\n", as_number), "'x'"));
    ck_assert_uint_eq(test_error.line, 3);
    ck_assert_str_eq(test_error.column, "a");
    ck_assert_ptr_nonnull(strstr(refusal("a\n04/05/2024\n", as_date), "date_order"));
    ck_assert_ptr_nonnull(strstr(refusal("price\n1\n", misspelt), "'price'"));
}
END_TEST

START_TEST(a_stored_caveat_explains_a_demand)
{
    const table *schema = stored_schema("a,b\n04/05/2024,1\n04/06/2024,2\n04/07/2024,x\n");
    ck_assert_int_eq(column_demand_dates(schema->columns[0], "date", &test_error), ERR_INVALID);
    ck_assert_ptr_nonnull(strstr(test_error.detail, "date_order"));
    ck_assert_int_eq(column_demand_numbers(schema->columns[1], "amount", &test_error), ERR_INVALID);
    ck_assert_ptr_nonnull(strstr(test_error.detail, "'x' on line 4"));
}
END_TEST

START_TEST(a_schema_reads_in_its_formats)
{
    const table *schema = stored_schema("a,b\n\"2,5\",03/25/2024\n");
    const char *bodies[] = {"a,b\n1.234,04/05/2024\n1.5,2024-03-25\n",
                            "[{\"a\":\"1.234\",\"b\":\"04/05/2024\"},{\"a\":1.500,\"b\":\"2024-03-25\"}]"};
    table *rows;
    assert_ok(read_text(span_of(bodies[_i]), schema, (read_setup){}, test_arena, &rows, &test_error));
    ck_assert_str_eq(spell_table(rows), "a:number|b:datetime\n1234|" APRIL_5 "1.5|" MARCH_25);
}
END_TEST

static const struct {
    const char *base, *more, *table;
} appends[] = {
    {"a,b\n1,x\n", "c, A\ny,2.5\n", "a:number|b:text|c:text\n2.5||y\n"},
    {"a\n9007199254740993\n", "a\n2.5\n", "a:text\n2.5\n"},
    {"a,b\n,1\n", "a,b\n7,NA\n", "a:integer|b:integer\n7|\n"},
    {"a\nx\n", "a\n1.50\n", "a:text\n1.50\n"},
    {"a,b\n\"2,5\",03/25/2024\n", "a,b\n1.234,04/05/2024\n", "a:number|b:datetime\n1234|" APRIL_5},
};

START_TEST(an_append_widens_its_base)
{
    read_setup setup = {.base = stored_schema(appends[_i].base)};
    ck_assert_str_eq(spell_table(upload(appends[_i].more, setup).rows), appends[_i].table);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, types_do_not_depend_on_the_block_size, 0, COUNT_OF(examples));
    tcase_add_loop_test(tests, a_late_row_settles_the_mark_of_earlier_batches, 0, 2);
    tcase_add_test(tests, a_chosen_type_is_enforced);
    tcase_add_test(tests, a_stored_caveat_explains_a_demand);
    tcase_add_loop_test(tests, a_schema_reads_in_its_formats, 0, 2);
    tcase_add_loop_test(tests, an_append_widens_its_base, 0, COUNT_OF(appends));
}
