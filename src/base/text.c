#include "base/text.h"

#include <stdlib.h>
#include <utf8proc.h>

constexpr uint64_t EACH_BYTE = UINT64_C(0x0101010101010101);

/* Whether `size` bytes, a multiple of eight, are ASCII with no NUL. */
static inline bool is_plain_ascii(const char *bytes, size_t size)
{
    uint64_t tops = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i += sizeof tops) {
        uint64_t word;
        memcpy(&word, bytes + i, sizeof word);
        tops |= word | (word - EACH_BYTE); /* A NUL borrows, which sets its top bit. */
    }
    return (tops & 0x80 * EACH_BYTE) == 0;
}

size_t text_valid_prefix(span text)
{
    size_t at = 0;
    while (text.size - at >= 64 && is_plain_ascii(text.data + at, 64))
        at += 64;
    while (at < text.size) {
        if (text.size - at >= 8 && is_plain_ascii(text.data + at, 8)) {
            at += 8;
            continue;
        }
        utf8proc_int32_t character = (unsigned char)text.data[at];
        utf8proc_ssize_t length = 1;
        if (character >= 0x80)
            length = utf8proc_iterate((const utf8proc_uint8_t *)text.data + at,
                                      (utf8proc_ssize_t)(text.size - at), &character);
        if (length < 0 || character == 0)
            break;
        at += (size_t)length;
    }
    return at;
}

void text_repair(char *string)
{
    size_t size = strlen(string);
    for (size_t at = 0; (at += text_valid_prefix((span){string + at, size - at})) < size;)
        string[at] = '?';
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_no_break_space(const char *two_bytes)
{
    return two_bytes[0] == '\xc2' && two_bytes[1] == '\xa0';
}

span text_trim(span text)
{
    while (text.size > 0) {
        if (is_space(text.data[0]))
            text = (span){text.data + 1, text.size - 1};
        else if (is_space(text.data[text.size - 1]))
            text.size -= 1;
        else if (text.size >= 2 && is_no_break_space(text.data))
            text = (span){text.data + 2, text.size - 2};
        else if (text.size >= 2 && is_no_break_space(text.data + text.size - 2))
            text.size -= 2;
        else
            break;
    }
    return text;
}

static char lower_case(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

bool text_is(span text, const char *word)
{
    for (size_t i = 0; i < text.size; i++)
        if (word[i] == '\0' || lower_case(text.data[i]) != lower_case(word[i]))
            return false;
    return word[text.size] == '\0';
}

const char *option_find(const name_value *options, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(options[i].name, name) == 0)
            return options[i].value;
    return nullptr;
}

err_code option_read_flag(name_value option, bool *out, err_info *err)
{
    *out = option.value[0] == '\0' || text_is(span_of(option.value), "true");
    if (!*out && !text_is(span_of(option.value), "false"))
        return err_field(err, option.name, "'%s' is true or false, not '%.80s'.", option.name, option.value);
    return ERR_OK;
}

static void fold_unicode(span text, buffer *out)
{
    utf8proc_uint8_t *folded = nullptr;
    utf8proc_ssize_t size = utf8proc_map((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size,
                                         &folded, UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
    if (size >= 0)
        buffer_append(out, folded, (size_t)size);
    else if (size == UTF8PROC_ERROR_NOMEM)
        out->failed = true;
    else
        buffer_append(out, text.data, text.size);
    free(folded);
}

void text_fold(span text, buffer *out)
{
    text = text_trim(text);
    char *end = buffer_reserve(out, text.size);
    if (!end)
        return;
    unsigned bits = 0;
    for (size_t i = 0; i < text.size; i++) {
        end[i] = lower_case(text.data[i]);
        bits |= (unsigned char)text.data[i];
    }
    if (bits < 0x80)
        out->size += text.size;
    else
        fold_unicode(text, out);
}

static void append_escape(unsigned char c, buffer *out)
{
    static const char letters[128] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (letters[c])
        buffer_append(out, (char[]){'\\', letters[c]}, 2);
    else
        buffer_printf(out, "\\u%04x", c);
}

void text_append_json(span text, buffer *out)
{
    buffer_append_char(out, '"');
    size_t copied = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c >= 0x20 && c != '"' && c != '\\')
            continue;
        buffer_append(out, text.data + copied, i - copied);
        append_escape(c, out);
        copied = i + 1;
    }
    if (copied < text.size)
        buffer_append(out, text.data + copied, text.size - copied);
    buffer_append_char(out, '"');
}

/* The fewest insertions and deletions that turn one name into the other; of long names, their starts. */
static size_t edit_distance(const char *a, const char *b)
{
    enum { LONGEST = 64 };
    size_t a_length = strnlen(a, LONGEST), b_length = strnlen(b, LONGEST);
    size_t costs[LONGEST + 1];
    for (size_t j = 0; j <= b_length; j++)
        costs[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 0; j < b_length; j++) {
            size_t replaced = diagonal + (lower_case(a[i]) == lower_case(b[j]) ? 0 : 2);
            diagonal = costs[j + 1];
            costs[j + 1] = size_min(replaced, size_min(costs[j], costs[j + 1]) + 1);
        }
    }
    return costs[b_length];
}

const char *text_nearest(const char *name, const char *const *candidates, size_t count)
{
    const char *nearest = nullptr;
    double least = 0;
    for (size_t i = 0; i < count; i++) {
        /* Relative to the length, or a short candidate would be near to everything. */
        double length = (double)(strlen(name) + strlen(candidates[i]) + 1);
        double distance = (double)edit_distance(name, candidates[i]) / length;
        if (!nearest || distance < least) {
            nearest = candidates[i];
            least = distance;
        }
    }
    return nearest;
}
