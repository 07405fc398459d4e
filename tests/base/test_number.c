/* The C library is the oracle for both directions. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/random.h"
#include "support/suite.h"

enum { DRAWS = 30000 };

static const char *formatted(double value, bool as_float)
{
    static char text[NUMBER_TEXT_MAX + 1];
    text[as_float ? number_format_float((float)value, text) : number_format_double(value, text)] = '\0';
    return text;
}

static bool reads_back(const char *text, double value, bool as_float)
{
    return (as_float ? strtof(text, nullptr) : strtod(text, nullptr)) == value;
}

static int significant_digits(const char *text)
{
    int count = 0, zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text >= '1' && *text <= '9') {
            count += zeros + 1;
            zeros = 0;
        }
        zeros += *text == '0' && count > 0;
    }
    return count;
}

static void check_shortest(double value, bool as_float)
{
    if (!isfinite(value))
        return;
    const char *text = formatted(value, as_float);
    if (!reads_back(text, value, as_float))
        ck_abort_msg("%a was written as %s", value, text);
    char shorter[64];
    int digits = significant_digits(text);
    snprintf(shorter, sizeof shorter, "%.*e", digits > 1 ? digits - 2 : 0, value);
    if (digits > 1 && reads_back(shorter, value, as_float))
        ck_abort_msg("%s is shorter than %s", shorter, text);
}

static double from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

START_TEST(reals_are_written_at_their_shortest)
{
    rng r = rng_new(1, 0);
    for (int i = 0; i < DRAWS; i++) {
        check_shortest(from_bits(rng_next(&r)), false);
        double scale = pow(10, (double)rng_below(&r, 11));
        check_shortest(round(rng_normal(&r) * pow(10, (double)rng_below(&r, 17))) / scale, false);
        check_shortest(rng_normal(&r) * pow(10, (double)rng_below(&r, 32) - 9), false);
        check_shortest(ldexpf((float)rng_normal(&r), (int)rng_below(&r, 280) - 150), true);
    }
    for (int exponent = -1074; exponent < 1024; exponent++) {
        check_shortest(ldexp(1, exponent), false);
        check_shortest(ldexpf(1, exponent), true);
    }
}
END_TEST

START_TEST(reals_are_written_as_people_expect)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},
                 {-0.0, "0"},
                 {0.1, "0.1"},
                 {-17850, "-17850"},
                 {1234.5, "1234.5"},
                 {0.000001, "0.000001"},
                 {1.5e-7, "1.5e-7"},
                 {1e21, "1e21"},
                 {1e20, "100000000000000000000"},
                 {5e-324, "5e-324"},
                 {DBL_MAX, "1.7976931348623157e308"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(formatted(cases[i].value, false), cases[i].text);
    ck_assert_str_eq(formatted(0.1f, true), "0.1");
}
END_TEST

static void check_reads_as_strtod(const char *text)
{
    double got, expected = strtod(text, nullptr);
    bool read = number_parse_double(span_of(text), &got);
    if (read != (isfinite(expected) != 0) || (read && got != expected))
        ck_abort_msg("%s was misread", text);
}

START_TEST(reals_are_read_as_strtod_reads_them)
{
    rng r = rng_new(2, 0);
    char text[128];
    for (int i = 0; i < DRAWS; i++) {
        snprintf(text, sizeof text, "%" PRIu64 "e%d", rng_next(&r) >> rng_below(&r, 64),
                 (int)rng_below(&r, 700) - 360);
        check_reads_as_strtod(text);
        snprintf(text, sizeof text, "%.*f", (int)rng_below(&r, 30), rng_normal(&r) * 1000);
        check_reads_as_strtod(text);
    }
    static const char *const edges[] = {"9007199254740993",
                                        "9007199254740995",
                                        "9007199254740993.00000000001",
                                        "2.2250738585072011e-308",
                                        "1.7976931348623159e308",
                                        "+.5",
                                        "5.",
                                        "1e-999"};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        check_reads_as_strtod(edges[i]);
}
END_TEST

START_TEST(other_text_is_no_number)
{
    static const char *const cases[] = {"",   "-",  ".",   "1e",  "e5",   "1.2.3",
                                        " 1", "1 ", "nan", "inf", "0x10", "--1"};
    double real;
    int64_t integer;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_msg(!number_parse_double(span_of(cases[i]), &real), "%s", cases[i]);
        ck_assert_msg(!number_parse_integer(span_of(cases[i]), &integer), "%s", cases[i]);
    }
    ck_assert(!number_parse_integer(span_of("9223372036854775808"), &integer));
}
END_TEST

START_TEST(integers_go_both_ways)
{
    rng r = rng_new(3, 0);
    for (int i = 0; i < DRAWS; i++) {
        int64_t value = i == 0 ? INT64_MIN : (int64_t)rng_next(&r) / (INT64_C(1) << rng_below(&r, 63)), read;
        char text[NUMBER_TEXT_MAX], expected[NUMBER_TEXT_MAX];
        span written = {text, number_format_integer(value, text)};
        snprintf(expected, sizeof expected, "%" PRId64, value);
        if (!span_equal(written, span_of(expected)) || !number_parse_integer(written, &read) || read != value)
            ck_abort_msg("%s", expected);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, reals_are_written_at_their_shortest);
    tcase_add_test(tests, reals_are_written_as_people_expect);
    tcase_add_test(tests, reals_are_read_as_strtod_reads_them);
    tcase_add_test(tests, other_text_is_no_number);
    tcase_add_test(tests, integers_go_both_ways);
}
