#include "ml/algorithm.h"
#include "ml/lineage/lineage.h"

static err_code check_data(const ml_spec *spec, const table *data, err_info *err)
{
    if (data->rows == 0)
        return err_field(err, "dataset", "The dataset has no rows to learn from.");
    for (size_t i = 0; i < spec->needed->column_count; i++) {
        const char *name = spec->needed->columns[i]->name;
        if (!table_find(data, name))
            return err_set(err, ERR_INTERNAL, "The column '%s' was not loaded for training.", name);
    }
    return ERR_OK;
}

/* A kept column's caveat quotes someone's value, where no erasure would look for it. */
static void drop_caveats(const ml_artifact *artifact)
{
    for (const named_table *t = artifact->tables; t < artifact->tables + artifact->table_count; t++)
        for (size_t i = 0; i < t->table->column_count; i++)
            t->table->columns[i]->caveat = nullptr;
}

err_code ml_fit(const ml_spec *spec, const table *data, const ml_history *history, team *t, arena *a,
                ml_artifact *out, err_info *err)
{
    TRY(check_data(spec, data, err));
    const ml_algorithm *algorithm = spec->algorithm;
    ml_training training = {
        .spec = spec,
        .data = data,
        .params = arena_copy(a, spec->params, 1, algorithm->params.struct_size),
        .history = history,
        .team = t,
        .scratch = arena_child(a),
        .draft = draft_new(a, algorithm->name),
    };
    TRY(draft_status(&training.draft, err));
    err_code code = algorithm->fit(&training, err);
    if (code == ERR_OK && algorithm->grouping)
        code = lineage_inherit(&training, err);
    arena_free(training.scratch);
    TRY(code);

    draft_set(&training.draft, "params", params_report(algorithm->params, training.params));
    TRY(draft_status(&training.draft, err));
    drop_caveats(&training.draft.artifact);
    team_advance(t, 1);
    *out = training.draft.artifact;
    return ERR_OK;
}
