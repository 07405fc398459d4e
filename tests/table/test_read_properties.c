/* Seeded random texts, held against what was written into them, strtod and jansson. */
#include <stdlib.h>

#include "base/random.h"
#include "base/text.h"
#include "support/reading.h"
#include "support/suite.h"
#include "table/read/numeral.h"

enum { ROWS = 3000, COLUMNS = 3 };

/* Text that looks like the end of a cell or the start of a row, in either form. */
static span random_text(rng *r)
{
    static const char *const pieces[] = {"\n",  "\r\n", ",",  "\"", "a,b,c\n",
                                         "},{", "} {",  "\\", "é",  "some words "};
    const char *text = "x";
    for (size_t count = rng_below(r, 8); count > 0; count--)
        text = arena_printf(test_arena, "%s%s", text, pieces[rng_below(r, COUNT_OF(pieces))]);
    return span_of(rng_below(r, 10) == 0 ? "" : text);
}

static table *random_table(rng *r)
{
    table *t = table_new(test_arena, 0);
    column *first = table_add(t, "a", COLUMN_TEXT), *amount = table_add(t, "b", COLUMN_NUMBER);
    column *last = table_add(t, "c", COLUMN_TEXT);
    for (t->rows = 0; t->rows < ROWS; t->rows++) {
        column_push_text(test_arena, first, random_text(r));
        column_push_number(test_arena, amount, rng_normal(r) * pow(10, (double)rng_below(r, 18) - 8));
        column_push_text(test_arena, last, random_text(r));
    }
    return t;
}

/* Quotes only what needs it, which leaves stray quotes inside other cells. */
static void write_csv_cell(span cell, buffer *out)
{
    bool is_quoted = strpbrk(arena_string(test_arena, cell), ",\r\n") || text_trim(cell).size < cell.size;
    buffer_append(out, "\"", is_quoted);
    for (size_t i = 0; i < cell.size; i++) {
        buffer_append_char(out, cell.data[i]);
        buffer_append(out, "\"", is_quoted && cell.data[i] == '"');
    }
    buffer_append(out, "\"", is_quoted);
}

static void write_csv(const table *t, rng *r, buffer *out)
{
    buffer_append_string(out, "a,b,c");
    for (size_t row = 0; row < t->rows; row++) {
        buffer_append_string(out, rng_below(r, 2) ? "\n" : "\r\n");
        for (size_t i = 0; i < COLUMNS; i++) {
            char scratch[NUMBER_TEXT_MAX];
            buffer_append(out, ",", i > 0);
            write_csv_cell(column_spell(t->columns[i], row, scratch), out);
        }
    }
}

/* Later rows now and then have their keys in another order, or other spacing. */
static void write_json(const table *t, bool is_array, rng *r, buffer *out)
{
    buffer_append(out, "[", is_array);
    for (size_t row = 0; row < t->rows; row++) {
        size_t shift = row > 0 && rng_below(r, 5) == 0;
        buffer_append_string(out, row == 0 ? "{" : is_array ? ", {" : "\n{");
        for (size_t i = 0; i < COLUMNS; i++) {
            const column *c = t->columns[(i + shift) % COLUMNS];
            char scratch[NUMBER_TEXT_MAX];
            span cell = column_spell(c, row, scratch);
            buffer_printf(out, "%s\"%s\":%s", i > 0 ? "," : "", c->name, rng_below(r, 9) ? "" : " ");
            if (c->type == COLUMN_TEXT)
                text_append_json(cell, out);
            else
                buffer_append(out, cell.data, cell.size);
        }
        buffer_append_char(out, '}');
    }
    buffer_append(out, "]", is_array);
}

START_TEST(a_written_table_reads_back_however_it_is_split)
{
    rng r = rng_new(1, (uint64_t)_i);
    const table *written = random_table(&r);
    const char *expected = spell_table(written);
    buffer text = {};
    if (_i % 3 == 0)
        write_csv(written, &r, &text);
    else
        write_json(written, _i % 3 == 1, &r, &text);

    for (size_t threads = 1; threads <= 4; threads++) {
        read_setup setup = {.threads = threads, .block_bytes = threads == 1 ? 0 : 200 + rng_below(&r, 9000)};
        setup.is_on_disk = threads % 2 == 1;
        uploaded inferred;
        table *bound;
        assert_ok(upload_text(buffer_span(&text), setup, test_arena, &inferred, &test_error));
        ck_assert(strcmp(spell_table(inferred.rows), expected) == 0);
        assert_ok(
            read_text(buffer_span(&text), inferred.summary.schema, setup, test_arena, &bound, &test_error));
        ck_assert(strcmp(spell_table(bound), expected) == 0);
    }
    buffer_destroy(&text);
}
END_TEST

START_TEST(fast_numerals_agree_with_strtod)
{
    static const char characters[] = "01234567890123456789012345678901234567890123456789....-e/:\xb0";
    rng r = rng_new(2, 0);
    size_t accepted = 0;
    for (size_t i = 0; i < 300000; i++) {
        char text[SPOOL_PADDING];
        for (size_t k = 0; k < sizeof text; k++)
            text[k] = characters[rng_below(&r, sizeof characters - 1)];
        size_t size = 1 + rng_below(&r, 23);
        numeral n;
        if (!numeral_read((span){text, size}, '.', &n))
            continue;
        accepted++;
        char *end;
        text[size] = '\0';
        if (numeral_value(&n) != strtod(text, &end) || *end != '\0')
            ck_abort_msg("%s was misread", text);
    }
    ck_assert_uint_gt(accepted, 50000);
}
END_TEST

static bool is_array_of_objects(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!json_is_object(json_array_get(value, i)))
            return false;
    }
    return json_is_array(value);
}

START_TEST(damaged_json_is_refused_just_when_jansson_refuses_it)
{
    static const char sound[] = "[{\"a\":-1.5,\"b\":\"x\\u00e9\"},{\"a\":10,\"b\":[1,{\"c\":null},[]]},"
                                "{\"a\":2e1,\"b\":true},{\"a\":0.25,\"b\":{}}]";
    static const char damage[] = "{}[]\",:\\ \n-+.019eu";
    rng r = rng_new(3, 0);
    const table *no_columns = table_new(test_arena, 0);
    for (size_t i = 0; i < 20000; i++) {
        char text[sizeof sound];
        memcpy(text, sound, sizeof sound);
        for (size_t count = 1 + rng_below(&r, 2); count > 0; count--)
            text[2 + rng_below(&r, sizeof sound - 3)] = damage[rng_below(&r, sizeof damage - 1)];

        arena *scratch = arena_child(test_arena);
        json_error_t problem;
        json_t *oracle = json_in(scratch, json_loads(text, 0, &problem));
        table *t;
        read_setup setup = {.block_bytes = i % 40};
        bool is_read = read_text(span_of(text), no_columns, setup, scratch, &t, &test_error) == ERR_OK;
        bool overflows = !oracle && json_error_code(&problem) == json_error_numeric_overflow;
        if (!overflows &&
            (is_read != is_array_of_objects(oracle) || (is_read && t->rows != json_array_size(oracle))))
            ck_abort_msg("jansson differs on %s", text);
        arena_free(scratch);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_written_table_reads_back_however_it_is_split, 0, 6);
    tcase_add_test(tests, fast_numerals_agree_with_strtod);
    tcase_add_test(tests, damaged_json_is_refused_just_when_jansson_refuses_it);
}
