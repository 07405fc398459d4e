#include "support/learning.h"

#include <stdlib.h>

#include "base/instant.h"
#include "base/random.h"
#include "table/write.h"

const ml_limits test_ml_limits = {.features = 500, .clusters = 4096, .rules = 100000};

static column_type type_of(const char *letter)
{
    switch (letter ? letter[0] : 'n') {
    case 't':
        return COLUMN_TEXT;
    case 'i':
        return COLUMN_INTEGER;
    case 'b':
        return COLUMN_BOOLEAN;
    case 'd':
        return COLUMN_DATETIME;
    default:
        return COLUMN_NUMBER;
    }
}

static void push_cell(column *c, const char *cell)
{
    if (!*cell)
        column_push_missing(test_arena, c);
    else if (c->type == COLUMN_TEXT)
        column_push_text(test_arena, c, span_of(cell));
    else if (c->type == COLUMN_NUMBER)
        column_push_number(test_arena, c, strtod(cell, nullptr));
    else
        column_push_integer(test_arena, c,
                            strtoll(cell, nullptr, 10) * (c->type == COLUMN_DATETIME ? MICROS_PER_DAY : 1));
}

table *typed_table(const char *text)
{
    table *t = table_new(test_arena, 0);
    char *lines = arena_string(test_arena, span_of(text));
    for (char *header = strsep(&lines, "\n"); header;) {
        char *type = strsep(&header, ",");
        const char *name = strsep(&type, ":");
        table_add(t, name, type_of(type));
    }
    for (; lines; t->rows++) {
        char *cells = strsep(&lines, "\n");
        for (size_t i = 0; i < t->column_count; i++)
            push_cell(t->columns[i], cells ? strsep(&cells, ",") : "");
    }
    return t;
}

table *blob_table(size_t rows, size_t cols, size_t clusters, uint64_t seed)
{
    table *t = table_new(test_arena, rows);
    rng r = rng_new(seed, 0);
    for (size_t j = 0; j < cols; j++) {
        column *c = table_add(t, arena_printf(test_arena, "x%zu", j), COLUMN_NUMBER);
        for (size_t row = 0; row < rows; row++)
            c->numbers[row] = 20 * (double)((row + j) % clusters) + rng_normal(&r);
    }
    return t;
}

column *add_category(table *t, const char *name, const char *const *names, size_t count)
{
    column *c = table_add(t, name, COLUMN_TEXT);
    for (size_t i = 0; i < count; i++)
        column_push_text(test_arena, c, span_of(names[i]));
    uint32_t *codes = arena_array(test_arena, t->rows, sizeof *codes);
    for (size_t row = 0; row < t->rows; row++)
        codes[row] = (uint32_t)(row % count);
    column_set_codes(c, codes, t->rows);
    return c;
}

static const char *with_quotes(span text, char old, char new)
{
    char *copy = arena_string(test_arena, text);
    for (char *c = strchr(copy, old); c; c = strchr(c, old))
        *c = new;
    return copy;
}

json_t *quoted_json(const char *text)
{
    json_t *value;
    assert_ok(json_parse(span_of(with_quotes(span_of(text), '\'', '"')), test_arena, &value, &test_error));
    return value;
}

err_code try_training(const json_t *job, const table *data, team *t, arena *a, trained *out, err_info *err)
{
    static const char *const caller_fields[] = {"model", nullptr};
    table_summary dataset = {.rows = data->rows, .schema = table_take(a, data, nullptr, 0)};
    table *loaded = table_new(a, data->rows);
    TRY(arena_status(a, err));
    ml_spec *spec;
    TRY(ml_spec_parse(job, caller_fields, &dataset, test_ml_limits, a, &spec, err));
    const table *needed = ml_spec_columns(spec);
    for (size_t i = 0; i < needed->column_count; i++)
        table_attach(loaded, table_find(data, needed->columns[i]->name));
    TRY(arena_status(a, err));
    TRY(ml_fit(spec, loaded, &(ml_history){}, t, a, &out->artifact, err));
    return ml_open(&out->artifact, t, a, &out->model, err);
}

trained train_model(const char *job, const table *data)
{
    trained m;
    assert_ok(try_training(quoted_json(job), data, nullptr, test_arena, &m, &test_error));
    return m;
}

err_code training_error(const char *job, const table *data)
{
    trained m;
    return try_training(quoted_json(job), data, nullptr, test_arena, &m, &test_error);
}

const table *predictions(trained m, const table *rows)
{
    table *answers;
    assert_ok(ml_predict(m.model, &(ml_question){.rows = rows}, test_arena, &answers, &test_error));
    return answers;
}

const column *model_column(trained m, const char *table_name, const char *name)
{
    const table *t;
    assert_ok(ml_model_table(m.model, table_name, &t, &test_error));
    const column *c = table_find(t, name);
    ck_assert_msg(c, "%s has no column %s", table_name, name);
    return c;
}

double model_metric(trained m, const char *name)
{
    const json_t *value = json_object_get(json_object_get(m.artifact.report, "metrics"), name);
    ck_assert_msg(value, "there is no metric %s", name);
    return json_is_null(value) ? NAN : json_number_value(value);
}

const char *report_text(trained m, const char *key)
{
    return with_quotes(span_of(json_text(test_arena, json_object_get(m.artifact.report, key))), '"', '\'');
}

const char *rows_text(const table *t, size_t first, size_t count)
{
    buffer text = {};
    table_write_rows(t, first, count, (write_options){.format = FORMAT_JSON}, &text);
    const char *copy = with_quotes(buffer_span(&text), '"', '\'');
    buffer_destroy(&text);
    return copy;
}
