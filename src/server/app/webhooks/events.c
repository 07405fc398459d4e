#include "server/app/webhooks/events.h"

#include <inttypes.h>

#include "base/instant.h"
#include "server/app/jobs.h"
#include "server/app/webhooks/sender.h"
#include "store/webhooks.h"
#include "table/write.h"

enum { ROWS_PER_EVENT = 1000 };

const char *const event_names[EVENT_TYPES] = {
    [EVENT_JOB_SUCCEEDED] = "job.succeeded",
    [EVENT_JOB_FAILED] = "job.failed",
    [EVENT_SEGMENT_CHANGED] = "customer.segment_changed",
    [EVENT_ANOMALY] = "anomaly.detected",
};

static const write_options as_json = {.format = FORMAT_JSON};

err_code events_wanted(app *service, event_type type, const char *model, bool *out, err_info *err)
{
    return store_event_is_wanted(service->store, (event_topic){event_names[type], model}, out, err);
}

/* A body up to the value of its `data`. */
static buffer begin_event(event_topic topic)
{
    char now[INSTANT_TEXT_MAX];
    int length = (int)instant_format(instant_now(), now);
    buffer body = {};
    buffer_printf(&body, "{\"type\":\"%s\",\"timestamp\":\"%.*s\",\"data\":", topic.type, length, now);
    return body;
}

/* Closes the body, stores it and frees it. */
static err_code end_event(event_writer *w, event_topic topic, buffer *body, err_info *err)
{
    buffer_append_char(body, '}');
    err_code code = buffer_status(body, err);
    if (code == ERR_OK)
        code = event_add(w, topic, buffer_span(body), err);
    buffer_destroy(body);
    return code;
}

/* A model's name never needs escaping. */
static err_code add_rows(event_writer *w, event_topic topic, int64_t version, const table *rows,
                         err_info *err)
{
    for (size_t first = 0; first < rows->rows; first += ROWS_PER_EVENT) {
        buffer body = begin_event(topic);
        buffer_printf(&body, "{\"model\":\"%s\",\"version\":%" PRId64 ",\"rows\":[", topic.model, version);
        table_write_rows(rows, first, size_min(ROWS_PER_EVENT, rows->rows - first), as_json, &body);
        buffer_append_string(&body, "]}");
        TRY(end_event(w, topic, &body, err));
    }
    return ERR_OK;
}

static err_code add_job(event_writer *w, app *service, const job_record *job, err_info *err)
{
    event_type type = job->status == JOB_SUCCEEDED ? EVENT_JOB_SUCCEEDED : EVENT_JOB_FAILED;
    event_topic topic = {event_names[type], job->model};
    table *described;
    TRY(jobs_describe(service, job, 1, event_arena(w), &described, err));
    buffer body = begin_event(topic);
    table_write_rows(described, 0, 1, as_json, &body);
    return end_event(w, topic, &body, err);
}

static err_code write_news(void *context, const store_change *change, event_writer *w, err_info *err)
{
    model_news *news = context;
    if (change->job)
        TRY(add_job(w, news->service, change->job, err));

    event_topic topic = {event_names[EVENT_SEGMENT_CHANGED], news->model};
    bool wanted = false;
    if (change->replaced)
        TRY(event_is_wanted(w, topic, &wanted, err));
    if (!wanted)
        return ERR_OK;
    news->is_stale = change->replaced != news->compared_with;
    if (news->is_stale)
        return err_set(err, ERR_CONFLICT, "Another version of '%s' went live meanwhile.", news->model);
    return news->changes ? add_rows(w, topic, change->version, news->changes, err) : ERR_OK;
}

announcer events_announcer(model_news *news)
{
    return (announcer){write_news, news, news->service->config->max_webhook_backlog};
}

err_code events_find_anomalies(const served_model *served, const table *answers, arena *a, const table **out,
                               err_info *err)
{
    const column *flags = table_find(answers, "is_anomaly");
    if (!flags || flags->type != COLUMN_BOOLEAN)
        return err_field(err, "notify", "'notify' reports anomalies, but the model '%s' gives no is_anomaly.",
                         served->name);
    uint32_t *rows = arena_array(a, answers->rows, sizeof *rows);
    if (!rows)
        return err_nomem(err);
    size_t count = 0;
    for (size_t row = 0; row < answers->rows; row++)
        if (flags->booleans[row] == 1)
            rows[count++] = (uint32_t)row;
    *out = count > 0 ? table_take(a, answers, rows, count) : table_new(a, 0);
    return arena_status(a, err);
}

typedef struct {
    const served_model *served;
    const table *flagged;
} alert;

static err_code write_alert(void *context, [[maybe_unused]] const store_change *change, event_writer *w,
                            err_info *err)
{
    const alert *found = context;
    event_topic topic = {event_names[EVENT_ANOMALY], found->served->name};
    return add_rows(w, topic, found->served->version, found->flagged, err);
}

err_code events_store_anomalies(app *service, const served_model *served, const table *flagged, err_info *err)
{
    bool wanted;
    TRY(events_wanted(service, EVENT_ANOMALY, served->name, &wanted, err));
    if (!wanted)
        return ERR_OK;
    announcer events = {write_alert, &(alert){served, flagged}, service->config->max_webhook_backlog};
    TRY(store_announce(service->store, &events, err));
    sender_wake(service->sender);
    return ERR_OK;
}
