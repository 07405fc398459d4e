#include "table/read/json_value.h"

#include <utf8proc.h>

enum { UNIT_ESCAPE_BYTES = 6 };

/* The UTF-16 unit that a \uXXXX at `at` stands for, or -1. */
static int32_t read_unit(const char *at, const char *end)
{
    if (end - at < UNIT_ESCAPE_BYTES || at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (size_t i = 2; i < UNIT_ESCAPE_BYTES; i++) {
        int letter = (at[i] | ' ') - 'a';
        if (!is_digit(at[i]) && (letter < 0 || letter > 5))
            return -1;
        unit = unit * 16 + (is_digit(at[i]) ? at[i] - '0' : letter + 10);
    }
    return unit;
}

/* The character that the escape at `*at` stands for, which it moves past; 0 or less if text cannot hold it.
 */
static int32_t read_escape(const char **at, const char *end)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, (*at)[1], sizeof letters - 1);
    if (letter) {
        *at += 2;
        return meanings[letter - letters];
    }
    int32_t unit = read_unit(*at, end);
    *at += UNIT_ESCAPE_BYTES;
    if (unit < 0xd800 || unit > 0xdfff)
        return unit;
    int32_t low = read_unit(*at, end);
    *at += UNIT_ESCAPE_BYTES;
    if (unit > 0xdbff || low < 0xdc00 || low > 0xdfff)
        return -1;
    return 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00);
}

static err_code unescape(cursor *c, span *text)
{
    char *plain = cursor_new_cell(c, text->size);
    if (!plain)
        return err_nomem(c->err);
    size_t size = 0;
    for (const char *at = text->data, *end = at + text->size; at < end;) {
        if (*at != '\\') {
            plain[size++] = *at++;
            continue;
        }
        const char *escape = at;
        int32_t character = read_escape(&at, end);
        if (character <= 0)
            return cursor_fail(c, escape, "A string has an escape that is unknown, incomplete or NUL.");
        size += (size_t)utf8proc_encode_char(character, (utf8proc_uint8_t *)plain + size);
    }
    plain[size] = '"'; /* As after any other string: see evidence_is_bare. */
    *text = (span){plain, size};
    return ERR_OK;
}

static inline err_code read_string(cursor *c, span *out)
{
    const char *first = c->at + 1, *at = first;
    bool has_escapes = false;
    while (at < c->end) {
        scan_bytes bytes = scan_load(at);
        uint64_t special = scan_mask((bytes == '"') | (bytes == '\\') | (bytes < ' '));
        if (special == 0) {
            at += SCAN_BYTES;
            continue;
        }
        at += scan_first(special);
        if (*at != '\\')
            break;
        has_escapes = true;
        at += 2;
    }
    if (cursor_peek(c, at) != '"')
        return cursor_fail(c, at,
                           "A string is not closed, or holds a line break or a tab that is not escaped.");
    *out = (span){first, (size_t)(at - first)};
    c->at = at + 1;
    return has_escapes ? unescape(c, out) : ERR_OK;
}

/* Moves past one digit or more. */
static err_code read_digits(cursor *c)
{
    if (!is_digit(cursor_peek(c, c->at)))
        return cursor_fail(c, c->at, "A number lacks a digit here.");
    while (is_digit(cursor_peek(c, c->at)))
        c->at++;
    return ERR_OK;
}

static bool take(cursor *c, char expected)
{
    bool found = cursor_peek(c, c->at) == expected;
    c->at += found;
    return found;
}

static err_code read_number(cursor *c)
{
    take(c, '-');
    if (!take(c, '0'))
        TRY(read_digits(c));
    else if (is_digit(cursor_peek(c, c->at)))
        return cursor_fail(c, c->at, "A JSON number cannot start with a zero. Put a code in quotes.");
    if (take(c, '.'))
        TRY(read_digits(c));
    if (!take(c, 'e') && !take(c, 'E'))
        return ERR_OK;
    if (!take(c, '+'))
        take(c, '-');
    return read_digits(c);
}

static bool take_word(cursor *c, const char *word)
{
    size_t size = strlen(word);
    bool found = (size_t)(c->end - c->at) >= size && memcmp(c->at, word, size) == 0;
    c->at += found ? size : 0;
    return found;
}

static err_code read_scalar(cursor *c, span *out)
{
    const char *start = c->at;
    char first = cursor_peek(c, start);
    if (first == '"')
        return read_string(c, out);
    *out = (span){start, 0};
    if (take_word(c, "null") || take_word(c, "NaN"))
        return ERR_OK;
    if (first == '-' || is_digit(first))
        TRY(read_number(c));
    else if (!take_word(c, "true") && !take_word(c, "false"))
        return cursor_fail(c, start, "A JSON value was expected. Text goes in double quotes.");
    out->size = (size_t)(c->at - start);
    return ERR_OK;
}

err_code json_refuse_depth(cursor *c)
{
    return cursor_fail(c, c->at, "The JSON is nested too deeply. Send flatter rows.");
}

/* Checks an object or an array, with a stack of the brackets that are still to close. */
static err_code skip_nested(cursor *c)
{
    char closing[JSON_DEEPEST_NESTING];
    size_t depth = 0;
    do {
        span ignored;
        if (depth > 0 && closing[depth - 1] == '}')
            TRY(json_read_key(c, &ignored));
        char first = json_next(c);
        if (first == '{' || first == '[') {
            if (depth == JSON_DEEPEST_NESTING)
                return json_refuse_depth(c);
            closing[depth++] = first == '{' ? '}' : ']';
            c->at++;
            if (json_next(c) != closing[depth - 1])
                continue;
        } else {
            TRY(read_scalar(c, &ignored));
        }
        for (bool is_closed = true; is_closed && depth > 0; depth -= is_closed)
            TRY(json_read_comma(c, closing[depth - 1], &is_closed));
    } while (depth > 0);
    return ERR_OK;
}

err_code json_read_key(cursor *c, span *out)
{
    if (json_next(c) != '"')
        return cursor_fail(c, c->at, "A JSON key in double quotes was expected.");
    TRY(read_string(c, out));
    if (json_next(c) != ':')
        return cursor_fail(c, c->at, "A colon was expected after the JSON key.");
    c->at = json_skip_space(c, c->at + 1);
    return ERR_OK;
}

err_code json_read_value(cursor *c, span *out)
{
    char first = json_next(c);
    if (first != '{' && first != '[')
        return read_scalar(c, out);
    const char *start = c->at;
    TRY(skip_nested(c));
    *out = (span){start, (size_t)(c->at - start)};
    return ERR_OK;
}

err_code json_read_comma(cursor *c, char closing, bool *is_closed)
{
    char next = json_next(c);
    *is_closed = next == closing;
    if (next != ',' && next != closing)
        return cursor_fail(c, c->at,
                           closing == '}' ? "A comma or a } was expected in the JSON."
                                          : "A comma or a ] was expected in the JSON.");
    c->at++;
    return ERR_OK;
}
