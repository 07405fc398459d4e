/* Routes about models and their versions. They describe a model from its record, without opening it. */
#include "server/app/models.h"
#include "server/routes/handlers.h"
#include "server/routes/reply.h"

static const column_spec record_columns[] = {
    {"name", COLUMN_TEXT},           {"version", COLUMN_INTEGER}, {"live", COLUMN_BOOLEAN},
    {"algorithm", COLUMN_TEXT},      {"dataset", COLUMN_TEXT},    {"dataset_version", COLUMN_INTEGER},
    {"created_at", COLUMN_DATETIME},
};
static const char *const report_fields[] = {"params", "features", "ignored", "metrics", "warnings", "tables"};

static err_code describe_model(const model_record *model, table *t, err_info *err)
{
    table_value row[COUNT_OF(record_columns) + COUNT_OF(report_fields)] = {
        {.text = model->name},          {.integer = model->version}, {.integer = model->live},
        {.text = model->algorithm},     {.text = model->dataset},    {.integer = model->dataset_version},
        {.integer = model->created_at},
    };
    json_t *report;
    TRY(json_parse(span_of(model->report), t->arena, &report, err));
    for (size_t i = 0; i < COUNT_OF(report_fields); i++)
        row[COUNT_OF(record_columns) + i].text =
            json_text(t->arena, json_object_get(report, report_fields[i]));
    table_push_row(t, row);
    return arena_status(t->arena, err);
}

static err_code describe_models(const model_record *models, size_t count, arena *a, table **out,
                                err_info *err)
{
    *out = table_of(a, record_columns, COUNT_OF(record_columns));
    for (size_t i = 0; i < COUNT_OF(report_fields); i++)
        table_add(*out, report_fields[i], COLUMN_JSON);
    TRY(arena_status(a, err));
    for (size_t i = 0; i < count; i++)
        TRY(describe_model(&models[i], *out, err));
    return ERR_OK;
}

static err_code reply_model_list(http_call *call, const char *name, err_info *err)
{
    const app *service = call->context;
    model_record *models;
    size_t count;
    table *described;
    TRY(store_model_list(service->store, name, call->arena, &models, &count, err));
    TRY(describe_models(models, count, call->arena, &described, err));
    return reply_table(call, table_source_of(described), err);
}

err_code list_models(http_call *call, err_info *err)
{
    return reply_model_list(call, nullptr, err);
}

err_code list_versions(http_call *call, err_info *err)
{
    model_ref ref;
    TRY(models_parse_ref(call->captures[0], call->arena, &ref, err));
    return reply_model_list(call, ref.name, err);
}

err_code get_model(http_call *call, err_info *err)
{
    const app *service = call->context;
    model_ref ref;
    model_record model;
    table *described;
    TRY(models_parse_ref(call->captures[0], call->arena, &ref, err));
    TRY(store_model_get(service->store, ref.name, ref.version, call->arena, &model, err));
    TRY(describe_models(&model, 1, call->arena, &described, err));
    return reply_row(call, described, 0, err);
}

err_code promote_model(http_call *call, err_info *err)
{
    model_ref ref;
    TRY(models_parse_ref(call->captures[0], call->arena, &ref, err));
    if (ref.version == 0)
        return err_field(err, "model", "Name the version to promote, as in '%.64s@3'.", ref.name);
    TRY(models_promote(call->context, ref, call->arena, err));
    return get_model(call, err);
}

err_code delete_model(http_call *call, err_info *err)
{
    model_ref ref;
    TRY(models_parse_ref(call->captures[0], call->arena, &ref, err));
    call->status = 204;
    return models_delete(call->context, ref, err);
}
