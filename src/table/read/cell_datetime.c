#include "base/instant.h"
#include "table/read/cell.h"
#include "table/read/scan.h"

/* Each take function drops what it reads from the front of `rest`. */

static bool take(span *rest, char expected)
{
    if (rest->size == 0 || *rest->data != expected)
        return false;
    *rest = (span){rest->data + 1, rest->size - 1};
    return true;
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
    *rest = (span){rest->data + count, rest->size - count};
    *out = value;
    return value <= most;
}

static bool take_date(span *rest, int64_t *midnight)
{
    int year, month, day;
    return take_digits(rest, 4, 9999, &year) && take(rest, '-') && take_digits(rest, 2, 12, &month) &&
           take(rest, '-') && take_digits(rest, 2, 31, &day) && instant_from_date(year, month, day, midnight);
}

static bool take_fraction(span *rest, int64_t *micros)
{
    size_t size = rest->size;
    int digit;
    for (int64_t worth = MICROS_PER_SECOND / 10; take_digits(rest, 1, 9, &digit); worth /= 10)
        *micros += digit * worth;
    return rest->size < size;
}

static bool take_time(span *rest, int64_t *micros)
{
    int hour, minute, second = 0;
    if (!take_digits(rest, 2, 23, &hour) || !take(rest, ':') || !take_digits(rest, 2, 59, &minute))
        return false;
    bool has_seconds = take(rest, ':');
    if (has_seconds && !take_digits(rest, 2, 59, &second))
        return false;
    *micros = ((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND;
    return !has_seconds || !take(rest, '.') || take_fraction(rest, micros);
}

/* Gives how far the zone is ahead of UTC. */
static bool take_zone(span *rest, int64_t *micros)
{
    *micros = 0;
    if (rest->size == 0 || take(rest, 'Z') || take(rest, 'z'))
        return true;
    bool is_behind = take(rest, '-');
    int hours, minutes = 0;
    if ((!is_behind && !take(rest, '+')) || !take_digits(rest, 2, 23, &hours))
        return false;
    if ((take(rest, ':') || rest->size > 0) && !take_digits(rest, 2, 59, &minutes))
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
    if (!take_date(&cell, out))
        return false;
    if (cell.size == 0)
        return true;
    int64_t time, zone;
    bool has_time = take(&cell, 'T') || take(&cell, ' ') || take(&cell, 't');
    if (!has_time || !take_time(&cell, &time) || !take_zone(&cell, &zone))
        return false;
    *out += time - zone;
    return cell.size == 0 && (zone == 0 || is_printable(*out));
}
