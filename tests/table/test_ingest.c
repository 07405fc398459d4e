#include "support/reading.h"
#include "support/suite.h"

static uploaded upload(const char *text, read_setup setup)
{
    uploaded result;
    assert_ok(upload_text(span_of(text), setup, test_arena, &result, &test_error));
    return result;
}

static err_code try_upload(const char *text, read_setup setup)
{
    uploaded result;
    return upload_text(span_of(text), setup, test_arena, &result, &test_error);
}

static const char *repeated(const char *head, const char *line, size_t count, const char *tail)
{
    buffer text = {};
    buffer_append_string(&text, head);
    for (size_t i = 0; i < count; i++)
        buffer_append_string(&text, line);
    buffer_append_string(&text, tail);
    const char *whole = arena_string(test_arena, buffer_span(&text));
    buffer_destroy(&text);
    return whole;
}

#define PEOPLE "id:integer|city:text\n1|Köln\n2|\n"

static const struct {
    const char *body, *table;
} readable[] = {
    {"id,city\n1,Köln\n2,\n", PEOPLE},
    {"\xef\xbb\xbfid,city\r\n1,Köln\r\n2,", PEOPLE},
    {"\nid,city\r1,Köln\r\r2,\r\n\n", PEOPLE},
    {"\"id\",\"city\"\n\"1\",\"Köln\"\n2,\"\"", PEOPLE},
    {"[{\"id\":1,\"city\":\"K\\u00f6ln\"},{\"city\":null,\"id\":2}]", PEOPLE},
    {" [\n {\n  \"id\" : 1 ,\n  \"city\": \"Köln\"\n } ,\n {\"id\": \"2\"}\n]\n", PEOPLE},
    {"{\"rows\":[{\"id\":1,\"city\":\"Köln\"},{\"id\":2,\"city\":NaN}]}", PEOPLE},
    {"{\"n\":[{}],\"rows\":[{\"id\":1,\"city\":\"Köln\"},{\"id\":2}],\"next\":null}", PEOPLE},
    {"{\"id\":1,\"city\":\"Köln\"}\r\n\n{\"id\":2}\n", PEOPLE},
    {"{\"rows\":3,\"b\":[1, {\"c\":2}]}", "rows:integer|b:text\n3|[1, {\"c\":2}]\n"},
    {"[{},{\"a\":1},{\"b\":\"\\ud83d\\ude00\\t\\\"\"}]", "a:integer|b:text\n|\n1|\n|😀\t\"\n"},
    {"[id],\n1,2\n", "[id]:integer|column_2:integer\n1|2\n"},
    {"a,b\n\"x,\"\"y\"\"\r\nz\",1\n", "a:text|b:integer\nx,\"y\"\r\nz|1\n"},
    {"what,price\n12\" tray,2\ncup,3\n", "what:text|price:integer\n12\" tray|2\ncup|3\n"},
    {"a\n0042\n042\n42\n", "a:text\n0042\n042\n42\n"},
    {"a,b\n9007199254740993,\n,x\n-9007199254740992,",
     "a:integer|b:text\n9007199254740993|\n|x\n-9007199254740992|\n"},
    {"[{\"a\":9007199254740993},{\"a\":null}]", "a:integer\n9007199254740993\n\n"},
    {"a\n9007199254740993\n1.50\n", "a:text\n9007199254740993\n1.50\n"},
    {"a\n1.5\n9007199254740993.0\n", "a:text\n1.5\n9007199254740993.0\n"},
    {"a,b\n12345678901234567890,-9223372036854775808\n",
     "a:text|b:text\n12345678901234567890|-9223372036854775808\n"},
    {"a,b\n+5,+4930123456\n", "a:integer|b:text\n5|+4930123456\n"},
    {"a\n5\n-.5\n2.\n1E3\n0.25\n", "a:number\n5\n-0.5\n2\n1000\n0.25\n"},
    {"a,b,c\n1,1,1\n1e999,+,1.2.3\n", "a:text|b:text|c:text\n1|1|1\n1e999|+|1.2.3\n"},
    {"a,b\nKE,1\nNA,2\n,3\n", "a:text|b:integer\nKE|1\nNA|2\n|3\n"},
    {"a,b\nTRUE,True\nfalse,1\n", "a:boolean|b:text\ntrue|True\nfalse|1\n"},
    {"a\n2024-02-29\n2024-03-25 14:30\n2024-03-25T00:30:15.25+01:00\n2024-03-25T10:00:00-0330\n",
     "a:datetime\n2024-02-29T00:00:00Z\n2024-03-25T14:30:00Z\n2024-03-24T23:30:15.250Z\n2024-03-25T13:30:"
     "00Z\n"},
    {"a,b,c\n2023-02-29,2024-03-25T25:00,0001-01-01T00:00+01\n",
     "a:text|b:text|c:text\n2023-02-29|2024-03-25T25:00|0001-01-01T00:00+01\n"},
};

START_TEST(reads_the_same_at_every_block_size)
{
    const char *body = readable[_i].body;
    for (size_t bytes = 0; bytes <= strlen(body); bytes++)
        ck_assert_str_eq(spell_table(upload(body, (read_setup){.block_bytes = bytes}).rows),
                         readable[_i].table);
}
END_TEST

static const struct {
    const char *body;
    err_code code;
    const char *words;
    size_t line, row;
} unreadable[] = {
    {"", ERR_INVALID, "no rows", 0, 0},
    {"x0,x1\n", ERR_INVALID, "no rows", 0, 0},
    {"{\"rows\": []}", ERR_INVALID, "no rows", 0, 0},
    {"[{}]", ERR_INVALID, "no columns", 0, 0},
    {"a,b\n1,2\n3,4\n5,6,7\n8,9\n", ERR_MALFORMED, "3 cells", 4, 3},
    {"a,b\r\n\"x\r\ny\",2\r\n\r\n3\r\n", ERR_MALFORMED, "1 cell,", 5, 2},
    {"a,b\n1,2\n\"3,4\n5,6\n", ERR_MALFORMED, "never closed", 3, 2},
    {"a,b\n1,2\nK\xf6ln,3\n4\n", ERR_MALFORMED, "UTF-8", 3, 2},
    {"K\xf6ln\n1\n", ERR_MALFORMED, "UTF-8", 1, 0},
    {"[{\"a\":1},\n{\"\xff\":2}]", ERR_MALFORMED, "UTF-8", 2, 2},
    {"[{\"a\":1},\n{\"a\":2,\"a\":3}]", ERR_INVALID, "twice", 2, 2},
    {"[{\"a\":1},{\"a\":2}", ERR_MALFORMED, "]", 1, 2},
    {"[{\"a\":1},]", ERR_MALFORMED, "row was expected", 1, 1},
    {"[{\"a\":1}]\n[{\"a\":2}]", ERR_MALFORMED, "follows the end", 2, 1},
    {"[1,2]", ERR_MALFORMED, "object", 1, 0},
    {"{\"a\":007}", ERR_MALFORMED, "zero", 1, 1},
    {"{\"a\":\"\\u0000\"}", ERR_MALFORMED, "escape", 1, 1},
    {"{\"a\":\"\\ud83d\"}", ERR_MALFORMED, "escape", 1, 1},
    {"{oops", ERR_MALFORMED, "key", 1, 1},
};

START_TEST(names_the_first_fault_at_every_block_size)
{
    const char *body = unreadable[_i].body;
    for (size_t bytes = 0; bytes <= strlen(body); bytes++) {
        assert_fails(try_upload(body, (read_setup){.block_bytes = bytes}), unreadable[_i].code,
                     unreadable[_i].words);
        ck_assert_uint_eq(test_error.line, unreadable[_i].line);
        ck_assert_uint_eq(test_error.row, unreadable[_i].row);
    }
}
END_TEST

START_TEST(a_late_decimal_widens_without_a_restart)
{
    uploaded result =
        upload(repeated("price\n", "5\n", 30000, "7.49\n"), (read_setup){.block_bytes = KIB(8)});
    ck_assert_uint_eq(result.restarts, 0);
    ck_assert(strcmp(spell_table(result.rows), repeated("price:number\n", "5\n", 30000, "7.49\n")) == 0);
}
END_TEST

START_TEST(a_late_code_keeps_the_earlier_spellings)
{
    read_setup setup = {.threads = 3, .block_bytes = _i == 0 ? 0 : KIB(8)};
    uploaded result = upload(repeated("code\n", "1.50\n", 30000, "0071\n"), setup);
    ck_assert_uint_eq(result.restarts, _i);
    ck_assert(strcmp(spell_table(result.rows), repeated("code:text\n", "1.50\n", 30000, "0071\n")) == 0);
}
END_TEST

START_TEST(a_surprise_in_every_column_costs_few_restarts)
{
    const char *body =
        repeated("a,b,c,d,e,f\n", "1,1,1,1,1,1\n", 200,
                 "x,1,1,1,1,1\n1,x,1,1,1,1\n1,1,x,1,1,1\n1,1,1,x,1,1\n1,1,1,1,x,1\n1,1,1,1,1,x\n");
    ck_assert_uint_le(upload(body, (read_setup){.block_bytes = 12}).restarts, 2);
}
END_TEST

START_TEST(reads_rows_that_are_longer_than_a_view)
{
    static const char *const shapes[][3] = {{"a,b\n1,x\n2,\"", "y,1\n", "\"\n3,z\n"},
                                            {"{\"a\":1}\n{\"b\":\"", "y,1\\n", "\",\"a\":2}\n{\"a\":3}"}};
    const char *body = repeated(shapes[_i][0], shapes[_i][1], 100000, shapes[_i][2]);
    table *t = upload(body, (read_setup){.threads = 2, .block_bytes = KIB(16)}).rows;
    ck_assert_uint_eq(t->rows, 3);
    ck_assert_uint_eq(column_text(table_find(t, "b"), 1).size, 400000);
    ck_assert_int_eq(table_find(t, "a")->integers[2], 3);
}
END_TEST

START_TEST(sparse_rows_make_more_chunks_and_not_larger_ones)
{
    const char *wide = "{\"k\":0";
    for (size_t i = 0; i < 99; i++)
        wide = arena_printf(test_arena, "%s,\"k%zu\":true", wide, i);
    uploaded result =
        upload(repeated("", "{}", 30000, arena_printf(test_arena, "%s}", wide)), (read_setup){});
    ck_assert_uint_eq(result.chunks, 2);
    ck_assert_uint_eq(result.rows->column_count, 100);
    ck_assert_int_eq(table_find(result.rows, "k98")->booleans[30000], 1);
}
END_TEST

START_TEST(refuses_input_past_a_limit)
{
    read_setup small = {.limits = {3, "--max-rows", 2, 5}, .block_bytes = _i};
    assert_ok(try_upload("a,b\n1,12345\n2,2\n3,3\n", small));
    assert_fails(try_upload("a\n1\n2\n3\n4\n", small), ERR_TOO_LARGE, "--max-rows");
    assert_fails(try_upload("a,b,c\n1,2,3\n", small), ERR_TOO_LARGE, "--max-columns");
    assert_fails(try_upload("{\"a\":1}{\"b\":1}{\"c\":1}", small), ERR_TOO_LARGE, "--max-columns");
    assert_fails(try_upload("a,b\n1,2\n1,123456\n", small), ERR_TOO_LARGE, "--max-cell-size");
    ck_assert_str_eq(test_error.column, "b");
    ck_assert_uint_eq(test_error.line, 3);
    assert_fails(try_upload(repeated("a\n\"", "open\n", 300000, ""), small), ERR_TOO_LARGE, "never closed");
}
END_TEST

START_TEST(a_failed_sink_stops_every_thread)
{
    read_setup setup = {.threads = 4, .block_bytes = 64, .sink_room = 5};
    assert_fails(try_upload(repeated("a\n", "1\n", 5000, ""), setup), ERR_DISK_FULL, "sink");
}
END_TEST

static err_code attempt_upload(void *text, arena *a, err_info *err)
{
    uploaded result;
    return upload_text(span_of(text), (read_setup){.block_bytes = 12}, a, &result, err);
}

START_TEST(survives_failed_allocations)
{
    fail_each_allocation(attempt_upload, "a,b\n1,\"x\"\"\"\n2,y\n3,z\n007,\n");
    fail_each_allocation(attempt_upload, "[{\"a\":1},{\"a\":2,\"b\":\"\\n\"},{\"a\":\"x\"}]");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_the_same_at_every_block_size, 0, COUNT_OF(readable));
    tcase_add_loop_test(tests, names_the_first_fault_at_every_block_size, 0, COUNT_OF(unreadable));
    tcase_add_test(tests, a_late_decimal_widens_without_a_restart);
    tcase_add_loop_test(tests, a_late_code_keeps_the_earlier_spellings, 0, 2);
    tcase_add_test(tests, a_surprise_in_every_column_costs_few_restarts);
    tcase_add_loop_test(tests, reads_rows_that_are_longer_than_a_view, 0, 2);
    tcase_add_test(tests, sparse_rows_make_more_chunks_and_not_larger_ones);
    tcase_add_loop_test(tests, refuses_input_past_a_limit, 0, 3);
    tcase_add_test(tests, a_failed_sink_stops_every_thread);
    tcase_add_test(tests, survives_failed_allocations);
}
