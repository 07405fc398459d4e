/* Whether a column's name says that it holds dates. */
#include <ctype.h>

#include "base/text.h"
#include "table/read/dates.h"

static const char *const date_words[] = {"datetime", "timestamp", "fecha",    "dob",     "ts",
                                         "dt",       "epoch",     "unixtime", "birthday"};

/* These name a date only at the end: created_at, but not time_on_site. */
static const char *const last_words[] = {"at",      "on",       "time",    "day",  "created",
                                         "updated", "modified", "expires", "seen", "since"};

/* These make a quantity or a key of any name: revenue_to_date, days_since, date_count. */
static const char *const other_words[] = {"to", "per", "count", "days", "total", "amount", "id", "elapsed"};

/* A unit leaves the meaning to the word before it: created_at_ms. */
static const char *const unit_words[] = {"ms", "millis", "s", "utc", "gmt", "unix"};

/* Names such as ORDERDATE do not show where their words part. */
static const char *const not_date_endings[] = {"update", "candidate", "validate", "mandate"};

static bool is_among(span word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (text_is(word, words[i]))
            return true;
    }
    return false;
}

static bool ends_with(span word, const char *ending)
{
    size_t size = strlen(ending);
    return word.size >= size && text_is((span){word.data + word.size - size, size}, ending);
}

static bool is_date_word(span word)
{
    if (ends_with(word, "date"))
        return !is_among(word, not_date_endings, COUNT_OF(not_date_endings));
    return ends_with(word, "datum") || is_among(word, date_words, COUNT_OF(date_words));
}

/* Drops the next run of letters from `rest`, and gives it. A capital after a small letter starts a word. */
static span take_word(span *rest)
{
    const unsigned char *text = (const unsigned char *)rest->data;
    size_t start = 0;
    while (start < rest->size && !isalpha(text[start]))
        start++;
    size_t end = size_min(start + 1, rest->size);
    while (end < rest->size && isalpha(text[end]) && !(isupper(text[end]) && islower(text[end - 1])))
        end++;
    span word = {rest->data + start, end - start};
    *rest = (span){rest->data + end, rest->size - end};
    return word;
}

bool name_suggests_date(span name)
{
    bool has_date_word = false, ends_as_date = false;
    for (span word = take_word(&name); word.size > 0; word = take_word(&name)) {
        bool is_range_end = text_is(word, "to") && has_date_word;
        if (!is_range_end && is_among(word, other_words, COUNT_OF(other_words)))
            return false;
        has_date_word |= is_date_word(word);
        if (!is_among(word, unit_words, COUNT_OF(unit_words)))
            ends_as_date = is_among(word, last_words, COUNT_OF(last_words));
    }
    return has_date_word || ends_as_date;
}
