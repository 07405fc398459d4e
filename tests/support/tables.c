#include "support/tables.h"

#include <float.h>

#include "base/instant.h"

enum { MANNERS = 6 };

static int64_t random_integer(rng *r, size_t manner, size_t row)
{
    static const int64_t extremes[] = {INT64_MAX, INT64_MIN + 1, 0, -1};
    switch (manner) {
    case 0:
        return 7 - 3 * (int64_t)row;
    case 1:
        return (int64_t)rng_below(r, 5) - 2;
    case 2:
        return (int64_t)rng_below(r, 256); /* Fills a byte, and leaves no code for a missing value. */
    case 3:
        return extremes[rng_below(r, COUNT_OF(extremes))];
    case 4:
        return (int64_t)(rng_next(r) >> 30) * 1000;
    default:
        return 42;
    }
}

static double random_number(rng *r, size_t manner)
{
    const double odd[] = {-0.0,         INFINITY,  -INFINITY, -NAN,     DBL_MAX,
                          DBL_TRUE_MIN, -0x1.8p53, 0x1p52,    0.1 + 0.2};
    if (manner == 0 || (manner == 1 && rng_below(r, 100) == 0))
        return odd[rng_below(r, COUNT_OF(odd))];
    if (manner == 2)
        return rng_normal(r);
    if (manner == 3)
        return (double)rng_below(r, 4) / 2;
    return round(rng_normal(r) * 1e5) / (manner == 4 ? 1e4 : 1e2);
}

static const char *random_text(rng *r, size_t manner, size_t row)
{
    static const char *const awkward[] = {"a",  "ab",         "São",         "a,b",  "\"",           "x\ny\r",
                                          "\\", "\x01\t\x7f", "long prefix", "=1+1", "long prefix 2"};
    if (manner < 3)
        return awkward[rng_below(r, COUNT_OF(awkward))];
    return arena_printf(test_arena, manner == 3 ? "%zu" : "customer-%zu",
                        manner == 4 ? row : rng_below(r, 900));
}

static void push_random(rng *r, column *c, size_t manner, size_t row)
{
    static const char *const documents[] = {"{\"a\":\n[1,\"x\"]}", "-2.5", "\"text\"", "true"};
    if (c->type == COLUMN_INTEGER)
        column_push_integer(test_arena, c, random_integer(r, manner, row));
    else if (c->type == COLUMN_BOOLEAN)
        column_push_integer(test_arena, c, (int64_t)rng_below(r, 2));
    else if (c->type == COLUMN_DATETIME)
        column_push_integer(test_arena, c, ((int64_t)rng_below(r, 40) - 9) * (MICROS_PER_DAY >> manner));
    else if (c->type == COLUMN_TEXT)
        column_push_text(test_arena, c, span_of(random_text(r, manner, row)));
    else if (c->type == COLUMN_JSON)
        column_push_text(test_arena, c, span_of(documents[rng_below(r, COUNT_OF(documents))]));
    else
        column_push_number(test_arena, c, random_number(r, manner));
}

static void fill_nested(rng *r, column *c, size_t rows)
{
    c->child_count = c->type == COLUMN_LIST ? 1 : 2;
    c->children = arena_array(test_arena, c->child_count, sizeof(column *));
    if (c->type == COLUMN_STRUCT) {
        c->rows = rows;
        c->children[0] = random_column(r, "left", COLUMN_TEXT, rows);
        c->children[1] = random_column(r, "right", (column_type)rng_below(r, COLUMN_LIST + 1), rows);
        return;
    }
    c->rows = rows;
    c->offsets = arena_zeroed(test_arena, rows + 1, sizeof *c->offsets);
    for (size_t row = 0; row < rows; row++)
        c->offsets[row + 1] = c->offsets[row] + rng_below(r, 3);
    c->children[0] = random_column(r, "item", (column_type)rng_below(r, COLUMN_STRUCT + 1), c->offsets[rows]);
}

static void recode(rng *r, column *c)
{
    uint32_t *codes = arena_array(test_arena, c->rows, sizeof *codes);
    size_t used = 1 + rng_below(r, c->rows);
    for (size_t row = 0; row < c->rows; row++)
        codes[row] = (uint32_t)rng_below(r, used);
    column_set_codes(c, codes, c->rows);
}

column *random_column(rng *r, const char *name, column_type type, size_t rows)
{
    static const double missing_shares[] = {0, 0, 0, 0.01, 0.3, 0.3, 1};
    column *c = column_new(test_arena, name, type, 0);
    c->is_id = type == COLUMN_INTEGER && rng_below(r, 3) == 0;
    c->optional = rng_below(r, 4) == 0;
    if (type == COLUMN_LIST || type == COLUMN_STRUCT) {
        fill_nested(r, c, rows);
        return c;
    }
    size_t manner = rng_below(r, MANNERS);
    double missing_share = missing_shares[rng_below(r, COUNT_OF(missing_shares))];
    for (size_t row = 0; row < rows; row++) {
        if (rng_uniform(r) < missing_share)
            column_push_missing(test_arena, c);
        else
            push_random(r, c, manner, row);
    }
    if (type == COLUMN_TEXT && rows > 0 && rng_below(r, 3) == 0)
        recode(r, c);
    return c;
}

table *random_table(rng *r, size_t rows)
{
    table *t = table_new(test_arena, rows);
    for (column_type type = 0; type <= COLUMN_STRUCT; type++)
        table_attach(t, random_column(r, arena_printf(test_arena, "c%u", type), type, rows));
    return t;
}

table *table_with(column *c)
{
    table *t = table_new(test_arena, c->rows);
    table_attach(t, c);
    return t;
}

column *text_column(const char *name, const char *const *cells)
{
    column *c = column_new(test_arena, name, COLUMN_TEXT, 0);
    for (; *cells; cells++)
        column_push_text(test_arena, c, span_of(*cells));
    return c;
}

static bool same_cell(const column *a, size_t a_row, const column *b, size_t b_row)
{
    if (a->type == COLUMN_TEXT || a->type == COLUMN_JSON)
        return span_equal(column_text(a, a_row), column_text(b, b_row));
    bool same = true;
    if (a->type == COLUMN_STRUCT) {
        for (size_t i = 0; i < a->child_count; i++)
            same &= same_cell(a->children[i], a_row, b->children[i], b_row);
    } else if (a->type == COLUMN_LIST) {
        size_t items = a->offsets[a_row + 1] - a->offsets[a_row];
        same = items == b->offsets[b_row + 1] - b->offsets[b_row];
        for (size_t i = 0; same && i < items; i++)
            same = same_cell(a->children[0], a->offsets[a_row] + i, b->children[0], b->offsets[b_row] + i);
    } else {
        size_t size = column_value_size(a->type);
        same = memcmp((char *)a->values + a_row * size, (char *)b->values + b_row * size, size) == 0;
    }
    return same;
}

static bool same_description(const column *a, const column *b)
{
    bool same = strcmp(a->name, b->name) == 0 && a->type == b->type && a->is_id == b->is_id &&
                a->optional == b->optional && a->child_count == b->child_count;
    for (size_t i = 0; same && i < a->child_count; i++)
        same = same_description(a->children[i], b->children[i]);
    return same;
}

void assert_same_rows(const table *got, const table *expected, size_t first)
{
    ck_assert(got->column_count == expected->column_count && first + got->rows <= expected->rows);
    for (size_t i = 0; i < got->column_count; i++) {
        const column *c = got->columns[i];
        if (c->rows != got->rows || !same_description(c, expected->columns[i]))
            ck_abort_msg("column %s is described wrongly", c->name);
        for (size_t row = 0; row < got->rows; row++)
            if (!same_cell(c, row, expected->columns[i], first + row))
                ck_abort_msg("column %s differs in row %zu", c->name, first + row);
    }
}
