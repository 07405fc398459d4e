/* JSON's values as cells. Each function reads at the cursor and leaves it after what it read. */
#ifndef TABLE_READ_JSON_VALUE_H
#define TABLE_READ_JSON_VALUE_H

#include "table/read/cursor.h"
#include "table/read/scan.h"

enum { JSON_DEEPEST_NESTING = 64 };

static inline bool json_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline const char *json_skip_space(const cursor *c, const char *at)
{
    while (at < c->end && json_is_space(*at))
        at++;
    return at;
}

/* Moves past white space, and gives the byte that follows: NUL at the end of the view. */
static inline char json_next(cursor *c)
{
    c->at = json_skip_space(c, c->at);
    return cursor_peek(c, c->at);
}

/* The length of the number at `at` if it is of the usual sort, short and with no exponent; otherwise 0.
 * It may reach into the padding. The next cell waits on the length alone, so that is found first, in few
 * steps, and the processor checks the spelling while it goes on. */
static inline size_t json_plain_number_size(const char *at)
{
    uint64_t digits = scan_range(at, '0', '9');
    size_t size = scan_first(~scan_range(at, '-', '9')); /* The range takes in the point. */
    if (size == SCAN_BYTES) {
        digits |= scan_range(at + SCAN_BYTES, '0', '9') << SCAN_BYTES;
        size += scan_first(~scan_range(at + SCAN_BYTES, '-', '9'));
    }
    if (size == 0 || size == (size_t)2 * SCAN_BYTES || (at[size] | ' ') == 'e')
        return 0;

    size_t sign = *at == '-';
    uint64_t others = ~(digits | sign);
    size_t whole = scan_first(others);
    if (whole < size && (at[whole] != '.' || whole + 1 == size || scan_first(others & (others - 1)) < size))
        return 0;
    size_t most_whole_digits = at[sign] == '0' ? 1 : size;
    return whole - sign - 1 < most_whole_digits ? size : 0;
}

/* A key, unescaped, with its colon and the white space around them. */
[[nodiscard]] err_code json_read_key(cursor *c, span *out);

/* A string gives its text and null gives no bytes, as does the NaN that Python writes. Any other value,
 * an object or an array too, gives its own spelling. */
[[nodiscard]] err_code json_read_value(cursor *c, span *out);

/* What follows a value inside an object or an array: a comma, or the `closing` bracket. */
[[nodiscard]] err_code json_read_comma(cursor *c, char closing, bool *is_closed);

/* Reads what comes before the key of an object's member at `position`: the opening brace or a comma. If there
 * is no such member, it reads past the closing brace. */
[[nodiscard]] static inline err_code json_read_member_start(cursor *c, size_t position, bool *is_closed)
{
    if (position > 0)
        return json_read_comma(c, '}', is_closed);
    c->at++;
    *is_closed = json_next(c) == '}';
    c->at += *is_closed;
    return ERR_OK;
}

err_code json_refuse_depth(cursor *c);

#endif
