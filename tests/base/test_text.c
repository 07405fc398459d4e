/* Text, times, JSON and the words of errors. */
#include <stdio.h>
#include <time.h>

#include "base/instant.h"
#include "base/json.h"
#include "base/text.h"
#include "support/suite.h"

START_TEST(validity_ends_at_the_first_bad_byte)
{
    ck_assert_uint_eq(text_valid_prefix(span_of("K\xc3\xb6ln is on the Rhine")), 21);
    ck_assert_uint_eq(text_valid_prefix(span_of("the city K\xf6ln")), 10);
    ck_assert_uint_eq(text_valid_prefix(span_of("a\xed\xa0\x80")), 1);
    ck_assert_uint_eq(text_valid_prefix(span_of("cut \xe2\x82")), 4);
    ck_assert_uint_eq(text_valid_prefix((span){"nul\0 inside a word", 18}), 3);
}
END_TEST

START_TEST(folding_joins_case_spaces_and_unicode_forms)
{
    static const char *const spellings[] = {"k\xc3\xb6ln", " K\xc3\x96LN\t", "Ko\xcc\x88ln\xc2\xa0"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        buffer folded = {};
        text_fold(span_of(spellings[i]), &folded);
        ck_assert(span_equal(buffer_span(&folded), span_of(spellings[0])));
        buffer_destroy(&folded);
    }
}
END_TEST

START_TEST(errors_suggest_the_nearest_name_in_valid_text)
{
    static const char *const known[] = {"k", "k_min", "max_iter", "metric"};
    assert_fails(err_unknown(&test_error, "params", "parameter", "iterations", known, 4), ERR_INVALID,
                 "'max_iter'");
    assert_fails(err_set(&test_error, ERR_MALFORMED, "in %s", "K\xf6ln"), ERR_MALFORMED, "in K?ln");
    assert_fails(err_field(&test_error, "f", "Again: %s", test_error.detail), ERR_INVALID, "Again: in K?ln");
}
END_TEST

START_TEST(json_is_written_as_it_was_read)
{
    const char *text = "{\"a\":[0.1,-3,null,true],\"b\\n\":{\"c\":\"\\\"\\\\\\u0001\"}}";
    json_t *value;
    assert_ok(json_parse(span_of(text), test_arena, &value, &test_error));
    ck_assert_str_eq(json_text(test_arena, value), text);
    assert_fails(json_parse(span_of("{\"a\":1,\"a\":2}"), test_arena, &value, &test_error), ERR_MALFORMED,
                 "duplicate");
}
END_TEST

START_TEST(dates_agree_with_gmtime)
{
    for (time_t seconds = -62135596800; seconds < 253402300800; seconds += 86400 * 17 + 4321) {
        struct tm parts;
        char expected[80], text[INSTANT_TEXT_MAX];
        int64_t midnight, instant = seconds * MICROS_PER_SECOND;
        gmtime_r(&seconds, &parts);
        strftime(expected + snprintf(expected, 16, "%04d", parts.tm_year + 1900), 32, "-%m-%dT%H:%M:%SZ",
                 &parts);
        if (!span_equal((span){text, instant_format(instant, text)}, span_of(expected)) ||
            !instant_from_date(parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, &midnight) ||
            midnight != instant_day(instant) * MICROS_PER_DAY)
            ck_abort_msg("%s", expected);
    }
    int64_t unused;
    ck_assert(!instant_from_date(2100, 2, 29, &unused));
    ck_assert_str_eq(json_string_value(json_in(test_arena, json_instant(-750000))),
                     "1969-12-31T23:59:59.250Z");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, validity_ends_at_the_first_bad_byte);
    tcase_add_test(tests, folding_joins_case_spaces_and_unicode_forms);
    tcase_add_test(tests, errors_suggest_the_nearest_name_in_valid_text);
    tcase_add_test(tests, json_is_written_as_it_was_read);
    tcase_add_test(tests, dates_agree_with_gmtime);
}
