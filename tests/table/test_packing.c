/* gzip, forms, charsets, and the files that are not text. */
#include <isa-l/igzip_lib.h>

#include "support/reading.h"
#include "support/suite.h"

#define BYTES(literal) {literal, sizeof(literal) - 1}
#define CSV "id,city\n1,Köln\n2,\n"
#define PEOPLE "id:integer|city:text\n1|Köln\n2|\n"
#define FORM "multipart/form-data; boundary=b0"
#define FILE_HEAD "--b0\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a;b.csv\"\r\n\r\n"
#define FILE_PART FILE_HEAD CSV "\r\n"
#define FIELD_PART "--b0\r\nContent-Disposition: form-data; name=\"a; filename=x\"\r\n\r\nnote\r\n"

static span join(span first, span second)
{
    char *both = arena_array(test_arena, first.size + second.size + 1, 1);
    memcpy(both, first.data, first.size);
    memcpy(both + first.size, second.data, second.size);
    return (span){both, first.size + second.size};
}

static span repeat(span piece, size_t count)
{
    char *all = arena_array(test_arena, count, piece.size);
    for (size_t i = 0; i < count; i++)
        memcpy(all + i * piece.size, piece.data, piece.size);
    return (span){all, count * piece.size};
}

static span gzip(span text)
{
    struct isal_zstream *stream = arena_zeroed(test_arena, 1, sizeof *stream);
    isal_deflate_stateless_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->next_in = (uint8_t *)text.data;
    stream->avail_in = (uint32_t)text.size;
    stream->avail_out = stream->avail_in + 1024;
    uint8_t *packed = stream->next_out = arena_array(test_arena, stream->avail_out, 1);
    ck_assert_int_eq(isal_deflate_stateless(stream), COMP_OK);
    return (span){(const char *)packed, stream->total_out};
}

static span in_form(span file)
{
    return join(join(span_of(FILE_HEAD), file), span_of("\r\n--b0--\r\n"));
}

static uploaded result;

static err_code try_upload(span body, read_setup setup)
{
    return upload_text(body, setup, test_arena, &result, &test_error);
}

static void assert_people(span body, read_setup setup)
{
    assert_ok(try_upload(body, setup));
    ck_assert_str_eq(spell_table(result.rows), PEOPLE);
}

static read_setup with_text_limit(size_t bytes)
{
    return (read_setup){.limits = {1000000, "--max-rows", 10, MIB(1), bytes, "--max-upload-size"}};
}

START_TEST(every_split_into_gzip_members_gives_the_same_table)
{
    span text = span_of("\xef\xbb\xbf" CSV);
    for (size_t cut = 0; cut <= text.size; cut++) {
        span body = join(gzip((span){text.data, cut}), gzip((span){text.data + cut, text.size - cut}));
        assert_people(body, (read_setup){.is_on_disk = _i});
    }
    assert_people(join(gzip(text), (span)BYTES("\0\0\0")), (read_setup){.is_on_disk = _i});
}
END_TEST

START_TEST(members_may_straddle_views)
{
    span body = join(gzip(span_of("a,b\n")), repeat(gzip(span_of("12,345\n")), 50000));
    ck_assert_uint_gt(body.size, MIB(1));
    assert_ok(try_upload(body, (read_setup){.is_on_disk = true}));
    ck_assert_uint_eq(result.summary.rows, 50000);
}
END_TEST

START_TEST(cut_or_damaged_gzip_is_refused)
{
    span whole = gzip(span_of(CSV));
    for (size_t size = 2; size < whole.size; size++)
        assert_fails(try_upload((span){whole.data, size}, (read_setup){}), ERR_MALFORMED, "cut short");
    assert_fails(try_upload(join(whole, span_of("3,Oslo\n4,Rome\n")), (read_setup){}), ERR_MALFORMED, "gzip");
    ((char *)whole.data)[whole.size - 6] ^= 1;
    assert_fails(try_upload(whole, (read_setup){}), ERR_MALFORMED, "damaged");
}
END_TEST

START_TEST(the_size_limit_counts_unpacked_text)
{
    assert_people(gzip(span_of(CSV)), with_text_limit(strlen(CSV)));
    assert_fails(try_upload(gzip(span_of(CSV)), with_text_limit(strlen(CSV) - 1)), ERR_TOO_LARGE,
                 "--max-upload-size");
    read_setup latin = with_text_limit(6);
    latin.options.charset = "latin1";
    assert_fails(try_upload(span_of("a\n\xf6\xf6\xf6\n"), latin), ERR_TOO_LARGE, "--max-upload-size");
}
END_TEST

START_TEST(a_bomb_is_refused_and_repetitive_rows_are_read)
{
    span head = gzip(span_of("a\n")), row = repeat(span_of("x"), KIB(512));
    assert_fails(try_upload(join(head, repeat(gzip(row), 1000)), (read_setup){}), ERR_TOO_LARGE,
                 "--max-cell-size");

    span body = join(head, repeat(gzip(join(row, span_of("\n"))), 12));
    ck_assert_uint_lt(body.size * 50, MIB(6));
    assert_fails(try_upload(body, with_text_limit(MIB(5))), ERR_TOO_LARGE, "--max-upload-size");
    assert_ok(try_upload(body, (read_setup){}));
    ck_assert_uint_eq(result.summary.rows, 12);
}
END_TEST

START_TEST(a_form_gives_its_one_file)
{
    static const char *const forms[] = {
        FILE_PART "--b0--\r\n",
        FIELD_PART FILE_PART FIELD_PART "--b0--",
        "preamble\r\n--b0\r\ncontent-disposition:form-data;FILENAME=a\r\nX: y\r\n\r\n" CSV
        "\r\n--b0--\r\nend",
        "--b0\r\nContent-Disposition: form-data; name=\"g\"; filename=\"\"\r\n\r\n\r\n" FILE_PART "--b0--",
    };
    read_setup setup = {.content_type = "Multipart/Form-Data; boundary=\"b0\"; x=y", .is_on_disk = _i};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_people(span_of(forms[i]), setup);
    assert_people(in_form(gzip(span_of(CSV))), setup);
    assert_people(gzip(in_form(span_of(CSV))), setup);
}
END_TEST

START_TEST(a_boundary_may_straddle_views)
{
    for (size_t blank_lines = KIB(256) - 32; blank_lines < KIB(256) - 16; blank_lines++)
        assert_people(in_form(join(span_of(CSV), repeat(span_of("\n"), blank_lines))),
                      (read_setup){.content_type = FORM, .is_on_disk = true});
}
END_TEST

START_TEST(a_wrong_form_is_refused)
{
    read_setup setup = {.content_type = FORM};
    assert_fails(try_upload(span_of(FIELD_PART "--b0--"), setup), ERR_INVALID, "0 files");
    assert_fails(try_upload(span_of(FILE_PART FILE_PART "--b0--"), setup), ERR_INVALID, "2 files");
    span whole = span_of(FILE_PART "--b0--");
    for (size_t size = 0; size < whole.size; size++)
        assert_fails(try_upload((span){whole.data, size}, setup), ERR_MALFORMED, "cut short");
    assert_fails(try_upload(whole, (read_setup){.content_type = "multipart/form-data"}), ERR_MALFORMED,
                 "boundary");
}
END_TEST

START_TEST(a_named_charset_is_decoded)
{
    span latin = span_of("id,city\n1,K\xf6ln\n2,\n");
    assert_people(gzip(latin), (read_setup){.options.charset = "windows-1252"});
    assert_fails(try_upload(latin, (read_setup){}), ERR_MALFORMED, "charset=");
    assert_fails(try_upload(latin, (read_setup){.options.charset = "ascii"}), ERR_MALFORMED, "charset");
    ck_assert_uint_eq(test_error.line, 2);
    assert_fails(try_upload(latin, (read_setup){.options.charset = "klingon"}), ERR_INVALID, "klingon");
    assert_fails(try_upload(latin, (read_setup){.options.charset = "ascii//IGNORE"}), ERR_INVALID, "charset");

    span wide = BYTES("\xff\xfe"
                      "a\0\n\0\xf6\0");
    assert_fails(try_upload(wide, (read_setup){}), ERR_MALFORMED, "charset=utf-16");
    assert_ok(try_upload(wide, (read_setup){.options.charset = "utf-16le"}));
    ck_assert_str_eq(spell_table(result.rows), "a:text\nö\n");
    wide.size--;
    assert_fails(try_upload(wide, (read_setup){.options.charset = "utf-16"}), ERR_MALFORMED, "Line 2");
}
END_TEST

START_TEST(characters_may_straddle_views)
{
    span body = join(span_of("a\n"), repeat(span_of("\x93\xfa\n"), 70000));
    assert_ok(try_upload(body, (read_setup){.options.charset = "shift_jis"}));
    ck_assert_uint_eq(result.summary.rows, 70000);
    for (size_t row = 0; row < result.rows->rows; row++)
        if (!span_equal(column_text(result.rows->columns[0], row), span_of("日")))
            ck_abort_msg("row %zu differs", row);
}
END_TEST

START_TEST(binary_files_are_told_what_to_send)
{
    static const span files[] = {BYTES("PK\x03\x04\x14\0"), BYTES("\xd0\xcf\x11\xe0\xa1"),
                                 BYTES("PAR1\x15\x04"),     BYTES("BZh91AY&SY"),
                                 BYTES("\x28\xb5\x2f\xfd"), BYTES("SQLite format 3\0")};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_fails(try_upload(files[i], (read_setup){}), ERR_UNSUPPORTED, "CSV");
        assert_fails(try_upload(in_form(gzip(files[i])), (read_setup){.content_type = FORM}), ERR_UNSUPPORTED,
                     "CSV");
    }
    assert_ok(try_upload(span_of("PAR1,PK\n1,2\n"), (read_setup){}));
}
END_TEST

static err_code upload_packed(void *body, arena *a, err_info *err)
{
    return upload_text(*(span *)body, (read_setup){.content_type = FORM, .options.charset = "utf-8"}, a,
                       &result, err);
}

START_TEST(survives_failed_allocations)
{
    span body = in_form(gzip(span_of(CSV)));
    fail_each_allocation(upload_packed, &body);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_split_into_gzip_members_gives_the_same_table, 0, 2);
    tcase_add_test(tests, members_may_straddle_views);
    tcase_add_test(tests, cut_or_damaged_gzip_is_refused);
    tcase_add_test(tests, the_size_limit_counts_unpacked_text);
    tcase_add_test(tests, a_bomb_is_refused_and_repetitive_rows_are_read);
    tcase_add_loop_test(tests, a_form_gives_its_one_file, 0, 2);
    tcase_add_test(tests, a_boundary_may_straddle_views);
    tcase_add_test(tests, a_wrong_form_is_refused);
    tcase_add_test(tests, a_named_charset_is_decoded);
    tcase_add_test(tests, characters_may_straddle_views);
    tcase_add_test(tests, binary_files_are_told_what_to_send);
    tcase_add_test(tests, survives_failed_allocations);
}
