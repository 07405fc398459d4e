/* Routes about webhooks and their delivery logs. */
#include "store/webhooks.h"
#include "server/app/webhooks/subscribing.h"
#include "server/routes/handlers.h"
#include "server/routes/reply.h"
#include "server/routes/request.h"

err_code create_webhook(http_call *call, err_info *err)
{
    json_t *fields;
    table *made;
    TRY(request_object(call, &fields, err));
    TRY(webhooks_create(call->context, fields, call->arena, &made, err));
    span id = column_text(table_find(made, "id"), 0);
    const char *location = arena_printf(call->arena, "/v1/webhooks/%.*s", (int)id.size, id.data);
    if (!location)
        return err_nomem(err);
    http_add_header(call, "Location", location);
    http_add_header(call, "Cache-Control", "no-store");
    call->status = 201;
    return reply_row(call, made, 0, err);
}

err_code list_webhooks(http_call *call, err_info *err)
{
    const app *service = call->context;
    table *webhooks;
    TRY(store_webhook_list(service->store, nullptr, call->arena, &webhooks, err));
    return reply_table(call, table_source_of(webhooks), err);
}

err_code get_webhook(http_call *call, err_info *err)
{
    const app *service = call->context;
    table *webhook;
    TRY(store_webhook_list(service->store, call->captures[0], call->arena, &webhook, err));
    return reply_row(call, webhook, 0, err);
}

err_code delete_webhook(http_call *call, err_info *err)
{
    const app *service = call->context;
    call->status = 204;
    return store_webhook_delete(service->store, call->captures[0], err);
}

err_code list_deliveries(http_call *call, err_info *err)
{
    const app *service = call->context;
    table *deliveries;
    TRY(store_webhook_deliveries(service->store, call->captures[0], call->arena, &deliveries, err));
    return reply_table(call, table_source_of(deliveries), err);
}
