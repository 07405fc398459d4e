#include "ml/lineage/names.h"

#include <inttypes.h>

#include "base/dictionary.h"
#include "base/text.h"
#include "ml/lineage/lineage.h"

enum { LONGEST_NAME = 100 }; /* In characters. */

/* Whether the name was free. A failure is left in `a`, and counts as free. */
static bool take(dictionary *taken, span name, arena *a)
{
    buffer folded = {};
    text_fold(name, &folded);
    size_t count = dictionary_count(taken);
    bool was_free = folded.failed || dictionary_add(taken, buffer_span(&folded)) >= count;
    if (folded.failed)
        arena_fail(a);
    buffer_destroy(&folded);
    return was_free;
}

static span take_nearest(dictionary *taken, name_claim claim, arena *a)
{
    span name = claim.text;
    while (!take(taken, name, a)) {
        const char *longer = arena_printf(a, "%.*s (%" PRId64 ")", (int)name.size, name.data, claim.number);
        if (!longer)
            break;
        name = span_of(longer);
    }
    return name;
}

column *names_settle(const name_claim *claims, size_t count, arena *a)
{
    dictionary *taken = dictionary_new(a, count);
    span *settled = arena_array(a, count, sizeof *settled);
    column *names = column_new(a, "name", COLUMN_TEXT, 0);
    if (!taken || !settled || !names)
        return nullptr;
    for (size_t i = 0; i < count; i++)
        if (claims[i].has_priority)
            settled[i] = take_nearest(taken, claims[i], a);
    for (size_t i = 0; i < count; i++)
        column_push_text(a, names, claims[i].has_priority ? settled[i] : take_nearest(taken, claims[i], a));
    return arena_failed(a) ? nullptr : names;
}

/* Those of ASCII and Latin-1, and Unicode's line and paragraph separators. `rest` is valid UTF-8. */
static bool starts_with_control(const unsigned char *rest)
{
    return rest[0] < 0x20 || rest[0] == 0x7F || (rest[0] == 0xC2 && rest[1] < 0xA0) ||
           (rest[0] == 0xE2 && rest[1] == 0x80 && (rest[2] == 0xA8 || rest[2] == 0xA9));
}

static err_code check_spelling(span name, err_info *err)
{
    const unsigned char *bytes = (const unsigned char *)name.data;
    size_t characters = 0;
    for (size_t i = 0; i < name.size; i++) {
        if (starts_with_control(bytes + i))
            return err_field(err, "name", "A name is one line of text, with no control characters.");
        characters += (bytes[i] & 0xC0) != 0x80;
    }
    if (characters == 0 || characters > LONGEST_NAME)
        return err_field(err, "name", "A name has 1 to %d characters, and this one has %zu.", LONGEST_NAME,
                         characters);
    return ERR_OK;
}

err_code lineage_check_name(const lineage *l, size_t group, span name, arena *a, err_info *err)
{
    TRY(check_spelling(name, err));
    dictionary *others = dictionary_new(a, l->names->rows);
    if (!others)
        return err_nomem(err);
    for (size_t i = 0; i < l->names->rows; i++)
        if (i != group)
            take(others, column_text(l->names, i), a);
    if (take(others, name, a))
        return arena_status(a, err);
    err_set(err, ERR_CONFLICT, "Another %s is already named '%.*s'. Rename that one first.",
            l->grouping->number, QUOTED(name));
    return err_at_field(err, "name");
}
