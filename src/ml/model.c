/* Serving: opens an artifact, predicts with it and finds rows in its tables. */
#include "base/text.h"
#include "ml/algorithm.h"
#include "ml/ids.h"
#include "ml/lineage/lineage.h"
#include "ml/projection.h"
#include "table/index.h"

typedef struct {
    const char *name;
    const table *table;
    const column_index *index; /* Null if the first column cannot hold ids. */
} public_table;

struct ml_model {
    const ml_algorithm *algorithm;
    const void *state;
    double row_cost;
    const table_binding *inputs;
    id_input id;
    lineage lineage; /* All zero if the algorithm has no groups. */
    public_table *tables;
    size_t table_count;
    const char *table_names; /* For messages. */
    const table *projection; /* Or null. */
};

static err_code index_table(const char *name, const table *t, arena *a, public_table *out, err_info *err)
{
    *out = (public_table){.name = name, .table = t};
    if (t->column_count == 0)
        return artifact_damaged(name, err);
    const column *first = t->columns[0];
    if (first->type != COLUMN_INTEGER && first->type != COLUMN_TEXT)
        return ERR_OK;
    out->index = column_index_new(a, first);
    return out->index ? ERR_OK : err_nomem(err);
}

/* The report lists the public tables, so that one which was lost is noticed. */
static err_code open_tables(ml_model *model, const ml_artifact *artifact, arena *a, err_info *err)
{
    const json_t *names = json_object_get(artifact->report, "tables");
    model->table_count = json_array_size(names);
    model->tables = arena_array(a, model->table_count, sizeof *model->tables);
    if (!model->tables)
        return err_nomem(err);
    model->table_names = "";
    for (size_t i = 0; i < model->table_count; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const table *found = name && name[0] != '_' ? artifact_find(artifact, name) : nullptr;
        if (!found)
            return artifact_damaged(name ? name : "", err);
        TRY(index_table(name, found, a, &model->tables[i], err));
        model->table_names = arena_printf(a, "%s%s'%s'", model->table_names, i > 0 ? ", " : "", name);
        TRY(arena_status(a, err));
    }
    return ERR_OK;
}

static err_code open_projection(const ml_artifact *artifact, const table **out, err_info *err)
{
    const column *found;
    *out = artifact_find(artifact, PROJECTION_TABLE);
    if (!json_is_true(json_object_get(artifact->report, "has_projection")))
        return ERR_OK;
    TRY(artifact_column(artifact, PROJECTION_TABLE, "x", COLUMN_FLOAT, &found, err));
    TRY(artifact_column(artifact, PROJECTION_TABLE, "y", COLUMN_FLOAT, &found, err));
    found = table_find(*out, "id");
    return found && found->type < COLUMN_JSON ? ERR_OK : artifact_damaged(PROJECTION_TABLE, err);
}

err_code ml_open(const ml_artifact *artifact, team *t, arena *a, ml_model **out, err_info *err)
{
    const char *name = json_string_value(json_object_get(artifact->report, "algorithm"));
    const ml_algorithm *algorithm = name ? ml_algorithm_find(name) : nullptr;
    if (!algorithm)
        return err_set(err, ERR_CORRUPT, "The stored model names no algorithm that this release knows.");

    lineage groups = {};
    if (algorithm->grouping)
        TRY(lineage_open(artifact, algorithm, a, &groups, &artifact, err));
    ml_opening opening = {
        .algorithm = algorithm, .artifact = artifact, .team = t, .arena = a, .inputs = table_new(a, 0)};
    ml_model *model = arena_array(a, 1, sizeof *model);
    if (!model || !opening.inputs)
        return err_nomem(err);
    TRY(algorithm->open(&opening, err));
    *model = (ml_model){
        .algorithm = algorithm, .state = opening.state, .row_cost = opening.row_cost, .lineage = groups};
    TRY(open_tables(model, artifact, a, err));
    TRY(open_projection(artifact, &model->projection, err));

    if (!opening.merges_rows)
        model->id = ids_add_input(artifact, opening.inputs);
    TRY(arena_status(a, err));
    model->inputs = table_binding_new(a, opening.inputs);
    if (!model->inputs)
        return err_nomem(err);
    *out = model;
    return ERR_OK;
}

const table_binding *ml_model_inputs(const ml_model *model)
{
    return model->inputs;
}

double ml_model_row_cost(const ml_model *model)
{
    return model->row_cost;
}

/* `known` is ended by null, or is null. */
static err_code check_options(const name_value *options, size_t count, const char *const *known,
                              err_info *err)
{
    for (const name_value *option = options; count-- > 0; option++) {
        size_t i = 0;
        while (known && known[i] && strcmp(known[i], option->name) != 0)
            i++;
        if (!known || !known[i])
            return err_unknown(err, option->name, "option", option->name, known, i);
    }
    return ERR_OK;
}

err_code ml_predict(const ml_model *model, const ml_question *question, arena *a, table **out, err_info *err)
{
    if (!model->algorithm->predict)
        return err_set(err, ERR_INVALID, "A %s model does not predict. Its tables are %s.",
                       model->algorithm->name, model->table_names);
    TRY(check_options(question->options, question->option_count, model->algorithm->predict_options, err));
    table *answers = table_new(a, question->rows->rows);
    if (!answers)
        return err_nomem(err);
    ids_echo(model->id, question->rows, answers);
    TRY(model->algorithm->predict(model->state, question, answers, err));
    if (model->lineage.grouping)
        lineage_translate(&model->lineage, answers);
    TRY(arena_status(a, err));
    *out = answers;
    return ERR_OK;
}

/* Null, with the error set, if there is none. */
static const public_table *find_table(const ml_model *model, const char *name, err_info *err)
{
    for (size_t i = 0; i < model->table_count; i++)
        if (strcmp(model->tables[i].name, name) == 0)
            return &model->tables[i];
    err_set(err, ERR_NOT_FOUND, "The model has no table '%.*s'. It has %s.", QUOTED(span_of(name)),
            model->table_names);
    return nullptr;
}

err_code ml_model_table(const ml_model *model, const char *name, const table **out, err_info *err)
{
    const public_table *found = find_table(model, name, err);
    if (!found)
        return ERR_NOT_FOUND;
    *out = found->table;
    return ERR_OK;
}

err_code ml_model_find(const ml_model *model, const char *name, span id, const table **out, size_t *row,
                       err_info *err)
{
    const public_table *found = find_table(model, name, err);
    if (!found)
        return ERR_NOT_FOUND;
    *row = found->index ? column_index_find(found->index, id) : NOT_FOUND;
    if (*row == NOT_FOUND)
        return err_set(err, ERR_NOT_FOUND, "The table '%s' has no row whose %s is '%.*s'.", name,
                       found->table->columns[0]->name, QUOTED(id));
    *out = found->table;
    return ERR_OK;
}

size_t ml_model_unused_number(const ml_model *model)
{
    const column *numbers = model->lineage.numbers;
    size_t unused = 0;
    for (size_t group = 0; numbers && group < numbers->rows; group++)
        unused = size_max(unused, (size_t)numbers->integers[group] + 1);
    return unused;
}

err_code ml_model_changes(const ml_model *before, const ml_model *after, team *t, arena *a, table **out,
                          err_info *err)
{
    return lineage_changes(&before->lineage, &after->lineage, t, a, out, err);
}

err_code ml_model_check_name(const ml_model *model, const char *table_name, span id, span name, arena *a,
                             ml_given_name *out, err_info *err)
{
    const ml_grouping *grouping = model->lineage.grouping;
    if (!find_table(model, table_name, err))
        return ERR_NOT_FOUND;
    if (!grouping)
        return err_set(err, ERR_INVALID, "A %s model has nothing to rename.", model->algorithm->name);
    if (strcmp(table_name, grouping->groups_table) != 0)
        return err_set(err, ERR_INVALID, "Only the rows of '%s' can be renamed.", grouping->groups_table);
    const table *groups;
    size_t group;
    name = text_trim(name);
    TRY(ml_model_find(model, table_name, id, &groups, &group, err));
    TRY(lineage_check_name(&model->lineage, group, name, a, err));
    *out = (ml_given_name){model->lineage.numbers->integers[group], arena_string(a, name)};
    return arena_status(a, err);
}

static const ml_view *find_view(const ml_algorithm *algorithm, const ml_view_request *request)
{
    for (const ml_view *v = algorithm->views; v && v < algorithm->views + algorithm->view_count; v++) {
        bool same_table =
            v->table && request->table ? strcmp(v->table, request->table) == 0 : v->table == request->table;
        if (same_table && strcmp(v->name, request->name) == 0)
            return v;
    }
    return nullptr;
}

static err_code refuse_view(const ml_algorithm *algorithm, const char *name, arena *a, err_info *err)
{
    const char *listed = algorithm->view_count > 0 ? "" : "no such calls";
    for (size_t i = 0; listed && i < algorithm->view_count; i++) {
        const ml_view *v = &algorithm->views[i];
        const char *usage = v->usage;
        if (!usage)
            usage = v->table ? arena_printf(a, "%s/{id}/%s", v->table, v->name)
                             : arena_printf(a, "POST %s", v->name);
        listed = usage ? arena_printf(a, "%s%s%s", listed, i > 0 ? ", " : "", usage) : nullptr;
    }
    TRY(arena_status(a, err));
    return err_set(err, ERR_NOT_FOUND, "There is no '%.*s' here. A %s model answers %s.",
                   QUOTED(span_of(name)), algorithm->name, listed);
}

/* Each row's group is looked up, so that it has its lasting number. */
static err_code view_projection(const ml_model *model, arena *a, table **out, err_info *err)
{
    const ml_grouping *grouping = model->lineage.grouping;
    const table *grouped = nullptr;
    *out = table_slice(a, model->projection, 0, model->projection->rows);
    uint32_t *rows = arena_array(a, model->projection->rows, sizeof *rows);
    TRY(arena_status(a, err));
    for (size_t i = 0, row = 0; grouping && i < (*out)->rows; i++) {
        char text[NUMBER_TEXT_MAX];
        span id = column_spell(table_find(*out, "id"), i, text);
        TRY(ml_model_find(model, grouping->rows_table, id, &grouped, &row, err));
        rows[i] = (uint32_t)row;
    }
    if (grouped)
        table_attach(*out, column_take(a, table_find(grouped, grouping->number), rows, (*out)->rows));
    return arena_status(a, err);
}

err_code ml_model_view(const ml_model *model, const ml_view_request *request, arena *a, table **out,
                       err_info *err)
{
    if (model->projection && !request->table && strcmp(request->name, "projection") == 0)
        return view_projection(model, a, out, err);
    const ml_view *view = find_view(model->algorithm, request);
    if (!view)
        return refuse_view(model->algorithm, request->name, a, err);
    TRY(check_options(request->options, request->option_count, view->options, err));
    const table *t;
    size_t row = NOT_FOUND;
    if (view->table)
        TRY(ml_model_find(model, view->table, span_of(request->id), &t, &row, err));
    TRY(view->run(model->state, request, row, a, out, err));
    return arena_status(a, err);
}
