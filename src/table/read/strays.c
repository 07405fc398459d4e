#include "table/read/strays.h"

#include "base/text.h"
#include "table/read/cell.h"

enum {
    STRAYS_MAX = 1000,
    VALUES_PER_STRAY = 9,
    LONE_STRAYS = 2, /* So few need only be outnumbered two to one, as in a short file. */
};

static void add_kind(stray_tally *t, evidence *e, const stray *s)
{
    for (size_t i = 0; i < t->kind_count; i++)
        if (span_equal((span){t->kinds[i].word, t->kinds[i].size}, (span){s->word, s->size}))
            return;
    if (t->kind_count == STRAY_KINDS_MAX)
        e->saw |= SAW_PLAIN_TEXT;
    else
        t->kinds[t->kind_count++] = *s;
}

static void add_words(stray_tally *t, evidence *e, size_t count)
{
    t->words += count;
    if (t->words > STRAYS_MAX)
        e->saw |= SAW_PLAIN_TEXT;
}

void strays_add(stray_tally *t, evidence *e, span cell, size_t offset)
{
    if (cell.size == 0)
        return;
    span value = text_trim(cell);
    amount a;
    if (cell_is_missing(value))
        return;
    if (amount_read_either(value, '.', &a)) {
        t->numbers++;
        e->saw |= a.is_code ? SAW_PLAIN_TEXT : 0;
        return;
    }
    date_readings date = date_read(value);
    if (date.has_dmy || date.has_mdy) {
        t->dates++;
        return;
    }
    stray s = {.offset = offset};
    s.size = text_valid_prefix((span){value.data, size_min(value.size, sizeof s.word)});
    memcpy(s.word, value.data, s.size);
    add_kind(t, e, &s);
    add_words(t, e, 1);
}

void strays_merge(stray_tally *t, evidence *e, const stray_tally *next)
{
    t->numbers += next->numbers;
    t->dates += next->dates;
    add_words(t, e, next->words);
    for (size_t i = 0; i < next->kind_count; i++)
        add_kind(t, e, &next->kinds[i]);
}

bool strays_are_few(const stray_tally *t, size_t values)
{
    return values > 0 && values >= t->words * (t->words <= LONE_STRAYS ? 2 : VALUES_PER_STRAY);
}
