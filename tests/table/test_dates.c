#include <time.h>

#include "base/instant.h"
#include "support/suite.h"
#include "table/read/dates.h"

static const char *spell(bool exists, int64_t instant)
{
    char text[INSTANT_TEXT_MAX];
    return exists ? arena_string(test_arena, (span){text, instant_format(instant, text)}) : "";
}

static const name_value certain[] = {
    {"2024-03-25", "2024-03-25T00:00:00Z"},
    {"2024-03-25T08:26:01.5+01:00", "2024-03-25T07:26:01.500Z"},
    {"2024-03-25 08:26:01 -0500", "2024-03-25T13:26:01Z"},
    {"2024-03-25 08:26:01,250 UTC", "2024-03-25T08:26:01.250Z"},
    {"2024/3/5 8:26", "2024-03-05T08:26:00Z"},
    {"2024.03.25", "2024-03-25T00:00:00Z"},
    {"2024-Mar-25", "2024-03-25T00:00:00Z"},
    {"25-Mar-24", "2024-03-25T00:00:00Z"},
    {"25MAR1964", "1964-03-25T00:00:00Z"},
    {"5 Sept. 64", "1964-09-05T00:00:00Z"},
    {"25 March 2024 12:05 am", "2024-03-25T00:05:00Z"},
    {"March 25th, 2024 at 12:05PM", "2024-03-25T12:05:00Z"},
    {"Monday, March 25, 2024, 8:26\xe2\x80\xafPM", "2024-03-25T20:26:00Z"},
    {"Mon, 25 Mar 2024 08:26:01 GMT", "2024-03-25T08:26:01Z"},
    {"Mon Mar 25 2024 08:26:01 GMT+0100 (Central European Time)", "2024-03-25T07:26:01Z"},
    {"Tue Mar  5 08:26:01 +0000 2024", "2024-03-05T08:26:01Z"},
    {"25/Mar/2024:08:26:01 +0200", "2024-03-25T06:26:01Z"},
};

START_TEST(reads_spellings_that_leave_no_doubt)
{
    date_readings r = date_read(span_of(certain[_i].name));
    ck_assert_str_eq(spell(r.has_dmy, r.dmy), certain[_i].value);
    ck_assert_str_eq(spell(r.has_mdy, r.mdy), certain[_i].value);
    ck_assert(!r.is_ordered);
}

static const struct {
    const char *text, *dmy, *mdy;
} ordered[] = {
    {"25/03/2024", "2024-03-25T00:00:00Z", ""},
    {"3/25/24 8:26", "", "2024-03-25T08:26:00Z"},
    {"25.03.24", "2024-03-25T00:00:00Z", ""},
    {"25-03-2024 08:26:01Z", "2024-03-25T08:26:01Z", ""},
    {"1.2.2024", "2024-02-01T00:00:00Z", "2024-01-02T00:00:00Z"},
    {"Fri 2/2/24 1:00 PM", "2024-02-02T13:00:00Z", "2024-02-02T13:00:00Z"},
};

START_TEST(reads_day_and_month_both_ways)
{
    date_readings r = date_read(span_of(ordered[_i].text));
    ck_assert_str_eq(spell(r.has_dmy, r.dmy), ordered[_i].dmy);
    ck_assert_str_eq(spell(r.has_mdy, r.mdy), ordered[_i].mdy);
    ck_assert(r.is_ordered);
}

START_TEST(leaves_other_text_alone)
{
    static const char *const others[] = {"",
                                         "1.2.3",
                                         "1.2.10",
                                         "1.12.10",
                                         "2024.1.2",
                                         "10.11.12.13",
                                         "1-2-10",
                                         "13/13/2024",
                                         "30/02/2024",
                                         "1/2/345",
                                         "1/2-2024",
                                         "20240325",
                                         "March 2024",
                                         "Marble 5 2024",
                                         "45 May 2024",
                                         "Monday",
                                         "12.03.2024 sale",
                                         "555-12-1234",
                                         "01-02-0003",
                                         "1/2/24 13:00 PM",
                                         "1/2/24 8:26 CST",
                                         "1/2/24 8:26 (CST)",
                                         "1/2/24 24:00",
                                         "9999/12/31 23:00 -0500"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        date_readings r = date_read(span_of(others[i]));
        ck_assert_msg(!r.has_dmy && !r.has_mdy && !r.is_ordered, "%s", others[i]);
    }
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"
START_TEST(reads_back_what_strftime_writes)
{
    static const char *const formats[] = {"%FT%TZ",      "%Y/%m/%d %T",        "%d/%m/%Y %r",
                                          "%d.%m.%y %T", "%a, %d %b %Y %T %z", "%A, %B %e, %Y %r",
                                          "%c"};
    size_t turn = 0;
    for (time_t seconds = -600000000; seconds < 2500000000; seconds += 7654321) {
        struct tm parts;
        char text[80];
        size_t size =
            strftime(text, sizeof text, formats[turn++ % COUNT_OF(formats)], gmtime_r(&seconds, &parts));
        date_readings r = date_read((span){text, size});
        ck_assert_msg(r.has_dmy && r.dmy == seconds * MICROS_PER_SECOND, "%s", text);
    }
}

START_TEST(reads_numbers_within_plausible_years)
{
    static const name_value numbers[] = {{"20240325", "2024-03-25T00:00:00Z"},
                                         {"20240325.0", "2024-03-25T00:00:00Z"},
                                         {"20240325082601", "2024-03-25T08:26:01Z"},
                                         {"1711355161.25", "2024-03-25T08:26:01.250Z"},
                                         {"1711355161250", "2024-03-25T08:26:01.250Z"},
                                         {"20241325", ""},
                                         {"12340325", ""},
                                         {"86400", ""},
                                         {"9711355161", ""},
                                         {"01711355161", ""},
                                         {"1711355161x", ""},
                                         {"99999999999999999999999", ""}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        int64_t instant = 0;
        bool is_date = date_read_number(span_of(numbers[i].name), &instant);
        ck_assert_str_eq(spell(is_date, instant), numbers[i].value);
    }
}

START_TEST(tells_names_of_dates)
{
    static const char *const dates[] = {"order_date",    "InvoiceDate", "ORDERDATE",    "created_at",
                                        "createdAt",     "timestamp",   "day",          "Date of birth",
                                        "event_time_ms", "date_to",     "order.created"};
    static const char *const others[] = {"",          "update_count", "days_since",      "time_on_site",
                                         "candidate", "lat",          "revenue_to_date", "orders_per_day",
                                         "id"};
    for (size_t i = 0; i < COUNT_OF(dates); i++)
        ck_assert_msg(name_suggests_date(span_of(dates[i])), "%s", dates[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(!name_suggests_date(span_of(others[i])), "%s", others[i]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_spellings_that_leave_no_doubt, 0, COUNT_OF(certain));
    tcase_add_loop_test(tests, reads_day_and_month_both_ways, 0, COUNT_OF(ordered));
    tcase_add_test(tests, leaves_other_text_alone);
    tcase_add_test(tests, reads_back_what_strftime_writes);
    tcase_add_test(tests, reads_numbers_within_plausible_years);
    tcase_add_test(tests, tells_names_of_dates);
}
