#include "ml/ids.h"

#include "base/text.h"
#include "ml/column_names.h"
#include "table/index.h"
#include "table/read/amount.h"

enum { ROWS_PER_SLICE = 65536 };

static bool might_be_id(const ml_spec *spec, const column *c)
{
    if (spec->id)
        return c == spec->id;
    return named_like_id(c->name) && c != spec->target && !table_find(spec->features, c->name);
}

void ids_plan(ml_spec *spec)
{
    for (size_t i = 0; i < spec->schema->column_count; i++)
        if (might_be_id(spec, spec->schema->columns[i]))
            spec_need(spec, spec->schema->columns[i]);
}

static size_t first_gap(const column *c)
{
    for (size_t row = 0; row < c->rows; row++)
        if (c->type == COLUMN_INTEGER ? c->integers[row] == MISSING_INTEGER : column_is_missing(c, row))
            return row;
    return NOT_FOUND;
}

static bool holds_whole_numbers(const column *c)
{
    bool whole = c->type == COLUMN_NUMBER;
    for (size_t row = 0; whole && row < c->rows; row++)
        whole = fabs(c->numbers[row]) <= 0x1p53 && c->numbers[row] == floor(c->numbers[row]);
    return whole;
}

static column *convert_to_ids(arena *a, const column *c)
{
    bool whole = holds_whole_numbers(c);
    column *ids = column_new(a, c->name, whole ? COLUMN_INTEGER : COLUMN_TEXT, c->rows);
    if (ids)
        ids->format = c->format;
    for (size_t row = 0; ids && row < c->rows; row++) {
        char scratch[NUMBER_TEXT_MAX];
        if (whole)
            ids->integers[row] = (int64_t)c->numbers[row];
        else
            column_push_text(a, ids, column_spell(c, row, scratch));
    }
    return arena_failed(a) ? nullptr : ids;
}

column *ids_from_column(arena *a, const column *c)
{
    bool is_fit = c->type == COLUMN_INTEGER || c->type == COLUMN_TEXT;
    column *ids = is_fit ? arena_copy(a, c, 1, sizeof *c) : convert_to_ids(a, c);
    if (ids)
        ids->is_id = ids->type == COLUMN_INTEGER;
    return ids;
}

static err_code refuse_id(const column *c, size_t row, err_info *err)
{
    char scratch[NUMBER_TEXT_MAX];
    span value = column_spell(c, row, scratch);
    if (value.size == 0)
        err_field(err, "id", "The id '%s' is missing in row %zu. Fill it in, or name another column as 'id'.",
                  c->name, row + 1);
    else
        err_field(err, "id",
                  "The id '%s' has duplicates: row %zu repeats '%.*s'. Name a column of distinct values, or "
                  "leave 'id' out to number the rows.",
                  c->name, row + 1, QUOTED(value));
    err->row = row + 1;
    return err_at_column(err, c->name);
}

/* ERR_INVALID if the column does not tell the rows apart. */
static err_code read_ids(ml_training *training, const column *c, row_ids *out, err_info *err)
{
    size_t gap = first_gap(c);
    if (gap != NOT_FOUND)
        return refuse_id(c, gap, err);
    column *ids = ids_from_column(training->draft.arena, c);
    arena *scratch = arena_child(training->scratch);
    const column_index *index = ids && scratch ? column_index_new(scratch, ids) : nullptr;
    if (!index)
        return err_nomem(err);
    size_t repeat = column_index_first_repeat(index);
    arena_free(scratch);
    if (repeat != NOT_FOUND)
        return refuse_id(ids, repeat, err);
    *out = (row_ids){c, ids};
    return ERR_OK;
}

static void number_rows(void *context, slice s)
{
    int64_t *ids = context;
    for (size_t row = s.begin; row < s.end; row++)
        ids[row] = (int64_t)row + 1;
}

static err_code find_ids(ml_training *training, row_ids *out, err_info *err)
{
    const ml_spec *spec = training->spec;
    for (size_t i = 0; i < spec->schema->column_count; i++) {
        const column *candidate = spec->schema->columns[i];
        if (!might_be_id(spec, candidate))
            continue;
        TRY(team_check(training->team, err));
        err_code code = read_ids(training, table_find(training->data, candidate->name), out, err);
        if (code != ERR_INVALID || spec->id)
            return code;
    }
    column *numbers = column_new(training->draft.arena, "id", COLUMN_INTEGER, training->data->rows);
    if (!numbers)
        return err_nomem(err);
    numbers->is_id = true;
    *out = (row_ids){nullptr, numbers};
    return parallel_for(training->team, numbers->rows, ROWS_PER_SLICE, number_rows, numbers->integers, err);
}

err_code ids_choose(ml_training *training, row_ids *out, err_info *err)
{
    TRY(find_ids(training, out, err));
    draft_set(&training->draft, "id_column", out->source ? json_string(out->source->name) : json_null());
    return ERR_OK;
}

id_input ids_add_input(const ml_artifact *artifact, table *inputs)
{
    const char *source = json_string_value(json_object_get(artifact->report, "id_column"));
    const char *name = source ? source : "id";
    for (size_t i = 0; !source && i < inputs->column_count; i++)
        if (text_is(text_trim(span_of(inputs->columns[i]->name)), name))
            return (id_input){};
    column *input = table_add(inputs, name, COLUMN_TEXT);
    if (input)
        input->optional = true;

    const table *rows = artifact_find(artifact, "rows");
    const column *ids = source && rows ? table_find(rows, "id") : nullptr;
    return (id_input){name, ids && ids->is_id, ids && ids->format.decimal == ',' ? ',' : '.'};
}

/* A whole number as the model spells it, in `scratch`; any other id as it is. */
static span respell(span id, char decimal, char scratch[NUMBER_TEXT_MAX])
{
    amount a;
    if (!amount_read_either(text_trim(id), decimal, &a) || !a.is_whole || a.is_code)
        return id;
    return (span){scratch, number_format_integer(a.integer, scratch)};
}

static bool is_all_digits(const column *text)
{
    size_t size = text->offsets[text->codes ? text->entries : text->rows];
    bool has_others = false;
    for (size_t i = 0; i < size; i++)
        has_others |= text->bytes[i] < '0' || text->bytes[i] > '9';
    return !has_others;
}

void ids_echo(id_input id, const table *rows, table *answers)
{
    const column *given = id.name ? table_find(rows, id.name) : nullptr;
    if (!given || given->type != COLUMN_TEXT)
        return;
    if (!id.whole || is_all_digits(given)) {
        table_share(answers, "id", given);
        return;
    }
    column *echoed = table_add(answers, "id", COLUMN_TEXT);
    if (echoed)
        echoed->optional = given->optional;
    char scratch[NUMBER_TEXT_MAX];
    for (size_t row = 0; row < rows->rows; row++)
        column_push_text(answers->arena, echoed, respell(column_text(given, row), id.decimal, scratch));
}
