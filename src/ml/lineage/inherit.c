/* What a fit takes over from the live version. */
#include <ctype.h>
#include <inttypes.h>

#include "ml/lineage/lineage.h"
#include "ml/lineage/match.h"
#include "ml/lineage/names.h"

typedef struct {
    ml_training *training;
    generation old, young; /* `old` is all zero if there is nothing to inherit. */
    size_t *forebears;     /* The old group of each new one, or NOT_FOUND. */
    move_list moves;
    column *previous; /* Null unless the rows get one. */
} succession;

static err_code read_live(const ml_artifact *live, arena *a, generation *out, err_info *err)
{
    const char *name = live ? json_string_value(json_object_get(live->report, "algorithm")) : nullptr;
    const ml_algorithm *algorithm = name ? ml_algorithm_find(name) : nullptr;
    err_code code = algorithm && algorithm->grouping ? generation_read(live, algorithm, a, out, err) : ERR_OK;
    if (code != ERR_CORRUPT)
        return code;
    *out = (generation){};
    return ERR_OK;
}

static column *new_previous(const generation *young, arena *a)
{
    const char *name = arena_printf(a, "previous_%s", young->numbers->name);
    column *previous = name ? column_new(a, name, COLUMN_INTEGER, young->rows->rows) : nullptr;
    for (size_t row = 0; previous && row < previous->rows; row++)
        previous->integers[row] = MISSING_INTEGER;
    return previous;
}

static err_code find_forebears(succession *s, err_info *err)
{
    ml_training *training = s->training;
    s->forebears = arena_array(training->scratch, s->young.count, sizeof *s->forebears);
    if (!s->forebears)
        return err_nomem(err);
    for (size_t group = 0; group < s->young.count; group++)
        s->forebears[group] = NOT_FOUND;
    if (!s->old.algorithm)
        return ERR_OK;
    if (s->old.ids && s->young.ids)
        TRY(moves_trace(&s->old, &s->young, training->team, training->scratch,
                        s->previous ? s->previous->integers : nullptr, &s->moves, err));
    return match_groups(training, &s->old, &s->young, s->moves, s->forebears, err);
}

static column *lasting_numbers(const succession *s, arena *a)
{
    column *numbers = column_new(a, s->young.numbers->name, COLUMN_INTEGER, s->young.count);
    int64_t unused = (int64_t)s->training->history->unused_number;
    for (size_t group = 0; numbers && group < numbers->rows; group++) {
        size_t forebear = s->forebears[group];
        numbers->integers[group] = forebear < s->old.count ? s->old.numbers->integers[forebear] : unused++;
    }
    return numbers;
}

/* Whether the names that were made for the old groups speak of the same things. */
static bool is_same_kind(const generation *old, const generation *young)
{
    if (old->algorithm != young->algorithm || old->centers->child_count != young->centers->child_count)
        return false;
    size_t shared = 0;
    for (size_t i = 0; i < old->centers->child_count; i++)
        shared += generation_feature(young, old->centers->children[i]) != nullptr;
    return shared == old->centers->child_count;
}

static span default_name(const char *noun, int64_t number, arena *a)
{
    const char *name = arena_printf(a, "%c%s %" PRId64, toupper(noun[0]), noun + 1, number);
    return span_of(name ? name : "");
}

static column *lasting_names(const succession *s, const column *numbers, arena *a)
{
    name_claim *claims = arena_array(a, numbers->rows, sizeof *claims);
    if (!claims)
        return nullptr;
    bool names_last = is_same_kind(&s->old, &s->young);
    for (size_t group = 0; group < numbers->rows; group++) {
        bool inherits = names_last && s->forebears[group] < s->old.count;
        span name =
            inherits ? column_text(s->old.names, s->forebears[group]) : column_text(s->young.names, group);
        int64_t number = numbers->integers[group];
        claims[group] =
            (name_claim){name.size > 0 ? name : default_name(numbers->name, number, a), number, inherits};
    }
    return names_settle(claims, numbers->rows, a);
}

static err_code rewrite_tables(succession *s, err_info *err)
{
    ml_draft *draft = &s->training->draft;
    arena *a = draft->arena;
    table *groups = generation_edit(&draft->artifact, s->young.groups, a);
    table *rows = generation_edit(&draft->artifact, s->young.rows, a);
    column *numbers = lasting_numbers(s, a);
    if (!groups || !rows || !numbers)
        return err_nomem(err);
    columns_replace(groups, s->young.numbers, numbers);
    columns_replace(groups, s->young.names, lasting_names(s, numbers, a));
    columns_replace(rows, s->young.row_numbers, numbers_translate(numbers, s->young.row_numbers, a));
    if (s->previous)
        columns_insert_after(rows, numbers->name, s->previous);

    for (size_t i = 0; i < s->moves.count; i++)
        if (s->moves.items[i].to >= 0)
            s->moves.items[i].to = numbers->integers[s->moves.items[i].to];
    if (s->moves.count > 0)
        moves_add_table(s->moves, draft);
    return draft_status(draft, err);
}

err_code lineage_inherit(ml_training *training, err_info *err)
{
    const ml_algorithm *algorithm = training->spec->algorithm;
    succession s = {.training = training};
    TRY(draft_status(&training->draft, err));
    TRY(generation_read(&training->draft.artifact, algorithm, training->scratch, &s.young, err));
    TRY(read_live(training->history->live, training->scratch, &s.old, err));
    if (algorithm->grouping->ungrouped_name)
        s.previous = new_previous(&s.young, training->draft.arena);
    TRY(find_forebears(&s, err));
    return rewrite_tables(&s, err);
}
