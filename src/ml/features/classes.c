#include "ml/features/classes.h"

#include "base/text.h"

typedef enum { NO, YES, NEITHER } answer;

static const char *const spellings[][4] = {[NO] = {"0", "false", "no", "n"},
                                           [YES] = {"1", "true", "yes", "y"}};

static answer answer_of(span text)
{
    for (answer given = NO; given <= YES; given++)
        for (size_t i = 0; i < COUNT_OF(spellings[given]); i++)
            if (text_is(text_trim(text), spellings[given][i]))
                return given;
    return NEITHER;
}

static bool has_synonyms(const levels *found)
{
    size_t counts[NEITHER + 1] = {};
    for (size_t level = 0; level < found->count && counts[NEITHER] == 0; level++)
        counts[answer_of(found->names[level])]++;
    return counts[NEITHER] == 0 && (counts[NO] > 1 || counts[YES] > 1);
}

/* Each answer takes the spelling and the place of its first row. */
static void merge_synonyms(levels *found, size_t rows)
{
    answer answers[2 * COUNT_OF(spellings[NO])];
    for (size_t level = 0; level < found->count; level++)
        answers[level] = answer_of(found->names[level]);
    uint32_t classes[] = {[NO] = LEVEL_UNSEEN, [YES] = LEVEL_UNSEEN}, count = 0;
    span names[2];
    for (uint32_t *level = found->of_row; level < found->of_row + rows; level++) {
        if (*level == LEVEL_MISSING)
            continue;
        uint32_t *merged = &classes[answers[*level]];
        if (*merged == LEVEL_UNSEEN) {
            names[count] = found->names[*level];
            *merged = count++;
        }
        *level = *merged;
    }
    memcpy(found->names, names, count * sizeof *names);
    found->count = count;
}

err_code classes_find(const column *c, size_t most, team *t, arena *a, levels *out, err_info *err)
{
    TRY(levels_find(c, most, t, a, out, err));
    if (out->count <= size_min(most, 2 * COUNT_OF(spellings[NO])) && has_synonyms(out))
        merge_synonyms(out, c->rows);
    return ERR_OK;
}

size_t classes_find_value(const levels *known, const json_t *value, arena *a)
{
    const char *text = !value ? "1" : json_is_string(value) ? json_string_value(value) : json_text(a, value);
    if (!text)
        return NOT_FOUND;
    buffer wanted = {}, name = {};
    text_fold(span_of(text), &wanted);
    answer meant = answer_of(span_of(text));
    size_t same = NOT_FOUND, synonym = NOT_FOUND;
    for (size_t level = known->count; level-- > 0;) {
        name.size = 0;
        text_fold(known->names[level], &name);
        if (span_equal(buffer_span(&name), buffer_span(&wanted)))
            same = level;
        if (meant != NEITHER && answer_of(known->names[level]) == meant)
            synonym = level;
    }
    if (wanted.failed || name.failed)
        arena_fail(a);
    buffer_destroy(&wanted);
    buffer_destroy(&name);
    return same != NOT_FOUND ? same : synonym;
}
