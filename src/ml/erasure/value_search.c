/* Values are compared as a model compares categories, so none that it shares with another row passes
 * for own. */
#include "ml/features/levels.h"
#include "ml/ml.h"

struct ml_value_search {
    arena *arena;
    level_matcher *matcher;
    bool *is_shared; /* By level. */
};

static column *distinct_text(const table *rows, arena *a)
{
    column *all = column_new(a, "value", COLUMN_TEXT, 0);
    for (size_t i = 0; i < rows->column_count; i++)
        for (size_t row = 0; rows->columns[i]->type == COLUMN_TEXT && row < rows->rows; row++)
            column_push_cell(a, all, rows->columns[i], row);
    levels found;
    err_info err;
    if (arena_failed(a) || levels_find(all, SIZE_MAX, nullptr, a, &found, &err) != ERR_OK)
        return nullptr;
    column *distinct = column_new(a, "value", COLUMN_TEXT, 0);
    for (size_t level = 0; level < found.count; level++)
        column_push_text(a, distinct, found.names[level]);
    return arena_failed(a) ? nullptr : distinct;
}

ml_value_search *ml_value_search_new(const table *rows, arena *a)
{
    const column *values = distinct_text(rows, a);
    if (!values)
        return nullptr;
    ml_value_search search = {a, level_matcher_new(a, values, 0, values->rows),
                              arena_zeroed(a, values->rows, sizeof(bool))};

    /* A model's tables spell the columns' names too. */
    table *header = table_new(a, rows->column_count);
    column *names = table_add(header, "name", COLUMN_TEXT);
    for (size_t i = 0; i < rows->column_count; i++)
        column_push_text(a, names, span_of(rows->columns[i]->name));
    err_info err;
    if (!search.matcher || arena_failed(a) ||
        ml_value_search_exclude(&search, header, nullptr, &err) != ERR_OK)
        return nullptr;
    return arena_copy(a, &search, 1, sizeof search);
}

err_code ml_value_search_exclude(ml_value_search *search, const table *others, team *t, err_info *err)
{
    for (size_t i = 0; i < others->column_count; i++) {
        const uint32_t *of_row;
        if (others->columns[i]->type != COLUMN_TEXT)
            continue;
        TRY(levels_match(search->matcher, others->columns[i], t, others->arena, &of_row, err));
        for (size_t row = 0; row < others->rows; row++)
            if (of_row[row] < LEVEL_UNSEEN)
                search->is_shared[of_row[row]] = true;
    }
    return ERR_OK;
}

err_code ml_value_search_collect(const ml_value_search *search, const column *c, dictionary *values,
                                 err_info *err)
{
    const uint32_t *of_row;
    TRY(levels_match(search->matcher, c, nullptr, search->arena, &of_row, err));
    for (size_t row = 0; row < c->rows; row++)
        if (of_row[row] < LEVEL_UNSEEN && !search->is_shared[of_row[row]] &&
            dictionary_add(values, column_text(c, row)) == NOT_FOUND)
            return err_nomem(err);
    return ERR_OK;
}
