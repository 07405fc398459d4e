#include "table/codec.h"

#include "base/instant.h"
#include "support/reading.h"
#include "support/tables.h"
#include "table/codec/packed.h"

enum { CHECKSUM_SIZE = 8 };

static span encode(const table *t, size_t first, size_t count)
{
    buffer out = {};
    assert_ok(table_encode(t, first, count, &out, &test_error));
    span chunk = {arena_copy(test_arena, out.data, out.size, 1), out.size};
    buffer_destroy(&out);
    return chunk;
}

static span encode_all(const table *t)
{
    return encode(t, 0, t->rows);
}

static table *decode(span chunk)
{
    table *t;
    assert_ok(table_decode(chunk, test_arena, &t, &test_error));
    return t;
}

static err_code join(const table *schema, size_t rows, const span *chunks, size_t count, arena *a,
                     table **out)
{
    table_decoder *d = table_decoder_new(a, schema, rows);
    if (!d)
        return err_nomem(&test_error);
    for (size_t i = 0; i < count; i++)
        TRY(table_decoder_add(d, &chunks[i], 1, nullptr, &test_error));
    return table_decoder_finish(d, out, &test_error);
}

static table *uploaded_rows(const char *csv)
{
    uploaded upload;
    assert_ok(upload_text(span_of(csv), (read_setup){}, test_arena, &upload, &test_error));
    return upload.rows;
}

START_TEST(any_run_of_rows_comes_back_bit_for_bit)
{
    rng r = rng_new(1, 0);
    for (size_t round = 0; round < 300; round++) {
        table *t = random_table(&r, rng_below(&r, round % 3 ? 700 : 4));
        size_t first = rng_below(&r, t->rows), count = rng_below(&r, t->rows - first + 1);
        table *back = decode(encode(t, first, count));
        ck_assert_uint_eq(back->rows, count);
        assert_same_rows(back, t, first);
    }
}
END_TEST

START_TEST(chunks_join_however_they_are_cut_and_added)
{
    enum { CHUNKS = 9 };
    rng r = rng_new(2, 0);
    team *threads = team_in(test_arena, 3);
    for (size_t round = 0; round < 100; round++) {
        table *t = random_table(&r, rng_below(&r, 1000)), *joined;
        span chunks[CHUNKS];
        for (size_t i = 0, first = 0; i < CHUNKS; i++) {
            size_t count =
                i + 1 < CHUNKS ? rng_below(&r, (t->rows - first) >> rng_below(&r, 8)) : t->rows - first;
            chunks[i] = encode(t, first, count);
            first += count;
        }
        table_decoder *d = table_decoder_new(test_arena, decode(encode(t, 0, 0)), t->rows);
        for (size_t added = 0, count; added < CHUNKS; added += count) {
            count = 1 + rng_below(&r, CHUNKS - added);
            assert_ok(table_decoder_add(d, chunks + added, count, threads, &test_error));
        }
        assert_ok(table_decoder_finish(d, &joined, &test_error));
        ck_assert_uint_eq(joined->rows, t->rows);
        assert_same_rows(joined, t, 0);
    }
}
END_TEST

START_TEST(columns_are_matched_by_name_and_widened)
{
    span chunks[] = {encode_all(uploaded_rows("extra,t,n\nx,1.5,7\ny,,\n")),
                     encode_all(uploaded_rows("n,t\n0.25,2024-03-25\n")),
                     encode_all(uploaded_rows("t,b\nword,true\n"))};
    table *joined;
    assert_ok(join(uploaded_rows("n,t,b\n0.5,x,true\n"), 4, chunks, 3, test_arena, &joined));
    ck_assert_str_eq(spell_table(joined),
                     "n:number|t:text|b:boolean\n7|1.5|\n||\n0.25|2024-03-25T00:00:00Z|\n|word|true\n");
    assert_fails(join(uploaded_rows("t\n1\n"), 1, chunks + 2, 1, test_arena, &joined), ERR_CORRUPT, "'t'");
}
END_TEST

START_TEST(absent_columns_of_every_type_are_missing)
{
    rng r = rng_new(3, 0);
    table *t = random_table(&r, 200), *joined, *expected = table_take(test_arena, t, nullptr, 0);
    span chunks[] = {encode_all(table_new(test_arena, 2)), encode_all(t),
                     encode_all(table_new(test_arena, 2))};
    for (expected->rows = 0; expected->rows < 204; expected->rows++) {
        for (size_t i = 0; i < t->column_count; i++) {
            if (expected->rows < 2 || expected->rows >= 202)
                column_push_missing(test_arena, expected->columns[i]);
            else
                column_push_cell(test_arena, expected->columns[i], t->columns[i], expected->rows - 2);
        }
    }
    assert_ok(join(t, 204, chunks, 3, test_arena, &joined));
    assert_same_rows(joined, expected, 0);
    assert_fails(join(t, 203, chunks, 3, test_arena, &joined), ERR_CORRUPT, "should be 203");
    assert_fails(join(t, 205, chunks, 3, test_arena, &joined), ERR_CORRUPT, "should be 205");
}
END_TEST

START_TEST(numbers_take_few_bytes)
{
    enum { ROWS = 10000, OVERHEAD = 150 };
    rng r = rng_new(4, 0);
    column *ids = column_new(test_arena, "id", COLUMN_INTEGER, ROWS);
    column *days = column_new(test_arena, "day", COLUMN_DATETIME, ROWS);
    column *prices = column_new(test_arena, "price", COLUMN_NUMBER, ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        ids->integers[row] = (int64_t)row + 1;
        days->integers[row] = (int64_t)(19000 + rng_below(&r, 200)) * MICROS_PER_DAY;
        prices->numbers[row] = (double)rng_below(&r, 60000) / 100;
    }
    prices->numbers[0] = -0.0;
    prices->numbers[1] = NAN;
    prices->numbers[2] = 1.0 / 3;
    ck_assert_uint_lt(encode_all(table_with(ids)).size, OVERHEAD);
    ck_assert_uint_lt(encode_all(table_with(days)).size, ROWS + OVERHEAD);
    ck_assert_uint_lt(encode_all(table_with(prices)).size, 2 * ROWS + OVERHEAD);
}
END_TEST

START_TEST(a_chunk_holds_its_own_text_once_and_no_other)
{
    column *c = text_column("email", (const char *[]){"erased@example.com", "kept@example.com", nullptr});
    uint32_t codes[100] = {};
    for (size_t row = 1; row < COUNT_OF(codes); row++)
        codes[row] = 1;
    column_set_codes(c, codes, COUNT_OF(codes));
    span chunk = encode(table_with(c), 1, 99);
    ck_assert_ptr_nonnull(memmem(chunk.data, chunk.size, "kept@example.com", 16));
    ck_assert_ptr_null(memmem(chunk.data, chunk.size, "erased", 6));
    const column *back = decode(chunk)->columns[0];
    ck_assert(back->codes && back->entries == 1);
}
END_TEST

START_TEST(wide_tables_and_long_cells_make_bounded_chunks)
{
    rng r = rng_new(5, 0);
    table *wide = table_new(test_arena, 300);
    const column *numbers = random_column(&r, "", COLUMN_NUMBER, wide->rows);
    for (int i = 0; i < 4096; i++)
        table_share(wide, arena_printf(test_arena, "x%d", i), numbers);
    ck_assert_uint_eq(table_chunk_rows(wide, 0), 256);
    ck_assert_uint_eq(table_chunk_rows(wide, 256), 44);
    assert_same_rows(decode(encode(wide, 256, 44)), wide, 256);

    char *huge = arena_zeroed(test_arena, MIB(2), 1);
    memset(huge, 'x', MIB(2) - 1);
    table *essays = table_with(text_column("essay", (const char *[]){huge, "a", "b", nullptr}));
    ck_assert_uint_eq(table_chunk_rows(essays, 0), 1);
    ck_assert_uint_eq(table_chunk_rows(essays, 1), 2);
}
END_TEST

START_TEST(every_cut_and_flipped_bit_is_noticed)
{
    rng r = rng_new(6, 0);
    span chunk = encode_all(random_table(&r, 12));
    table *t;
    for (size_t at = 0; at < chunk.size; at++) {
        char *copy = arena_copy(test_arena, chunk.data, chunk.size, 1);
        copy[at] = (char)(copy[at] ^ 1 << at % 8);
        assert_fails(table_decode((span){copy, chunk.size}, test_arena, &t, &test_error), ERR_CORRUPT, "");
        assert_fails(table_decode((span){chunk.data, at}, test_arena, &t, &test_error), ERR_CORRUPT, "");
    }
}
END_TEST

/* What is accepted must be a sound table, which encoding it again walks from end to end. */
START_TEST(damage_under_a_good_checksum_stays_in_bounds)
{
    rng r = rng_new(7, 0);
    size_t refused = 0;
    for (size_t round = 0; round < 8; round++) {
        span chunk = encode_all(random_table(&r, 24));
        for (size_t at = 0; at < chunk.size - CHECKSUM_SIZE; at++) {
            char *copy = arena_copy(test_arena, chunk.data, chunk.size, 1);
            copy[at] = (char)rng_below(&r, round % 2 ? 256 : 9);
            word_store(hash_stable((span){copy, chunk.size - CHECKSUM_SIZE}),
                       copy + chunk.size - CHECKSUM_SIZE);
            table *t;
            err_code code = table_decode((span){copy, chunk.size}, test_arena, &t, &test_error);
            ck_assert(code == ERR_OK || code == ERR_CORRUPT);
            refused += code != ERR_OK;
            if (code == ERR_OK)
                assert_same_rows(decode(encode_all(t)), t, 0);
        }
    }
    ck_assert_uint_gt(refused, 0);
}
END_TEST

static err_code round_trip(void *context, arena *a, err_info *err)
{
    const table *t = context;
    buffer out = {};
    table *back = nullptr, *as_text = table_new(a, 0);
    table_add(as_text, "c0", COLUMN_TEXT);
    err_code code = arena_status(a, err);
    if (code == ERR_OK)
        code = table_encode(t, 0, t->rows, &out, err);
    span twice[] = {buffer_span(&out), buffer_span(&out)};
    if (code == ERR_OK)
        code = join(as_text, 2 * t->rows, twice, 2, a, &back);
    if (code == ERR_OK)
        code = table_decode(twice[0], a, &back, err);
    buffer_destroy(&out);
    if (code == ERR_OK)
        assert_same_rows(back, t, 0);
    return code;
}

START_TEST(any_allocation_may_fail)
{
    rng r = rng_new(8, _i);
    fail_each_allocation(round_trip, random_table(&r, 150));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, any_run_of_rows_comes_back_bit_for_bit);
    tcase_add_test(tests, chunks_join_however_they_are_cut_and_added);
    tcase_add_test(tests, columns_are_matched_by_name_and_widened);
    tcase_add_test(tests, absent_columns_of_every_type_are_missing);
    tcase_add_test(tests, numbers_take_few_bytes);
    tcase_add_test(tests, a_chunk_holds_its_own_text_once_and_no_other);
    tcase_add_test(tests, wide_tables_and_long_cells_make_bounded_chunks);
    tcase_add_test(tests, every_cut_and_flipped_bit_is_noticed);
    tcase_add_test(tests, damage_under_a_good_checksum_stays_in_bounds);
    tcase_add_loop_test(tests, any_allocation_may_fail, 0, 4);
}
