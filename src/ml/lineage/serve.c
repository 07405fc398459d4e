/* Lasting numbers and names in an open model. */
#include "ml/lineage/generation.h"
#include "ml/lineage/lineage.h"
#include "ml/lineage/names.h"

static column *current_names(const ml_artifact *stored, const generation *g, arena *a)
{
    const char *ungrouped_name = g->algorithm->grouping->ungrouped_name;
    name_claim *claims = arena_array(a, g->count + 1, sizeof *claims);
    if (!claims)
        return nullptr;
    for (size_t group = 0; group < g->count; group++)
        claims[group] = (name_claim){column_text(g->names, group), g->numbers->integers[group], false};
    for (size_t i = 0; i < stored->given_name_count; i++) {
        ml_given_name given = stored->given_names[i];
        size_t group = generation_find(g, given.number);
        if (group < g->count)
            claims[group] = (name_claim){span_of(given.name), given.number, true};
    }
    if (!ungrouped_name)
        return names_settle(claims, g->count, a);
    claims[g->count] = (name_claim){span_of(ungrouped_name), UNGROUPED, true};
    return names_settle(claims, g->count + 1, a);
}

/* Adds `name` after the number, and gives its codes for the caller to fill in with groups; or null. */
static uint32_t *add_names(const lineage *l, table *t)
{
    column *names = arena_copy(t->arena, l->names, 1, sizeof *names);
    uint32_t *codes = arena_array(t->arena, t->rows, sizeof *codes);
    if (!names || !codes)
        return nullptr;
    column_set_codes(names, codes, t->rows);
    columns_insert_after(t, l->grouping->number, names);
    return codes;
}

static void name_rows(lineage *l, const generation *g, ml_artifact *artifact, arena *a)
{
    table *rows = generation_edit(artifact, g->rows, a);
    uint32_t *codes = rows ? add_names(l, rows) : nullptr;
    for (size_t row = 0; codes && row < rows->rows; row++)
        codes[row] = (uint32_t)generation_find(g, g->row_numbers->integers[row]);
    if (codes && g->ids) {
        l->row_ids = g->ids;
        l->row_numbers = g->row_numbers;
        l->row_names = table_find(rows, l->names->name);
    }
}

err_code lineage_open(const ml_artifact *stored, const ml_algorithm *algorithm, arena *a, lineage *out,
                      const ml_artifact **named, err_info *err)
{
    generation g;
    TRY(generation_read(stored, algorithm, a, &g, err));
    *out = (lineage){
        .grouping = algorithm->grouping, .numbers = g.numbers, .names = current_names(stored, &g, a)};
    ml_artifact *artifact = arena_copy(a, stored, 1, sizeof *artifact);
    table *groups = artifact ? generation_edit(artifact, g.groups, a) : nullptr;
    column *group_names = out->names ? arena_copy(a, out->names, 1, sizeof *group_names) : nullptr;
    if (!groups || !group_names)
        return err_nomem(err);
    group_names->rows = g.count;
    columns_replace(groups, g.names, group_names);
    if (out->grouping->ungrouped_name)
        name_rows(out, &g, artifact, a);
    *named = artifact;
    return arena_status(a, err);
}

void lineage_translate(const lineage *l, table *answers)
{
    const column *own = table_find(answers, l->grouping->number);
    if (!own)
        return;
    uint32_t *codes = l->grouping->ungrouped_name ? add_names(l, answers) : nullptr;
    for (size_t row = 0; codes && row < answers->rows; row++)
        codes[row] = (uint32_t)(own->integers[row] < 0 ? l->numbers->rows : (size_t)own->integers[row]);
    columns_replace(answers, own, numbers_translate(l->numbers, own, answers->arena));
}
