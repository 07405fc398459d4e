#include "ml/column_names.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

static const char *const id_words[] = {"id", "uuid", "guid", nullptr};

/* What pandas calls the row numbers that it saves. */
static const char *const row_number_names[] = {"index", "Unnamed: 0", nullptr};

/* A thing followed by a suffix is an id even with nothing to mark where the suffix begins. */
static const char *const things[] = {"account", "client",      "cust",  "customer", "invoice",
                                     "item",    "member",      "order", "product",  "row",
                                     "session", "transaction", "user",  nullptr};
static const char *const id_suffixes[] = {"id", "key", "no", "nr", "num", "number", nullptr};

static const char *const label_names[] = {"class", "cluster", "labels", "target", nullptr};

static bool is_one_of(span text, const char *const *words)
{
    for (; *words; words++)
        if (text_is(text, *words))
            return true;
    return false;
}

/* The bytes of letters beyond ASCII count as lower case. */
static bool is_lower(char c)
{
    return islower((unsigned char)c) || (unsigned char)c >= 0x80;
}

static bool is_in_word(char c)
{
    return is_lower(c) || isalnum((unsigned char)c);
}

/* The first word of `text`, or an empty one. Words end at punctuation, and before a capital in camelCase. */
static span first_word(const char *text)
{
    while (*text && !is_in_word(*text))
        text++;
    size_t size = 0;
    while (is_in_word(text[size])) {
        size++;
        if (is_lower(text[size - 1]) && isupper((unsigned char)text[size]))
            break;
    }
    return (span){text, size};
}

static span last_word(const char *text)
{
    span last = first_word(text);
    for (span word = last; word.size > 0; word = first_word(word.data + word.size))
        last = word;
    return last;
}

static bool is_thing_with_suffix(const char *name)
{
    const char *start = first_word(name).data;
    for (const char *const *thing = things; *thing; thing++) {
        if (strncasecmp(start, *thing, strlen(*thing)) != 0)
            continue;
        span suffix = first_word(start + strlen(*thing));
        if (is_one_of(suffix, id_suffixes) && first_word(suffix.data + suffix.size).size == 0)
            return true;
    }
    return false;
}

bool named_like_id(const char *name)
{
    return is_one_of(first_word(name), id_words) || is_one_of(last_word(name), id_words) ||
           is_one_of(span_of(name), row_number_names) || is_thing_with_suffix(name);
}

bool named_like_label(const char *name)
{
    return text_is(last_word(name), "label") || is_one_of(text_trim(span_of(name)), label_names);
}
