/* Folding text is slow beside hashing it, so each spelling is folded once. Coded text is not even hashed
 * row by row: each of its entries is looked at once. */
#include "ml/features/levels.h"

#include <stdlib.h>

#include "base/dictionary.h"
#include "base/text.h"

enum { ROWS_PER_SLICE = 16384, FIRST_CAPACITY = 16 };

/* Maps spellings, and folded forms, to levels. */
struct level_matcher {
    dictionary *spellings;
    uint32_t *levels; /* By a spelling's number. */
    size_t capacity;
};

static bool matcher_init(level_matcher *m, arena *a, size_t capacity)
{
    *m = (level_matcher){dictionary_new(a, capacity), arena_array(a, capacity, sizeof *m->levels), capacity};
    return m->spellings && m->levels;
}

static bool remember(level_matcher *m, arena *a, span spelling, uint32_t level)
{
    size_t count = dictionary_count(m->spellings);
    if (count == m->capacity) {
        size_t capacity = 2 * count;
        uint32_t *grown = arena_resize(a, m->levels, count, capacity, sizeof *grown);
        if (!grown)
            return false;
        m->levels = grown;
        m->capacity = capacity;
    }
    size_t number = dictionary_add(m->spellings, spelling);
    if (number == count)
        m->levels[number] = level;
    return number != NOT_FOUND;
}

static uint32_t recall(const level_matcher *m, span spelling)
{
    if (spelling.size == 0)
        return LEVEL_MISSING;
    size_t number = dictionary_find(m->spellings, spelling);
    return number == NOT_FOUND ? LEVEL_UNSEEN : m->levels[number];
}

static span fold(span text, buffer *folded)
{
    folded->size = 0;
    text_fold(text, folded);
    return buffer_span(folded);
}

/* Finding the levels. */

typedef struct {
    size_t size;
    uint32_t first_row, level;
} tally;

typedef struct {
    arena *arena;
    level_matcher seen;
    buffer folded;
    size_t count;
} census;

/* Numbers levels in the order in which they appear. LEVEL_UNSEEN when out of memory. */
static uint32_t enrol(census *c, span spelling)
{
    uint32_t level = recall(&c->seen, spelling);
    if (level != LEVEL_UNSEEN)
        return level;
    span folded = fold(spelling, &c->folded);
    if (c->folded.failed)
        return LEVEL_UNSEEN;
    level = recall(&c->seen, folded);
    if (level == LEVEL_UNSEEN) {
        level = (uint32_t)c->count++;
        if (!remember(&c->seen, c->arena, folded, level))
            return LEVEL_UNSEEN;
    }
    return remember(&c->seen, c->arena, spelling, level) ? level : LEVEL_UNSEEN;
}

static err_code enrol_rows(census *taken, const column *c, size_t most, team *t, uint32_t *of_row,
                           err_info *err)
{
    size_t entries = c->codes ? c->entries : 0;
    uint32_t *of_entry = arena_array(taken->arena, entries, sizeof *of_entry);
    if (!of_entry)
        return err_nomem(err);
    for (size_t entry = 0; entry < entries; entry++)
        of_entry[entry] = LEVEL_UNSEEN;

    for (size_t row = 0; row < c->rows && taken->count <= most; row++) {
        if (row % ROWS_PER_SLICE == 0)
            TRY(team_check(t, err));
        of_row[row] = c->codes ? of_entry[c->codes[row]] : LEVEL_UNSEEN;
        if (of_row[row] != LEVEL_UNSEEN)
            continue;
        char scratch[NUMBER_TEXT_MAX];
        of_row[row] = enrol(taken, column_spell(c, row, scratch));
        if (of_row[row] == LEVEL_UNSEEN)
            return err_nomem(err);
        if (c->codes)
            of_entry[c->codes[row]] = of_row[row];
    }
    return ERR_OK;
}

static int commonest_first(const void *left, const void *right)
{
    const tally *a = left, *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return (a->level > b->level) - (a->level < b->level);
}

/* Renumbers the levels by size, and names them. */
static err_code rank_levels(const column *c, arena *a, arena *scratch, levels *found, err_info *err)
{
    tally *tallies = arena_zeroed(scratch, found->count, sizeof *tallies);
    uint32_t *ranks = arena_array(scratch, found->count, sizeof *ranks);
    found->names = arena_array(a, found->count, sizeof *found->names);
    if (!tallies || !ranks || !found->names)
        return err_nomem(err);
    for (size_t row = 0; row < c->rows; row++) {
        uint32_t level = found->of_row[row];
        if (level != LEVEL_MISSING && tallies[level].size++ == 0)
            tallies[level] = (tally){1, (uint32_t)row, level};
    }
    qsort(tallies, found->count, sizeof *tallies, commonest_first);

    for (size_t rank = 0; rank < found->count; rank++) {
        char text[NUMBER_TEXT_MAX];
        span name = text_trim(column_spell(c, tallies[rank].first_row, text));
        found->names[rank] = (span){arena_string(a, name), name.size};
        found->present += tallies[rank].size;
        ranks[tallies[rank].level] = (uint32_t)rank;
    }
    for (size_t row = 0; row < c->rows; row++)
        if (found->of_row[row] != LEVEL_MISSING)
            found->of_row[row] = ranks[found->of_row[row]];
    return arena_status(a, err);
}

err_code levels_find(const column *c, size_t most, team *t, arena *a, levels *out, err_info *err)
{
    uint32_t *of_row = arena_array(a, c->rows, sizeof *of_row);
    arena *scratch = arena_child(a);
    census taken = {.arena = scratch};
    if (!of_row || !scratch || !matcher_init(&taken.seen, scratch, FIRST_CAPACITY))
        return err_nomem(err);
    err_code code = enrol_rows(&taken, c, most, t, of_row, err);
    buffer_destroy(&taken.folded);
    TRY(code);

    if (taken.count > most) {
        *out = (levels){.count = taken.count, .present = taken.count};
    } else {
        *out = (levels){.count = taken.count, .of_row = of_row};
        code = rank_levels(c, a, scratch, out, err);
    }
    arena_free(scratch);
    return code;
}

/* Matching new text. */

level_matcher *level_matcher_new(arena *a, const column *names, size_t first, size_t count)
{
    level_matcher *m = arena_array(a, 1, sizeof *m);
    if (!m || !matcher_init(m, a, size_max(FIRST_CAPACITY, 2 * count)))
        return nullptr;
    buffer folded = {};
    bool ok = true;
    for (uint32_t level = 0; ok && level < count; level++) {
        span name = column_text(names, first + level);
        ok = remember(m, a, name, level) && remember(m, a, fold(name, &folded), level) && !folded.failed;
    }
    buffer_destroy(&folded);
    return ok ? m : nullptr;
}

typedef struct {
    const level_matcher *matcher;
    const column *column;
    uint32_t *of_entry, *of_row;
} matching;

static err_code match_entries(void *context, slice s, err_info *err)
{
    const matching *job = context;
    buffer folded = {};
    for (size_t entry = s.begin; entry < s.end; entry++) {
        span text = column_entry(job->column, entry);
        uint32_t level = recall(job->matcher, text);
        job->of_entry[entry] = level != LEVEL_UNSEEN ? level : recall(job->matcher, fold(text, &folded));
    }
    err_code code = buffer_status(&folded, err);
    buffer_destroy(&folded);
    return code;
}

static void match_codes(void *context, slice s)
{
    const matching *job = context;
    for (size_t row = s.begin; row < s.end; row++)
        job->of_row[row] = job->of_entry[job->column->codes[row]];
}

err_code levels_match(const level_matcher *matcher, const column *c, team *t, arena *a,
                      const uint32_t **of_row, err_info *err)
{
    size_t entries = c->codes ? c->entries : c->rows;
    matching job = {.matcher = matcher, .column = c, .of_entry = arena_array(a, entries, sizeof(uint32_t))};
    job.of_row = c->codes ? arena_array(a, c->rows, sizeof(uint32_t)) : job.of_entry;
    if (!job.of_entry || !job.of_row)
        return err_nomem(err);
    *of_row = job.of_row;
    TRY(parallel_try(t, entries, ROWS_PER_SLICE, match_entries, &job, err));
    return c->codes ? parallel_for(t, c->rows, ROWS_PER_SLICE, match_codes, &job, err) : ERR_OK;
}
