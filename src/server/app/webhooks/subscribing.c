#include "server/app/webhooks/subscribing.h"

#include "server/app/webhooks/addresses.h"
#include "server/app/webhooks/events.h"
#include "server/app/webhooks/signing.h"
#include "store/webhooks.h"

static err_code check_event(const char *name, err_info *err)
{
    for (size_t type = 0; type < EVENT_TYPES; type++)
        if (strcmp(name, event_names[type]) == 0)
            return ERR_OK;
    return err_unknown(err, "events", "event", name, event_names, EVENT_TYPES);
}

static err_code check_events(const json_t *events, err_info *err)
{
    if (!is_list_of_names(events))
        return err_field(err, "events", "Give 'events' as a list of one name or more, as in [\"%s\"].",
                         event_names[EVENT_ANOMALY]);
    for (size_t i = 0; i < json_array_size(events); i++)
        TRY(check_event(json_string_value(json_array_get(events, i)), err));
    return ERR_OK;
}

static err_code read_fields(const app *service, const json_t *fields, webhook_request *out, err_info *err)
{
    static const char *const known[] = {"url", "events", "models"};
    TRY(json_check_keys(fields, "field", known, COUNT_OF(known), err));
    const json_t *models = json_object_get(fields, "models");
    *out = (webhook_request){.url = json_string_value(json_object_get(fields, "url")),
                             .events = json_object_get(fields, "events"),
                             .models = json_is_null(models) ? nullptr : models};
    if (!out->url)
        return err_field(err, "url",
                         "Give the receiver's 'url' as text, as in \"https://example.com/hook\".");
    TRY(webhook_url_check(out->url, &service->config->webhook_allow, err));
    TRY(check_events(out->events, err));
    return out->models ? app_check_models(out->models, err) : ERR_OK;
}

err_code webhooks_create(app *service, const json_t *fields, arena *a, table **out, err_info *err)
{
    webhook_request request;
    TRY(read_fields(service, fields, &request, err));
    char secret[WEBHOOK_SECRET_SIZE];
    webhook_secret_new(secret);
    request.secret = secret;
    column *shown = column_new(a, "secret", COLUMN_TEXT, 0);
    column_push_text(a, shown, span_of(secret));
    TRY(arena_status(a, err));

    TRY(store_webhook_add(service->store, &request, a, out, err));
    table_attach(*out, shown);
    return arena_status(a, err);
}
