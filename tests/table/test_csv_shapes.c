#include "support/reading.h"
#include "support/suite.h"

#define HEAD "name:text|n:integer|city:text\n"
#define CLEAN HEAD "Ann|1|Rome\nBo|2|Oslo\n"
#define UNNAMED "column_1:text|column_2:integer|column_3:text\n"
#define SALES "who,n,sum\na,1,10\nb,2,20\nc,4,35\n"
#define SALES_READ "who:text|n:integer|sum:integer\na|1|10\nb|2|20\nc|4|35\n"

static const struct {
    const char *body, *table;
    const char *warning; /* Words of one, or null if there must be none. */
    read_options options;
    const char *predicted; /* If it is not `table`. */
} readable[] = {
    {"name,n,city\nAnn,1,Rome\n\nBo,2,Oslo\n", CLEAN, .warning = nullptr},
    {" name , n,\"city\" \r Ann\t, 1 , \"Rome\"\rBo ,2,Oslo ", CLEAN, .warning = nullptr},
    {"name;n;city\nAnn;1;Rome\nBo;2;Oslo\n", CLEAN, .warning = "semicolons"},
    {"name\tn\tcity\nAnn\t1\tRome\nBo\t2\tOslo\n", CLEAN, .warning = "tabs"},
    {"\"name\"|\"n\"|\"city\"\nAnn|1|Rome\nBo|2|Oslo\n", CLEAN, .warning = "bars"},
    {"name  n city\n Ann  1 \"Rome\"  \n  Bo  2 Oslo \n", CLEAN, .warning = "spaces"},
    {"sep=:\r\nname:n:city\nAnn:1:Rome\nBo:2:Oslo\n", CLEAN, .warning = nullptr},
    {"name,n,city,\nAnn,1,Rome,\nBo,2,Oslo,\n", CLEAN, .warning = "on line 2 and 1 more"},
    {"name,n,city\nAnn,1,Rome\nBo,2,Oslo,,\n", CLEAN, .warning = "separator at the end of a row, on line 3"},
    {",,\nname,n,city\nAnn,1,Rome\n,,\n \n\"\",\"\"\nBo,2,Oslo\n,,\n", CLEAN,
     .warning = "empty row, on line 4 and 3 more", .predicted = HEAD "Ann|1|Rome\n||\nBo|2|Oslo\n||\n"},
    {"n,item\n1,cup\n2,\"tray\n3,mug\n4,pan 12\"\n", "n:integer|item:text\n1|cup\n2|tray\n3,mug\n4,pan 12\n",
     .warning = "perhaps stray, opens it, on line 3"},
    {"n,item\n1,cup\n2,\"tray,\nround\"\n", "n:integer|item:text\n1|cup\n2|tray,\nround\n",
     .warning = nullptr},
    {"Export\n\nname,n,city\nAnn,1,Rome\nBo,2,Oslo\n", CLEAN, .warning = "1 line above"},
    {"Export,,\nDate:,2024-03-25,\n,,\nname,n,city\nAnn,1,Rome\nBo,2,Oslo\n", CLEAN,
     .warning = "2 lines above"},
    {"# one, two, three\nname,n,city\nAnn,1,Rome\n# more\nBo,2,Oslo\n", CLEAN,
     .warning = "comment, on line 4"},
    {"Sales, March\nname;n;city\nAnn;1;Rome\nBo;2;Oslo\n", CLEAN, .warning = "above"},
    {"name,n,city\nAnn,1,Rome\nname,n,city\nBo,2,Oslo\n", CLEAN,
     .warning = "repeat of the header, on line 3"},
    {"name,n,city\nAnn,1,Rome\nBo,2,Oslo\nMade by hand\n", CLEAN, .warning = "1 line below"},
    {"name,n,city\nAnn,1,Rome\nBo,2,Oslo\n,,\nEnd,,\nRows,2\n", CLEAN, .warning = "2 lines below"},
    {"name,n,city\nAnn,1,Rome\nBo,2,Oslo\nTOTAL:,3,\nEnd\n", CLEAN, .warning = "totals row"},
    {"name,n,city\nAnn,1,Rome\nSubtotal,1,\nBo,2,Oslo\n", CLEAN, .warning = "totals row, on line 3"},
    {"name,n,city\nAnn,1,Rome\nBo,2\nCy Li,,\n", HEAD "Ann|1|Rome\nBo|2|\nCy Li||\n", .warning = "short row"},
    {"name,n,city\nAnn,1,\"Rome\nTotal,1,\"\n", HEAD "Ann|1|Rome\nTotal,1,\n", .warning = "perhaps stray"},
    {"name,n,city\n\"Big\" Al,1,5\" x\n\"6\" y\",2,z\n", HEAD "\"Big\" Al|1|5\" x\n6\" y|2|z\n",
     .warning = nullptr},
    {"name,n,city\n,kg,\nAnn,1,Rome\nBo,2,Oslo\n", CLEAN, .warning = "units"},
    {"```csv\nname,n,city\nAnn,1,Rome\nBo,2,Oslo\n```\n", CLEAN, .warning = "below"},
    {"a,b\n1,1\n1,1\n1,1\n1,1\n1,1\n5,5\n", "a:integer|b:integer\n1|1\n1|1\n1|1\n1|1\n1|1\n5|5\n",
     .warning = "Kept"},
    {SALES ",7,65\n", SALES_READ, .warning = "Skipped the totals row ',7,65'"},
    {SALES "Summe,7,65\n", SALES_READ, .warning = "totals row"},
    {SALES "d,7,65\n", SALES_READ "d|7|65\n", .warning = "Kept the row"},
    {SALES "Total Ltd,7,60\n", SALES_READ "Total Ltd|7|60\n", .warning = nullptr},
    {"Ann,1,Rome\nBo,2,Oslo\n", UNNAMED "Ann|1|Rome\nBo|2|Oslo\n", .warning = "header=true"},
    {"A11 6 A34\nA12 48 A32\n", UNNAMED "A11|6|A34\nA12|48|A32\n", .warning = "header=true"},
    {"who,2023,2024\na,5,6\n", "who:text|2023:integer|2024:integer\na|5|6\n", .warning = "header=false"},
    {"a,a,,a_2\n1,2,3,4\n", "a:integer|a_3:integer|column_3:integer|a_2:integer\n1|2|3|4\n",
     .warning = "repeated"},
    {"full name\nAnn Li\nBo Ek\n", "full name:text\nAnn Li\nBo Ek\n", .warning = nullptr},
    {"name\nLi, Ann\nEk, Bo\n", "name:text\nLi, Ann\nEk, Bo\n", .warning = "one value"},
    {"seen at\n2024-03-25 10:00\n", "seen at:datetime\n2024-03-25T10:00:00Z\n", .warning = nullptr},
    {"a,b\n1,x;y\n2,z;w\n", "a:integer|b:text\n1|x;y\n2|z;w\n", .warning = nullptr},
    {"x,\"y,z\n\nname,n,city\nAnn,1,Rome\nBo,2,Oslo\n", CLEAN, .options = {.has_skip = true, .skip = 2}},
    {"1;2,3\n4;5,6\n", "1;2:text|3:integer\n4;5|6\n",
     .options = {.delimiter = ',', .header = HEADER_PRESENT}},
    {"a\nb\n", "column_1:text\na\nb\n", .options = {.header = HEADER_ABSENT}},
};

static const char *warnings_of(const uploaded *result)
{
    return json_text(test_arena, json_object_get(result->summary.description, "warnings"));
}

START_TEST(reads_and_warns_alike_at_every_block_size)
{
    span body = span_of(readable[_i].body);
    const char *first_warnings = nullptr;
    for (size_t bytes = 0; bytes <= body.size; bytes++) {
        uploaded result;
        read_setup setup = {
            .options = readable[_i].options, .block_bytes = bytes, .threads = bytes == 5 ? 3 : 1};
        assert_ok(upload_text(body, setup, test_arena, &result, &test_error));
        ck_assert_str_eq(spell_table(result.rows), readable[_i].table);
        first_warnings = first_warnings ? first_warnings : warnings_of(&result);
        ck_assert_str_eq(warnings_of(&result), first_warnings);
    }
    const char *expected = readable[_i].warning ? readable[_i].warning : "[]";
    ck_assert_msg(strstr(first_warnings, expected), "%s", first_warnings);
}
END_TEST

START_TEST(a_prediction_reads_the_training_file_alike)
{
    span body = span_of(readable[_i].body);
    read_setup setup = {.options = readable[_i].options};
    uploaded result;
    table *rows;
    assert_ok(upload_text(body, setup, test_arena, &result, &test_error));
    assert_ok(read_text(body, result.summary.schema, setup, test_arena, &rows, &test_error));
    ck_assert_str_eq(spell_table(rows), readable[_i].predicted ? readable[_i].predicted : readable[_i].table);
}
END_TEST

START_TEST(decimal_commas_in_one_column_split_nothing)
{
    uploaded result;
    assert_ok(
        upload_text(span_of("price\n1,5\n2,25\n3\n"), (read_setup){}, test_arena, &result, &test_error));
    ck_assert_uint_eq(result.rows->column_count, 1);
    ck_assert_uint_eq(result.rows->rows, 3);
}
END_TEST

static const struct {
    const char *body, *words, *column;
    size_t line;
} unreadable[] = {
    {"a,b,c\n1,2,3\n4,5\n6,7,8\n", "2 cells", "c", 3},
    {"name,n,city\nAnn,1,Rome\nBo,Oslo\nCy,3,Bern\n", "2 cells", "city", 3},
    {"name,n,city\nAnn,1,Rome\nBo,2,Oslo\nCy,3", "2 cells", "city", 4},
    {"a,b\n1,2,3\n4,5,6\n", "3 cells", "", 2},
    {"a,b\n1,2\n3,4,,5\n", "'delimiter'", "", 3},
    {"a,b\n\"x,1\n\"y\",2\n", "closing quote", "", 2},
};

START_TEST(refuses_what_could_shift_a_value)
{
    span body = span_of(unreadable[_i].body);
    for (size_t bytes = 0; bytes <= body.size; bytes++) {
        uploaded result;
        assert_fails(upload_text(body, (read_setup){.block_bytes = bytes}, test_arena, &result, &test_error),
                     ERR_MALFORMED, unreadable[_i].words);
        ck_assert_uint_eq(test_error.line, unreadable[_i].line);
        ck_assert_str_eq(test_error.column, unreadable[_i].column);
    }
}
END_TEST

START_TEST(finds_unlabelled_totals_below_many_rows)
{
    const size_t rows = 50000;
    buffer text = {};
    buffer_append_string(&text, "who;n;paid\n");
    for (size_t i = 0; i < rows; i++)
        buffer_printf(&text, "c%zu;%s\n", i, i % 2 ? "1;0,75" : "3;2,25");
    buffer_append_string(&text, "Everyone;100000;75.000,00\n");
    uploaded result;
    assert_ok(
        upload_text(buffer_span(&text), (read_setup){.is_on_disk = true}, test_arena, &result, &test_error));
    buffer_destroy(&text);
    ck_assert_uint_eq(result.rows->rows, rows);
}
END_TEST

static err_code attempt_upload(void *text, arena *a, err_info *err)
{
    uploaded result;
    return upload_text(span_of(text), (read_setup){}, a, &result, err);
}

START_TEST(survives_failed_allocations)
{
    fail_each_allocation(attempt_upload, "Title\na;a;\n1;2;\n;;\n3;4;\n5;6;\nTotal;12;\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_and_warns_alike_at_every_block_size, 0, COUNT_OF(readable));
    tcase_add_loop_test(tests, a_prediction_reads_the_training_file_alike, 0, COUNT_OF(readable));
    tcase_add_test(tests, decimal_commas_in_one_column_split_nothing);
    tcase_add_loop_test(tests, refuses_what_could_shift_a_value, 0, COUNT_OF(unreadable));
    tcase_add_test(tests, finds_unlabelled_totals_below_many_rows);
    tcase_add_test(tests, survives_failed_allocations);
}
