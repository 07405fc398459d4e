/* Who is in another group than in another version. */
#include "ml/lineage/lineage.h"
#include "ml/lineage/moves.h"

static void add_column(table *t, const char *name, const column *source, const uint32_t *rows)
{
    column *c = table_attach(t, column_take(t->arena, source, rows, t->rows));
    if (c)
        c->name = name;
}

err_code lineage_changes(const lineage *old, const lineage *young, team *t, arena *a, table **out,
                         err_info *err)
{
    table *changes = *out = table_new(a, 0);
    if (!changes || !old->row_ids || !young->row_ids)
        return arena_status(a, err);

    size_t rows = young->row_ids->rows;
    uint32_t *now = arena_array(a, rows, sizeof *now);
    uint32_t *before = arena_array(a, rows, sizeof *before);
    if (!now || !before)
        return err_nomem(err);
    const size_t *old_rows;
    TRY(moves_find_old_rows(old->row_ids, young->row_ids, t, a, &old_rows, err));
    for (size_t row = 0; row < rows; row++) {
        size_t old_row = old_rows[row];
        if (old_row == NOT_FOUND || old->row_numbers->integers[old_row] == young->row_numbers->integers[row])
            continue;
        now[changes->rows] = (uint32_t)row;
        before[changes->rows++] = (uint32_t)old_row;
    }

    const char *number = young->grouping->number;
    add_column(changes, "id", young->row_ids, now);
    add_column(changes, number, young->row_numbers, now);
    add_column(changes, "name", young->row_names, now);
    add_column(changes, arena_printf(a, "previous_%s", number), old->row_numbers, before);
    add_column(changes, "previous_name", old->row_names, before);
    return arena_status(a, err);
}
