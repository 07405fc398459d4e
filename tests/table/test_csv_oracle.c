/* libcsv must find the same cells in random files, whatever their delimiter, padding and line ends. */
#include <csv.h>

#include "base/random.h"
#include "support/reading.h"
#include "support/suite.h"

enum { SEEDS = 200, MOST_ROWS = 80, MOST_COLUMNS = 5 };

static const char *pick(rng *r, const char *const *choices, size_t count)
{
    return choices[rng_below(r, count)];
}

/* Each starts with a letter, so that every column is text. */
static void write_cell(rng *r, buffer *out)
{
    static const char *const pads[] = {"", "", "", " ", "   "};
    static const char *const plain[] = {"a", "é", "7", " b", "\"c", "a rather long stretch of words"};
    static const char *const quoted[] = {"a", ",", ";", "\t", "|", "\n", "\r\n", "\"\"", " "};
    bool is_quoted = rng_below(r, 3) == 0;
    buffer_append_string(out, pick(r, pads, COUNT_OF(pads)));
    buffer_append_string(out, is_quoted ? "\"x" : "x");
    for (size_t pieces = rng_below(r, 5); pieces > 0; pieces--)
        buffer_append_string(out,
                             is_quoted ? pick(r, quoted, COUNT_OF(quoted)) : pick(r, plain, COUNT_OF(plain)));
    buffer_append_string(out, is_quoted ? "\"" : "");
    buffer_append_string(out, pick(r, pads, COUNT_OF(pads)));
}

static void write_file(rng *r, char delimiter, size_t width, buffer *out)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r", "\n\n"};
    size_t rows = 1 + rng_below(r, MOST_ROWS);
    for (size_t row = 0; row <= rows; row++) {
        for (size_t i = 0; i < width; i++) {
            if (i > 0)
                buffer_append_char(out, delimiter);
            if (row == 0)
                buffer_printf(out, "name%zu", i);
            else
                write_cell(r, out);
        }
        buffer_append_string(out, pick(r, line_ends, COUNT_OF(line_ends)));
    }
}

typedef struct {
    const table *ours;
    size_t line, position;
} comparison;

static void compare_cell(void *data, size_t size, void *context)
{
    comparison *c = context;
    ck_assert(c->position < c->ours->column_count && c->line <= c->ours->rows);
    const column *ours = c->ours->columns[c->position++];
    span cell = c->line == 0 ? span_of(ours->name) : column_text(ours, c->line - 1);
    ck_assert_msg(span_equal(cell, (span){data, size}), "'%.*s' in row %zu", QUOTED(cell), c->line);
}

static void end_line([[maybe_unused]] int terminator, void *context)
{
    comparison *c = context;
    c->line++;
    c->position = 0;
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

START_TEST(finds_the_cells_that_libcsv_does)
{
    rng r = rng_new(_i, 0);
    char delimiter = ",;\t|"[_i % 4];
    buffer text = {};
    write_file(&r, delimiter, 2 + rng_below(&r, MOST_COLUMNS), &text);
    uploaded result;
    read_setup setup = {.threads = 1 + rng_below(&r, 3), .block_bytes = rng_below(&r, 400)};
    assert_ok(upload_text(buffer_span(&text), setup, test_arena, &result, &test_error));

    comparison c = {.ours = result.rows};
    struct csv_parser parser;
    ck_assert_int_eq(csv_init(&parser, 0), 0);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, is_space);
    ck_assert_uint_eq(csv_parse(&parser, text.data, text.size, compare_cell, end_line, &c), text.size);
    csv_fini(&parser, compare_cell, end_line, &c);
    csv_free(&parser);
    buffer_destroy(&text);
    ck_assert_uint_eq(c.line, result.rows->rows + 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, finds_the_cells_that_libcsv_does, 0, SEEDS);
}
