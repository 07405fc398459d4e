/* Takes off signs, units and separators, and leaves the plain spelling to the exact parsers. */
#include "table/read/amount.h"

#include "base/text.h"
#include "table/read/numeral.h"
#include "table/table.h"

enum {
    SHORTEST_PHONE_NUMBER = 7, /* A plus before this many digits marks a telephone number. */
    LONGEST_AMOUNT = 96,
};

/* Each list ends in null, and has a word before any shorter one that it starts or ends with. */
static const char *const units[] = {"%",  "US$", "R$", "$",   "€",   "£",   "¥",   "￥",   "₹",
                                    "₩",  "₽",   "₺",  "₪",   "₫",   "฿",   "₦",   "₱",    "₴",
                                    "zł", "Kč",  "kr", "CHF", "EUR", "GBP", "USD", nullptr};
static const char *const minuses[] = {"-", "\u2212", "\u2013", nullptr};
static const char *const spaces[] = {" ", "\u00a0", "\u202f", "\u2009", nullptr};
static const char *const apostrophes[] = {"'", "\u2019", nullptr};

/* These two take one of `words` off the text, and give its index or NOT_FOUND. */

static size_t take_first(span *text, const char *const *words)
{
    for (size_t i = 0; words[i] && text->size > 0; i++) {
        size_t size = *words[i] == *text->data ? strlen(words[i]) : SIZE_MAX;
        if (size <= text->size && memcmp(text->data, words[i], size) == 0) {
            *text = (span){text->data + size, text->size - size};
            return i;
        }
    }
    return NOT_FOUND;
}

static size_t take_last(span *text, const char *const *words)
{
    for (size_t i = 0; words[i]; i++) {
        size_t size = strlen(words[i]);
        if (size <= text->size && memcmp(text->data + text->size - size, words[i], size) == 0) {
            text->size -= size;
            return i;
        }
    }
    return NOT_FOUND;
}

typedef struct {
    size_t minuses, pluses, units;
    uint32_t unit;
} ornaments;

static bool note_unit(ornaments *found, size_t index)
{
    if (index == NOT_FOUND)
        return false;
    found->units++;
    found->unit = UINT32_C(1) << index;
    return true;
}

/* Takes one ornament off the front, or a pair of brackets. */
static bool take_opening(span *text, ornaments *found)
{
    if (text->size == 0 || is_digit(*text->data))
        return false;
    if (*text->data == '(' && text->data[text->size - 1] == ')') {
        *text = (span){text->data + 1, text->size - 2};
        found->minuses++;
    } else if (*text->data == '+') {
        *text = (span){text->data + 1, text->size - 1};
        found->pluses++;
    } else if (take_first(text, minuses) != NOT_FOUND) {
        found->minuses++;
    } else {
        return note_unit(found, take_first(text, units)) ||
               (found->units > 0 && take_first(text, spaces) != NOT_FOUND) ||
               (found->minuses > 0 && take_first(text, spaces) != NOT_FOUND);
    }
    return true;
}

static bool take_closing(span *text, ornaments *found)
{
    if (text->size == 0 || is_digit(text->data[text->size - 1]))
        return false;
    if (take_last(text, minuses) == NOT_FOUND)
        return note_unit(found, take_last(text, units)) || take_last(text, spaces) != NOT_FOUND;
    found->minuses++;
    return true;
}

static size_t count_digits(span text)
{
    size_t count = 0;
    while (count < text.size && is_digit(text.data[count]))
        count++;
    return count;
}

/* Gives the kind of thousands separator that it took, or 0. */
static char take_separator(span *text, char decimal)
{
    if (text->size == 0 || *text->data == decimal)
        return 0;
    if (*text->data == other_decimal(decimal)) {
        *text = (span){text->data + 1, text->size - 1};
        return other_decimal(decimal);
    }
    if (take_first(text, spaces) != NOT_FOUND)
        return ' ';
    return take_first(text, apostrophes) != NOT_FOUND ? '\'' : 0;
}

/* Moves the digits before the decimal mark to `*out`. Groups are of three or, between commas as in India,
 * of two before the last. */
static bool take_whole_part(span *text, char decimal, char **out)
{
    size_t lead = count_digits(*text), inner = 0;
    bool may_group = lead >= 1 && lead <= 3 && *text->data != '0';
    char separator = 0;
    for (size_t digits = lead;; digits = count_digits(*text)) {
        memcpy(*out, text->data, digits);
        *out += digits;
        *text = (span){text->data + digits, text->size - digits};
        char next = take_separator(text, decimal);
        if (!next)
            return !separator || digits == 3;
        if (!may_group || (separator && next != separator))
            return false;
        if (separator) {
            bool is_indian = digits == 2 && separator == ',' && lead <= 2;
            if ((digits != 3 && !is_indian) || (inner && digits != inner))
                return false;
            inner = digits;
        }
        separator = next;
    }
}

static span without_zero_fraction(span plain)
{
    size_t size = plain.size;
    while (size > 0 && plain.data[size - 1] == '0')
        size--;
    return size > 0 && plain.data[size - 1] == '.' ? (span){plain.data, size - 1} : plain;
}

static bool read_plain(span plain, amount *out)
{
    if (!number_parse_double(plain, &out->number))
        return false;
    size_t sign = *plain.data == '-' || *plain.data == '+';
    size_t whole = count_digits((span){plain.data + sign, plain.size - sign});
    out->is_decimal = sign + whole < plain.size;
    out->is_whole =
        number_parse_integer(without_zero_fraction(plain), &out->integer) && out->integer != MISSING_INTEGER;
    out->is_long = out->is_whole && (out->integer > EXACT_INTEGER_MAX || out->integer < -EXACT_INTEGER_MAX);
    bool is_phone_number = *plain.data == '+' && whole >= SHORTEST_PHONE_NUMBER;
    out->is_code =
        (whole > 1 && plain.data[sign] == '0') || (!out->is_decimal && (is_phone_number || !out->is_whole));
    return true;
}

bool amount_read(span cell, char decimal, amount *out)
{
    *out = (amount){};
    if (cell.size > LONGEST_AMOUNT)
        return read_plain(cell, out);
    ornaments found = {};
    while (take_opening(&cell, &found) || take_closing(&cell, &found))
        continue;
    if (cell.size == 0 || found.minuses + found.pluses > 1 || found.units > 1)
        return false;
    out->unit = found.unit;

    char plain[LONGEST_AMOUNT + 1], *end = plain;
    if (found.minuses + found.pluses > 0)
        *end++ = found.minuses > 0 ? '-' : '+';
    if (!take_whole_part(&cell, decimal, &end))
        return false;
    memcpy(end, cell.data, cell.size);
    if (cell.size > 0 && *end == decimal)
        *end = '.';
    return read_plain((span){plain, (size_t)(end - plain) + cell.size}, out);
}

bool amount_read_either(span cell, char decimal, amount *out)
{
    return amount_read(cell, decimal, out) || amount_read(cell, other_decimal(decimal), out);
}
