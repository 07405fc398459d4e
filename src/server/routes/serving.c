/* Routes that an open model answers. What is quick is done on the HTTP thread, from memory alone. */
#include "server/app/models.h"
#include "server/app/webhooks/events.h"
#include "server/routes/handlers.h"
#include "server/routes/reply.h"
#include "server/routes/request.h"

/* Reading a body of this size, or predicting for this long, holds up the thread's other connections for
 * about as long as a trip through the pool would cost. */
constexpr size_t INLINE_BODY_SIZE = KIB(256);
constexpr double INLINE_NANOSECONDS = 200e3;

/* Gives null when the call is inline and the model would have to be loaded. */
static err_code find_model(http_call *call, const served_model **out, err_info *err)
{
    model_ref ref;
    TRY(models_parse_ref(call->captures[0], call->arena, &ref, err));
    if (!call->is_inline)
        return models_open(call->context, ref, call->arena, out, err);
    *out = models_find_open(call->context, ref, call->arena);
    return ERR_OK;
}

static err_code reply_predictions(http_call *call, const served_model *served, const table *answers,
                                  write_options options, err_info *err)
{
    buffer *out = &call->reply;
    if (options.format == FORMAT_JSON) {
        reply_open_from_model(served, out);
        buffer_append_string(out, "\"rows\":[");
    }
    table_write_header(answers, options, out);
    table_write_rows(answers, 0, answers->rows, options, out);
    if (options.format == FORMAT_JSON)
        buffer_append_string(out, "]}\n");
    return buffer_status(out, err);
}

static err_code read_rows(http_call *call, read_request request, const ml_model *model, team *t, table **out,
                          err_info *err)
{
    const config *settings = ((const app *)call->context)->config;
    request.team = t;
    request.limits = (read_limits){.rows = settings->max_predict_rows,
                                   .rows_setting = "--max-predict-rows",
                                   .columns = settings->max_columns,
                                   .cell_bytes = settings->max_cell_size,
                                   .text_bytes = settings->max_predict_size,
                                   .text_setting = "--max-predict-size"};
    return table_read(&request, ml_model_inputs(model), call->arena, out, err);
}

/* A prediction with flagged rows. It is the call's state on its way to the pool, where they are stored. */
typedef struct {
    const served_model *served;
    const table *answers, *flagged;
    write_options options;
} alerting_reply;

static err_code alert_and_reply(http_call *call, const alerting_reply *r, err_info *err)
{
    TRY(reply_predictions(call, r->served, r->answers, r->options, err));
    return events_store_anomalies(call->context, r->served, r->flagged, err);
}

static err_code reply_and_notify(http_call *call, const served_model *served, const table *answers,
                                 write_options options, err_info *err)
{
    alerting_reply r = {.served = served, .answers = answers, .options = options};
    TRY(events_find_anomalies(served, answers, call->arena, &r.flagged, err));
    if (r.flagged->rows == 0)
        return reply_predictions(call, served, answers, options, err);
    if (!call->is_inline)
        return alert_and_reply(call, &r, err);
    call->state = arena_copy(call->arena, &r, 1, sizeof r);
    return call->state ? http_defer(call) : err_nomem(err);
}

err_code predict(http_call *call, err_info *err)
{
    if (call->state)
        return alert_and_reply(call, call->state, err);

    const app *service = call->context;
    bool notify;
    TRY(request_flag(call, "notify", &notify, err));
    const served_model *served;
    write_options options;
    TRY(reply_choose_format(call, &options, err));
    TRY(find_model(call, &served, err));
    read_request request;
    TRY(request_rows(call, &request, err));
    bool is_quick_to_read = call->body.size <= INLINE_BODY_SIZE && read_request_is_plain(&request);
    if (!served || (call->is_inline && !is_quick_to_read))
        return http_defer(call);

    team *t = call->is_inline ? nullptr : team_in(call->arena, service->config->threads);
    table *rows, *answers;
    TRY(read_rows(call, request, served->model, t, &rows, err));
    if (call->is_inline && (double)rows->rows * ml_model_row_cost(served->model) > INLINE_NANOSECONDS)
        return http_defer(call);
    ml_question question = {.rows = rows, .team = t};
    TRY(request_model_options(call, &question.options, &question.option_count, err));
    TRY(ml_predict(served->model, &question, call->arena, &answers, err));
    metrics_count_answers(served->tally, answers);
    if (notify)
        return reply_and_notify(call, served, answers, options, err);
    return reply_predictions(call, served, answers, options, err);
}

err_code get_model_table(http_call *call, err_info *err)
{
    const served_model *served;
    const table *t;
    TRY(find_model(call, &served, err));
    TRY(ml_model_table(served->model, call->captures[1], &t, err));
    return reply_table(call, table_source_of(t), err);
}

err_code get_model_row(http_call *call, err_info *err)
{
    const served_model *served;
    TRY(find_model(call, &served, err));
    if (!served)
        return http_defer(call);

    const table *t;
    size_t row;
    TRY(ml_model_find(served->model, call->captures[1], span_of(call->captures[2]), &t, &row, err));
    reply_open_from_model(served, &call->reply);
    table_write_members(t, row, &call->reply);
    buffer_append_string(&call->reply, "}\n");
    return buffer_status(&call->reply, err);
}

err_code rename_group(http_call *call, err_info *err)
{
    static const char *const fields[] = {"name"};
    model_ref ref;
    json_t *body;
    TRY(models_parse_ref(call->captures[0], call->arena, &ref, err));
    TRY(request_object(call, &body, err));
    TRY(json_check_keys(body, "field", fields, COUNT_OF(fields), err));
    const json_t *name = json_object_get(body, "name");
    if (!json_is_string(name))
        return err_field(err, "name", "Give the new name as text, as in {\"name\": \"Regulars\"}.");

    rename_request request = {.table = call->captures[1],
                              .id = span_of(call->captures[2]),
                              .name = {json_string_value(name), json_string_length(name)}};
    TRY(models_rename(call->context, ref, request, call->arena, err));
    return get_model_row(call, err);
}
