#include "table/write.h"

#include "support/documents.h"
#include "support/tables.h"

static const char *written(const table *t, table_format format, bool raw)
{
    buffer out = {};
    table_write_header(t, (write_options){format, raw}, &out);
    table_write_rows(t, 0, t->rows, (write_options){format, raw}, &out);
    return text_of_buffer(&out);
}

static json_t *parse(span text)
{
    json_t *value = json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, nullptr);
    if (!value)
        ck_abort_msg("not JSON: %.*s", QUOTED(text));
    return json_in(test_arena, value);
}

static bool cell_matches(const json_t *value, const column *c, size_t row);

static bool object_matches(const json_t *object, column *const *columns, size_t count, size_t row)
{
    size_t members = 0;
    for (size_t i = 0; i < count; i++) {
        if (columns[i]->optional && column_is_missing(columns[i], row))
            continue;
        members++;
        if (!cell_matches(json_object_get(object, columns[i]->name), columns[i], row))
            return false;
    }
    return json_is_object(object) && json_object_size(object) == members;
}

static bool cell_matches(const json_t *value, const column *c, size_t row)
{
    if (c->type == COLUMN_STRUCT)
        return object_matches(value, c->children, c->child_count, row);
    if (c->type == COLUMN_LIST) {
        bool same = json_is_array(value) && json_array_size(value) == c->offsets[row + 1] - c->offsets[row];
        for (size_t i = 0; same && i < json_array_size(value); i++)
            same = cell_matches(json_array_get(value, i), c->children[0], c->offsets[row] + i);
        return same;
    }
    char scratch[NUMBER_TEXT_MAX];
    span spelled = column_spell(c, row, scratch);
    if (spelled.size == 0)
        return json_is_null(value);
    if (c->type == COLUMN_TEXT || c->type == COLUMN_DATETIME || c->is_id)
        return span_equal(spelled, (span){json_string_value(value), json_string_length(value)});
    if (c->type == COLUMN_FLOAT)
        return json_is_real(value) && (float)json_real_value(value) == c->floats[row];
    if (c->type == COLUMN_NUMBER || c->type == COLUMN_INTEGER)
        return json_is_real(value) && json_real_value(value) == column_number(c, row);
    return json_equal(value, parse(spelled));
}

static table *awkwardly_named_table(rng *r, size_t rows, size_t extra_columns)
{
    table *t = random_table(r, rows);
    t->columns[0]->name = "a \"quoted\"\n\\name";
    for (size_t i = 0; i < extra_columns; i++)
        table_share(t, textf("%0*d", (int)i + 1, 0), t->columns[i % 4]);
    return t;
}

START_TEST(jansson_reads_back_every_value)
{
    rng r = rng_new(1, 0);
    for (size_t round = 0; round < 50; round++) {
        table *t = awkwardly_named_table(&r, rng_below(&r, 40), round);
        json_t *rows = parse(span_of(textf("[%s]", written(t, FORMAT_JSON, false))));
        ck_assert_uint_eq(json_array_size(rows), t->rows);
        const char *line = written(t, FORMAT_NDJSON, false);
        for (size_t row = 0; row < t->rows; row++) {
            span text = {line, strcspn(line, "\n")};
            ck_assert_msg(object_matches(parse(text), t->columns, t->column_count, row), "%.*s",
                          QUOTED(text));
            ck_assert(json_equal(parse(text), json_array_get(rows, row)));
            buffer members = {};
            table_write_members(t, row, &members);
            ck_assert(span_equal(span_of(textf("{%s}", text_of_buffer(&members))), text));
            line += text.size + 1;
        }
        ck_assert_str_eq(line, "");
    }
}
END_TEST

/* Reads a cell by RFC 4180, and passes over what ends it. */
static span read_csv_cell(const char **at, const char *ending)
{
    buffer cell = {};
    const char *p = *at;
    if (*p == '"') {
        for (p++; *p && (*p != '"' || p[1] == '"'); p += *p == '"' ? 2 : 1)
            buffer_append_char(&cell, *p);
        p += *p == '"';
    } else {
        for (; !strchr(",\"\r\n", *p); p++)
            buffer_append_char(&cell, *p);
    }
    if (strncmp(p, ending, strlen(ending)) != 0)
        ck_abort_msg("a cell ends wrongly: %.40s", *at);
    *at = p + strlen(ending);
    return span_of(text_of_buffer(&cell));
}

static bool csv_cell_matches(span cell, const column *c, size_t row)
{
    if (c->type == COLUMN_LIST || c->type == COLUMN_STRUCT || (c->type == COLUMN_JSON && cell.size > 0))
        return cell_matches(parse(cell), c, row);
    char scratch[NUMBER_TEXT_MAX];
    return span_equal(cell, column_spell(c, row, scratch));
}

START_TEST(raw_csv_reads_back_cell_for_cell)
{
    rng r = rng_new(2, 0);
    for (size_t round = 0; round < 50; round++) {
        table *t = awkwardly_named_table(&r, rng_below(&r, 40), 0);
        const char *at = written(t, FORMAT_CSV, true);
        for (size_t line = 0; line <= t->rows; line++) {
            for (size_t i = 0; i < t->column_count; i++) {
                span cell = read_csv_cell(&at, i + 1 < t->column_count ? "," : "\r\n");
                const column *c = t->columns[i];
                if (line == 0 ? !span_equal(cell, span_of(c->name)) : !csv_cell_matches(cell, c, line - 1))
                    ck_abort_msg("line %zu has '%.*s' for %s", line, QUOTED(cell), c->name);
            }
        }
        ck_assert_str_eq(at, "");
    }
}
END_TEST

START_TEST(csv_defuses_formulas_in_text_and_names_only)
{
    const char *cells[] = {"=1", "+1", "-1", "@a", "\tx", "\rx", "  =a,b", "a=1", " ", "", nullptr};
    ck_assert_str_eq(written(table_with(text_column("=name", cells)), FORMAT_CSV, false),
                     "'=name\r\n'=1\r\n'+1\r\n'-1\r\n'@a\r\n'\tx\r\n\"'\rx\"\r\n\"'  =a,b\"\r\n"
                     "a=1\r\n\" \"\r\n\"\"\r\n");
    column *change = column_new(test_arena, "change", COLUMN_NUMBER, 0);
    column_push_number(test_arena, change, -2.5);
    ck_assert_str_eq(written(table_with(change), FORMAT_CSV, false), "change\r\n-2.5\r\n");
}
END_TEST

START_TEST(a_row_with_nothing_to_show_is_an_empty_object)
{
    column *c = text_column("note", (const char *[]){"", "x", nullptr});
    c->optional = true;
    ck_assert_str_eq(written(table_with(c), FORMAT_JSON, false), "{},{\"note\":\"x\"}");
}
END_TEST

static err_code write_each_format(void *context, [[maybe_unused]] arena *a, err_info *err)
{
    const table *t = context;
    for (table_format format = FORMAT_JSON; format <= FORMAT_CSV; format++) {
        buffer out = {};
        table_write_rows(t, 0, t->rows, (write_options){.format = format}, &out);
        err_code code = buffer_status(&out, err);
        buffer_destroy(&out);
        TRY(code);
    }
    return ERR_OK;
}

START_TEST(any_allocation_may_fail)
{
    rng r = rng_new(3, 0);
    fail_each_allocation(write_each_format, awkwardly_named_table(&r, 60, 40));
}
END_TEST

START_TEST(threads_write_the_same_lines)
{
    rng r = rng_new(_i, 0);
    write_options options = {.format = _i % 2 ? FORMAT_CSV : FORMAT_NDJSON};
    line_writer *writer = line_writer_new(test_arena, team_in(test_arena, 3), options);
    for (size_t rows = 5000; rows > 0; rows /= 7) {
        const table *t = random_table(&r, rows);
        buffer out = {};
        table_write_header(t, options, &out);
        assert_ok(line_writer_append(writer, t, &out, &test_error));
        ck_assert(strcmp(text_of_buffer(&out), written(t, options.format, false)) == 0);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, threads_write_the_same_lines, 0, 2);
    tcase_add_test(tests, jansson_reads_back_every_value);
    tcase_add_test(tests, raw_csv_reads_back_cell_for_cell);
    tcase_add_test(tests, csv_defuses_formulas_in_text_and_names_only);
    tcase_add_test(tests, a_row_with_nothing_to_show_is_an_empty_object);
    tcase_add_test(tests, any_allocation_may_fail);
}
