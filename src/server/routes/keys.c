#include "server/app/keys.h"
#include "server/routes/handlers.h"
#include "server/routes/reply.h"
#include "server/routes/request.h"

err_code create_key(http_call *call, err_info *err)
{
    json_t *fields;
    table *made;
    TRY(request_object(call, &fields, err));
    TRY(keys_create(call->context, fields, call->arena, &made, err));
    http_add_header(call, "Cache-Control", "no-store");
    call->status = 201;
    return reply_row(call, made, 0, err);
}

err_code list_keys(http_call *call, err_info *err)
{
    table *keys;
    TRY(keys_list(call->context, call->arena, &keys, err));
    return reply_table(call, table_source_of(keys), err);
}

err_code delete_key(http_call *call, err_info *err)
{
    call->status = 204;
    return keys_revoke(call->context, call->captures[0], err);
}
