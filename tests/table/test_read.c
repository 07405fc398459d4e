#include "support/reading.h"
#include "support/suite.h"

static table *rows;

/* An optional id and two features. */
static table *model_schema(arena *a)
{
    table *schema = table_new(a, 0);
    column *id = table_add(schema, "id", COLUMN_INTEGER);
    table_add(schema, "Age", COLUMN_NUMBER);
    table_add(schema, "plan", COLUMN_TEXT);
    if (id)
        id->optional = id->is_id = true;
    return schema;
}

static err_code read_rows(const char *text, read_setup setup)
{
    return read_text(span_of(text), model_schema(test_arena), setup, test_arena, &rows, &test_error);
}

#define FEATURES "Age:number|plan:text\n"

static const struct {
    const char *body, *table;
} readable[] = {
    {"{\"Age\": 31, \"plan\": \"pro\"}", FEATURES "31|pro\n"},
    {"{\"plan\": 1.50, \"other\": {\"x\": [1]}, \" AGE \": \"2.5e1\"}", FEATURES "25|1.50\n"},
    {"[{\"Age\": null, \"plan\": true}, {\"plan\": null, \"Age\": \"\"}]", FEATURES "|true\n|\n"},
    {"plan,x,age\n007,1,-2\n,2,\n", FEATURES "-2|007\n|\n"},
    {"Age,plan\n1,a\n,\n\n2,b\n", FEATURES "1|a\n|\n2|b\n"},
    {"id,Age,plan\n,,\n7,2,b\n", "id:integer|" FEATURES "7|2|b\n"},
    {"age,Age,plan\nold,3,a\n", FEATURES "3|a\n"},
    {"id,Age,plan\n17850.0,1,a\n9007199254740993,2,b\n",
     "id:integer|" FEATURES "17850|1|a\n9007199254740993|2|b\n"},
    {"{\"Age\":1,\"plan\":\"a\"}\n{\"Age\":2,\"plan\":\"b\",\"id\":7}",
     "id:integer|" FEATURES "|1|a\n7|2|b\n"},
    {"[]", FEATURES},
    {"Age,plan\n", FEATURES},
    {"id,Age,plan\n", FEATURES},
};

START_TEST(binds_by_name_at_every_block_size)
{
    for (size_t bytes = 0; bytes <= strlen(readable[_i].body); bytes++) {
        assert_ok(read_rows(readable[_i].body, (read_setup){.block_bytes = bytes}));
        ck_assert_str_eq(spell_table(rows), readable[_i].table);
    }
}
END_TEST

static const struct {
    const char *body, *words, *column;
    size_t row;
} invalid[] = {
    {"{\"Age\": 1, \"plans\": \"a\"}", "absent", "plan", 1},
    {"[{\"Age\":1,\"plan\":1},{\"Age\":1,\"plan\":1},{\"plan\":1}]", "absent", "Age", 3},
    {"plan\na\n", "absent", "Age", 1},
    {"Age,plan\n1,a\nmuch,b\n", "a number, not 'much'", "Age", 2},
    {"{\"Age\": true, \"plan\": 1}", "a number", "Age", 1},
    {"{\"Age\": 1e999, \"plan\": 1}", "a number", "Age", 1},
    {"{\"Age\": 1, \"plan\": [1]}", "single value", "plan", 1},
    {"{\"Age\": 1, \"age\": 2, \"plan\": 1}", "twice", "Age", 1},
    {"AGE,age,plan\n1,2,a\n", "2 columns", "Age", 0},
    {"id,Age,plan\n1.5,1,a\n", "whole number", "id", 1},
    {"id,Age,plan\n0042,1,a\n", "whole number", "id", 1},
};

START_TEST(names_the_column_and_the_row_at_fault)
{
    for (size_t bytes = 0; bytes <= strlen(invalid[_i].body); bytes++) {
        assert_fails(read_rows(invalid[_i].body, (read_setup){.block_bytes = bytes}), ERR_INVALID,
                     invalid[_i].words);
        ck_assert_str_eq(test_error.column, invalid[_i].column);
        ck_assert_uint_eq(test_error.row, invalid[_i].row);
    }
}
END_TEST

START_TEST(refuses_too_many_rows)
{
    read_setup setup = {.limits = {2, "--max-predict-rows", 10, 100}, .block_bytes = _i};
    assert_ok(read_rows("Age,plan\n1,a\n2,b\n", setup));
    assert_fails(read_rows("Age,plan\n1,a\n2,b\n3,c\n", setup), ERR_TOO_LARGE, "--max-predict-rows");
}
END_TEST

static err_code attempt_read(void *setup, arena *a, err_info *err)
{
    table *schema = model_schema(a);
    TRY(arena_status(a, err));
    span body = span_of("[{\"AGE\":1,\"plan\":\"\\n\"},{\"AGE\":2,\"plan\":\"b\"}]");
    return read_text(body, schema, *(read_setup *)setup, a, &rows, err);
}

START_TEST(survives_failed_allocations)
{
    fail_each_allocation(attempt_read, &(read_setup){});
    fail_each_allocation(attempt_read, &(read_setup){.block_bytes = 10});
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, binds_by_name_at_every_block_size, 0, COUNT_OF(readable));
    tcase_add_loop_test(tests, names_the_column_and_the_row_at_fault, 0, COUNT_OF(invalid));
    tcase_add_loop_test(tests, refuses_too_many_rows, 0, 2);
    tcase_add_test(tests, survives_failed_allocations);
}
