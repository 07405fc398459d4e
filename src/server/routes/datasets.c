#include "server/app/datasets.h"
#include "ml/ml.h"
#include "server/app/appends.h"
#include "server/app/erasures.h"
#include "server/routes/handlers.h"
#include "server/routes/reply.h"
#include "server/routes/request.h"

static err_code reply_description(http_call *call, const dataset_record *dataset, err_info *err)
{
    json_t *reply = json_in(call->arena, json_pack("{s:s, s:I, s:o}", "name", dataset->name, "version",
                                                   (json_int_t)dataset->version, "created_at",
                                                   json_instant(dataset->created_at)));
    if (!reply || json_object_update(reply, dataset->summary.description) != 0)
        return err_nomem(err);
    return reply_json(call, reply, err);
}

err_code list_datasets(http_call *call, err_info *err)
{
    const app *service = call->context;
    table *datasets;
    TRY(store_dataset_list(service->store, call->arena, &datasets, err));
    return reply_table(call, table_source_of(datasets), err);
}

err_code put_dataset(http_call *call, err_info *err)
{
    dataset_record dataset;
    read_request rows;
    bool created;
    TRY(request_rows(call, &rows, err));
    TRY(datasets_put(call->context, call->captures[0], rows, call->arena, &dataset, &created, err));
    if (created) {
        call->status = 201;
        http_add_header(call, "Location", call->path);
    }
    return reply_description(call, &dataset, err);
}

err_code append_rows(http_call *call, err_info *err)
{
    append_request request = {.dataset = call->captures[0], .replace_by = http_option(call, "replace_by")};
    dataset_record dataset;
    TRY(request_rows(call, &request.rows, err));
    TRY(request_idempotency_key(call, &request.idempotency_key, err));
    TRY(appends_apply(call->context, request, call->arena, &dataset, err));
    return reply_description(call, &dataset, err);
}

err_code get_dataset(http_call *call, err_info *err)
{
    const app *service = call->context;
    dataset_record dataset;
    TRY(store_dataset_find(service->store, call->captures[0], call->arena, &dataset, err));
    return reply_description(call, &dataset, err);
}

err_code delete_dataset(http_call *call, err_info *err)
{
    call->status = 204;
    return datasets_delete(call->context, call->captures[0], err);
}

err_code get_dataset_rows(http_call *call, err_info *err)
{
    const app *service = call->context;
    dataset_record *dataset = arena_array(call->arena, 1, sizeof *dataset);
    if (!dataset)
        return err_nomem(err);
    table_source rows;
    err_code code = ERR_CONFLICT; /* Which says that the version was replaced between the two steps. */
    while (code == ERR_CONFLICT) {
        TRY(store_dataset_find(service->store, call->captures[0], call->arena, dataset, err));
        code = store_dataset_source(service->store, dataset, call->arena, &rows, err);
    }
    TRY(code);
    return reply_table(call, rows, err);
}

err_code erase_people(http_call *call, err_info *err)
{
    json_t *fields, *outcome;
    TRY(request_object(call, &fields, err));
    TRY(erasures_apply(call->context, fields, call->arena, &outcome, err));
    return reply_json(call, outcome, err);
}

err_code get_guesses(http_call *call, err_info *err)
{
    const app *service = call->context;
    dataset_record dataset;
    TRY(store_dataset_find(service->store, call->captures[0], call->arena, &dataset, err));
    const json_t *guesses = json_in(call->arena, ml_guess_params(dataset.summary.schema));
    return guesses ? reply_json(call, guesses, err) : err_nomem(err);
}
