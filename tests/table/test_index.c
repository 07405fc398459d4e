#include "table/index.h"

#include "support/tables.h"

static size_t search(const column *c, span id)
{
    char scratch[NUMBER_TEXT_MAX];
    for (size_t row = 0; id.size > 0 && row < c->rows; row++)
        if (span_equal(column_spell(c, row, scratch), id))
            return row;
    return NOT_FOUND;
}

static void assert_agrees_with_search(const column *c)
{
    static const char *const others[] = {
        "", "0", "-0", "42", "042", "+42", "42.0", " 42", "-1", "255", "ab", "99999", "-9223372036854775808"};
    const column_index *index = column_index_new(test_arena, c);
    size_t first_repeat = NOT_FOUND;
    for (size_t row = 0; row < c->rows; row++) {
        char scratch[NUMBER_TEXT_MAX];
        span id = column_spell(c, row, scratch);
        size_t expected = search(c, id);
        if (column_index_find(index, id) != expected)
            ck_abort_msg("'%.*s' is not found in row %zu", QUOTED(id), expected);
        if (expected < row)
            first_repeat = size_min(first_repeat, row);
    }
    ck_assert_uint_eq(column_index_first_repeat(index), first_repeat);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_uint_eq(column_index_find(index, span_of(others[i])), search(c, span_of(others[i])));
}

START_TEST(any_column_agrees_with_a_search)
{
    rng r = rng_new(1, 0);
    for (size_t round = 0; round < 300; round++)
        assert_agrees_with_search(random_column(&r, "id", round % 2 ? COLUMN_TEXT : COLUMN_INTEGER, round));
}
END_TEST

START_TEST(rising_integers_agree_with_a_search)
{
    rng r = rng_new(2, 0);
    for (size_t rows = 0; rows < 150; rows++) {
        column *c = column_new(test_arena, "id", COLUMN_INTEGER, rows);
        int64_t value = -5;
        for (size_t row = 0; row < rows; row++) {
            value += rows % 2 ? 1 : (int64_t)rng_below(&r, 3);
            c->integers[row] = value;
        }
        assert_agrees_with_search(c);
    }
}
END_TEST

static err_code index_column(void *context, arena *a, err_info *err)
{
    return column_index_new(a, context) ? ERR_OK : err_nomem(err);
}

START_TEST(any_allocation_may_fail)
{
    fail_each_allocation(index_column, text_column("id", (const char *[]){"b", "a", nullptr}));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, any_column_agrees_with_a_search);
    tcase_add_test(tests, rising_integers_agree_with_a_search);
    tcase_add_test(tests, any_allocation_may_fail);
}
