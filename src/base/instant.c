#include "base/instant.h"

#include <time.h>

/* Calendar sums count years from March, so that the leap day comes last. */
enum { DAYS_PER_400_YEARS = 146097, DAYS_BEFORE_1970 = 719468 };

int64_t instant_now()
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * MICROS_PER_SECOND + now.tv_nsec / 1000;
}

double monotonic_seconds()
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int64_t days_before_year(int64_t march_year)
{
    return march_year * 365 + march_year / 4 - march_year / 100 + march_year / 400;
}

static int64_t days_before_month(int64_t months_since_march)
{
    return (153 * months_since_march + 2) / 5;
}

bool instant_from_date(int year, int month, int day, int64_t *out)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 ||
        day > lengths[month - 1] + (month == 2 && leap))
        return false;
    int64_t days = days_before_year(year - (month <= 2)) + days_before_month((month + 9) % 12) + day - 1;
    *out = (days - DAYS_BEFORE_1970) * MICROS_PER_DAY;
    return true;
}

int64_t instant_day(int64_t instant)
{
    return instant / MICROS_PER_DAY - (instant % MICROS_PER_DAY < 0);
}

static char *write_padded(char *out, int64_t value, int width, char after)
{
    for (int i = width - 1; i >= 0; i--, value /= 10)
        out[i] = (char)('0' + value % 10);
    out[width] = after;
    return out + width + 1;
}

static char *write_date(char *out, int64_t days_since_1970)
{
    int64_t days = days_since_1970 + DAYS_BEFORE_1970;
    int64_t year = (days + 2) * 400 / DAYS_PER_400_YEARS;
    year -= days_before_year(year) > days;
    int64_t day_of_year = days - days_before_year(year);
    int64_t months = (5 * day_of_year + 2) / 153;

    out = write_padded(out, year + (months >= 10), 4, '-');
    out = write_padded(out, (months + 2) % 12 + 1, 2, '-');
    return write_padded(out, day_of_year - days_before_month(months) + 1, 2, 'T');
}

size_t instant_format(int64_t instant, char *out)
{
    int64_t day = instant_day(instant), micros = instant - day * MICROS_PER_DAY;
    int64_t seconds = micros / MICROS_PER_SECOND, fraction = micros % MICROS_PER_SECOND;
    char *end = write_date(out, day);
    end = write_padded(end, seconds / 3600, 2, ':');
    end = write_padded(end, seconds / 60 % 60, 2, ':');
    end = write_padded(end, seconds % 60, 2, fraction ? '.' : 'Z');
    if (fraction % 1000 != 0)
        end = write_padded(end, fraction, 6, 'Z');
    else if (fraction != 0)
        end = write_padded(end, fraction / 1000, 3, 'Z');
    return (size_t)(end - out);
}
