/* Each take function drops what it reads from the front of `rest`. */
#include "table/read/dates.h"

#include "base/instant.h"
#include "table/read/cell.h"
#include "table/read/scan.h"

static const char *const months[] = {"january", "february", "march",     "april",   "may",      "june",
                                     "july",    "august",   "september", "october", "november", "december"};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};

static inline void drop(span *rest, size_t count)
{
    *rest = (span){rest->data + count, rest->size - count};
}

static inline char peek(span rest, size_t offset)
{
    if (offset >= rest.size)
        return '\0';
    return rest.data[offset];
}

static inline bool is_letter(char c)
{
    return (unsigned char)((c | ' ') - 'a') < 26;
}

static inline bool take(span *rest, char expected)
{
    bool found = peek(*rest, 0) == expected;
    drop(rest, found);
    return found;
}

/* Takes a word of small letters, in any case. */
static inline bool take_word(span *rest, const char *word)
{
    size_t size = 0;
    for (; word[size]; size++) {
        if ((peek(*rest, size) | ' ') != word[size])
            return false;
    }
    drop(rest, size);
    return true;
}

/* Spreadsheets and browsers put a narrow no-break space before AM. */
static inline bool take_spaces(span *rest)
{
    size_t size = rest->size;
    while (peek(*rest, 0) == ' ')
        drop(rest, 1);
    if (rest->size >= 3 && memcmp(rest->data, "\xe2\x80\xaf", 3) == 0)
        drop(rest, 3);
    return rest->size < size;
}

/* Exactly `count` digits, whose value is at most `most`. */
static inline bool take_digits(span *rest, size_t count, int most, int *out)
{
    if (rest->size < count)
        return false;
    int value = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_digit(rest->data[i]))
            return false;
        value = value * 10 + (rest->data[i] - '0');
    }
    drop(rest, count);
    *out = value;
    return value <= most;
}

/* One digit or two. */
static inline bool take_short(span *rest, int most, int *out)
{
    return take_digits(rest, 2, 99, out) ? *out <= most : take_digits(rest, 1, most, out);
}

static inline bool take_year(span *rest, int *out)
{
    if (take_digits(rest, 4, 9999, out))
        return *out >= 1000;
    if (!take_digits(rest, 2, 99, out))
        return false;
    *out += *out < 50 ? 2000 : 1900;
    return true;
}

/* One of `names`, whole or cut to three letters or more. Gives its place, counted from 1. */
static bool take_name(span *rest, const char *const *names, size_t count, int *out)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = 0;
        while (names[i][size] && (peek(*rest, size) | ' ') == names[i][size])
            size++;
        if (size >= 3 && !is_letter(peek(*rest, size))) {
            drop(rest, size);
            take(rest, '.');
            *out = (int)i + 1;
            return true;
        }
    }
    return false;
}

static bool take_fraction(span *rest, int64_t *micros)
{
    size_t size = rest->size;
    int digit;
    for (int64_t worth = MICROS_PER_SECOND / 10; take_digits(rest, 1, 9, &digit); worth /= 10)
        *micros += digit * worth;
    return rest->size < size;
}

/* What follows the hour. */
static inline bool take_minutes(span *rest, int hour, int64_t *micros)
{
    int minute, second = 0;
    if (!take(rest, ':') || !take_digits(rest, 2, 59, &minute))
        return false;
    bool has_seconds = take(rest, ':');
    if (has_seconds && !take_digits(rest, 2, 59, &second))
        return false;
    *micros = ((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND;
    return !has_seconds || !(take(rest, '.') || take(rest, ',')) || take_fraction(rest, micros);
}

/* Gives how far an offset such as +01:00, if there is one, is ahead of UTC. */
static bool take_offset(span *rest, int64_t *micros)
{
    *micros = 0;
    bool is_behind = take(rest, '-');
    if (!is_behind && !take(rest, '+'))
        return true;
    int hours, minutes = 0;
    if (!take_digits(rest, 2, 23, &hours))
        return false;
    if ((take(rest, ':') || is_digit(peek(*rest, 0))) && !take_digits(rest, 2, 59, &minutes))
        return false;
    *micros = MICROS_PER_SECOND * 60 * (hours * 60 + minutes) * (is_behind ? -1 : 1);
    return true;
}

/* A zone can push the first or the last day out of the years that can be printed. */
static bool is_printable(int64_t instant)
{
    int64_t first, last;
    return instant_from_date(1, 1, 1, &first) && instant_from_date(9999, 12, 31, &last) && instant >= first &&
           instant < last + MICROS_PER_DAY;
}

bool cell_parse_datetime(span cell, int64_t *out)
{
    int year, month, day, hour;
    if (!take_digits(&cell, 4, 9999, &year) || !take(&cell, '-') || !take_digits(&cell, 2, 12, &month) ||
        !take(&cell, '-') || !take_digits(&cell, 2, 31, &day) || !instant_from_date(year, month, day, out))
        return false;
    if (cell.size == 0)
        return true;
    int64_t time, zone = 0;
    bool has_time = take_word(&cell, "t") || take(&cell, ' ');
    if (!has_time || !take_digits(&cell, 2, 23, &hour) || !take_minutes(&cell, hour, &time))
        return false;
    if (cell.size > 0 && !take_word(&cell, "z") && !take_offset(&cell, &zone))
        return false;
    *out += time - zone;
    return cell.size == 0 && (zone == 0 || is_printable(*out));
}

/* Moves `micros` to the half of the day that an AM or a PM names, if there is one. */
static bool take_half_of_day(span *rest, int hour, int64_t *micros)
{
    bool is_pm = take_word(rest, "pm") || take_word(rest, "p.m.");
    if (!is_pm && !take_word(rest, "am") && !take_word(rest, "a.m."))
        return true;
    *micros += (is_pm - (hour == 12)) * (MICROS_PER_DAY / 2);
    take_spaces(rest);
    return hour <= 12;
}

/* A time and its zone, as the distance from midnight in UTC. Zones such as CST and IST mean different things
 * in different lands, so they are not read. */
static bool take_time(span *rest, int64_t *micros)
{
    int hour;
    if (!take_short(rest, 23, &hour) || !take_minutes(rest, hour, micros))
        return false;
    if (rest->size == 0)
        return true;
    take_spaces(rest);
    if (!take_half_of_day(rest, hour, micros))
        return false;
    if (take_word(rest, "z"))
        return true;
    if (take_word(rest, "utc") || take_word(rest, "gmt"))
        take_spaces(rest);
    int64_t zone;
    if (!take_offset(rest, &zone))
        return false;
    *micros -= zone;
    return true;
}

/* All that follows a date: nothing, or a time. JavaScript and mail add the zone's name in brackets. */
static inline bool read_ending(span rest, int64_t *micros)
{
    *micros = 0;
    if (rest.size == 0)
        return true;
    take(&rest, ',');
    if (!take_spaces(&rest) && !take_word(&rest, "t") && !take(&rest, ':'))
        return false;
    if (take_word(&rest, "at"))
        take_spaces(&rest);
    if (!take_time(&rest, micros))
        return false;
    if (rest.size == 0)
        return true;
    char sign = *(rest.data - strlen("+0100"));
    bool has_offset = sign == '+' || sign == '-';
    return has_offset && take(&rest, ' ') && take(&rest, '(') && peek(rest, rest.size - 1) == ')';
}

static inline bool combine(int year, int month, int day, int64_t time, int64_t *out)
{
    if (!instant_from_date(year, month, day, out))
        return false;
    *out += time;
    return (year > 1 && year < 9999) || is_printable(*out);
}

static date_readings certain(int year, int month, int day, int64_t time)
{
    int64_t instant;
    if (!combine(year, month, day, time, &instant))
        return (date_readings){};
    return (date_readings){.has_dmy = true, .has_mdy = true, .dmy = instant, .mdy = instant};
}

static inline bool is_separator(char c)
{
    return c == '/' || c == '-' || c == '.';
}

/* What parts a month's name from the numbers around it. */
static void take_gap(span *rest)
{
    drop(rest, is_separator(peek(*rest, 0)) || peek(*rest, 0) == ',');
    take_spaces(rest);
}

static bool take_day(span *rest, int *out)
{
    if (!take_short(rest, 31, out) || is_digit(peek(*rest, 0)))
        return false;
    static const char *const suffixes[] = {"st", "nd", "rd", "th"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (take_word(rest, suffixes[i]))
            break;
    }
    take_gap(rest);
    return true;
}

/* 2024/03/25 or 2024-Mar-25. A version such as 2024.1.2 differs from a date by its short parts. */
static date_readings read_year_first(span rest)
{
    int year, month, day;
    int64_t time;
    char separator = peek(rest, 4);
    size_t size = rest.size;
    bool is_date = take_year(&rest, &year) && is_separator(separator) && take(&rest, separator) &&
                   (take_short(&rest, 99, &month) || take_name(&rest, months, COUNT_OF(months), &month)) &&
                   take(&rest, separator) && take_short(&rest, 31, &day) &&
                   (separator != '.' || size - rest.size == strlen("2024.03.25")) && read_ending(rest, &time);
    return is_date ? certain(year, month, day, time) : (date_readings){};
}

/* 25/03/2024 or 3/25/24. Versions and codes such as 1.2.10 and 1-2-10 differ by their short parts. */
static date_readings read_year_last(span rest)
{
    date_readings readings = {};
    int first, second, year;
    int64_t time;
    size_t size = rest.size;
    if (!take_short(&rest, 31, &first))
        return readings;
    char separator = peek(rest, 0);
    if (!is_separator(separator) || !take(&rest, separator) || !take_short(&rest, 31, &second) ||
        !take(&rest, separator) || !take_year(&rest, &year))
        return readings;
    if ((separator != '/' && size - rest.size < strlen("25.03.24")) || !read_ending(rest, &time))
        return readings;
    readings.has_dmy = combine(year, second, first, time, &readings.dmy);
    readings.has_mdy = combine(year, first, second, time, &readings.mdy);
    readings.is_ordered = readings.has_dmy || readings.has_mdy;
    return readings;
}

/* 25-Mar-24 or March 25th, 2024; or Mar 25 08:26:00 2024, as date(1) puts it. */
static date_readings read_named_month(span rest)
{
    int year, month, day;
    int64_t time;
    bool is_day_first = is_digit(peek(rest, 0));
    if ((is_day_first && !take_day(&rest, &day)) || !take_name(&rest, months, COUNT_OF(months), &month))
        return (date_readings){};
    take_gap(&rest);
    if (!is_day_first && !take_day(&rest, &day))
        return (date_readings){};
    bool is_date;
    if (peek(rest, 2) == ':') {
        is_date = take_time(&rest, &time);
        take_spaces(&rest);
        is_date = is_date && rest.size == 4 && take_year(&rest, &year) && rest.size == 0;
    } else {
        is_date = take_year(&rest, &year) && read_ending(rest, &time);
    }
    return is_date ? certain(year, month, day, time) : (date_readings){};
}

date_readings date_read(span cell)
{
    int64_t instant;
    if (cell_parse_datetime(cell, &instant))
        return (date_readings){.has_dmy = true, .has_mdy = true, .dmy = instant, .mdy = instant};
    if (cell.size < strlen("1/2/24"))
        return (date_readings){};
    int weekday;
    if (is_letter(*cell.data) && take_name(&cell, weekdays, COUNT_OF(weekdays), &weekday))
        take_gap(&cell);

    size_t digits = 0;
    while (digits <= 4 && is_digit(peek(cell, digits)))
        digits++;
    if (digits > 2)
        return digits == 4 ? read_year_first(cell) : (date_readings){};
    return digits > 0 && is_digit(peek(cell, digits + 1)) ? read_year_last(cell) : read_named_month(cell);
}

static bool read_packed(span rest, int64_t *out)
{
    int year, month, day, hour = 0, minute = 0, second = 0;
    if (!take_digits(&rest, 4, 2099, &year) || year < 1900 || !take_digits(&rest, 2, 12, &month) ||
        !take_digits(&rest, 2, 31, &day))
        return false;
    if (rest.size > 0 && (!take_digits(&rest, 2, 23, &hour) || !take_digits(&rest, 2, 59, &minute) ||
                          !take_digits(&rest, 2, 59, &second)))
        return false;
    return combine(year, month, day, ((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND, out);
}

static bool is_plausible_unix_time(int64_t seconds)
{
    const int64_t start_of_1980 = 315532800, start_of_2100 = 4102444800;
    return seconds >= start_of_1980 && seconds < start_of_2100;
}

bool date_read_number(span cell, int64_t *out)
{
    const size_t packed_date = strlen("20240325"), packed_time = strlen("20240325082600");
    span rest = cell;
    int64_t whole = 0, fraction = 0;
    for (int digit; cell.size - rest.size < packed_time && take_digits(&rest, 1, 9, &digit);)
        whole = whole * 10 + digit;
    size_t digits = cell.size - rest.size;
    if ((take(&rest, '.') && !take_fraction(&rest, &fraction)) || rest.size > 0 || peek(cell, 0) == '0')
        return false;
    if (digits == packed_date || digits == packed_time)
        return fraction == 0 && read_packed((span){cell.data, digits}, out);
    if (is_plausible_unix_time(whole))
        *out = whole * MICROS_PER_SECOND + fraction;
    else if (is_plausible_unix_time(whole / 1000))
        *out = whole * 1000 + fraction / 1000;
    else
        return false;
    return true;
}
