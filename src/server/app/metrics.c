#include "server/app/metrics.h"

#include <search.h>

#include "base/mem.h"
#include "server/app/model_cache.h"
#include "server/prometheus.h"

typedef struct {
    char name[LONGEST_NAME + 1]; /* First, so that the entry compares as its name. */
    model_tally tally;
} model_entry;

struct metrics {
    pthread_mutex_t lock;
    void *models; /* A tsearch tree. */
};

metrics *metrics_new()
{
    metrics *m = mem_zeroed(1, sizeof *m);
    if (m)
        pthread_mutex_init(&m->lock, nullptr);
    return m;
}

void metrics_free(metrics *m)
{
    if (!m)
        return;
    tdestroy(m->models, mem_free);
    pthread_mutex_destroy(&m->lock);
    mem_free(m);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

model_tally *metrics_of_model(metrics *m, const char *name)
{
    model_entry *fresh = mem_zeroed(1, sizeof *fresh);
    if (!fresh)
        return nullptr;
    memcpy(fresh->name, name, strnlen(name, LONGEST_NAME));
    pthread_mutex_lock(&m->lock);
    model_entry **node = tsearch(fresh, &m->models, compare_names);
    model_entry *found = node ? *node : nullptr;
    pthread_mutex_unlock(&m->lock);
    if (found != fresh)
        mem_free(fresh);
    return found ? &found->tally : nullptr;
}

void metrics_count_answers(model_tally *tally, const table *answers)
{
    const column *flags = table_find(answers, "is_anomaly");
    size_t alerts = 0;
    for (size_t row = 0; flags && row < answers->rows; row++)
        alerts += flags->booleans[row] == 1;
    tally->predictions += answers->rows;
    if (alerts > 0)
        tally->alerts += alerts;
}

typedef struct {
    bool of_alerts;
    buffer *out;
} listing;

static void write_model(const void *node, VISIT visit, void *context)
{
    const listing *l = context;
    const model_entry *entry = *(model_entry *const *)node;
    if (visit == postorder || visit == leaf)
        buffer_printf(l->out, "kindred_%s_total{model=\"%s\"} %zu\n", l->of_alerts ? "alerts" : "predictions",
                      entry->name, l->of_alerts ? entry->tally.alerts : entry->tally.predictions);
}

void metrics_write_backlogs(store *db, buffer *out)
{
    store_backlogs waiting;
    err_info err;
    bool is_up = store_count_backlogs(db, &waiting, &err) == ERR_OK;
    metric_write(out, "database_up", "gauge", "Whether the database answers.", is_up);
    if (!is_up)
        return;
    metric_write(out, "jobs_queued", "gauge", "Jobs that wait.", (size_t)waiting.queued_jobs);
    metric_write(out, "jobs_running", "gauge", "Jobs that run.", (size_t)waiting.running_jobs);
    metric_write(out, "webhook_backlog", "gauge", "Events that wait to be delivered.",
                 (size_t)waiting.deliveries);
}

void metrics_write(app *service, buffer *out)
{
    metrics *m = service->metrics;
    pthread_mutex_lock(&m->lock);
    metric_describe(out, "predictions_total", "counter", "Rows predicted, by model.");
    twalk_r(m->models, write_model, &(listing){false, out});
    metric_describe(out, "alerts_total", "counter",
                    "Predicted rows that were flagged as anomalies, by model.");
    twalk_r(m->models, write_model, &(listing){true, out});
    pthread_mutex_unlock(&m->lock);

    metric_describe(out, "jobs_total", "counter", "Jobs that have ended, by status.");
    for (job_status ending = JOB_SUCCEEDED; ending <= JOB_CANCELED; ending++)
        buffer_printf(out, "kindred_jobs_total{status=\"%s\"} %zu\n", job_status_name(ending),
                      store_jobs_ended(service->store, ending));

    cache_usage cache = model_cache_usage(service->models);
    metric_write(out, "cache_bytes", "gauge", "Memory that open models take.", cache.bytes);
    metric_write(out, "cache_loads_total", "counter", "Models read from the database.", cache.loads);
    metric_write(out, "cache_evictions_total", "counter", "Models closed to make room.", cache.evictions);
    metric_write(out, "memory_bytes", "gauge", "Memory that counts against the limit.", mem_in_use());
    metric_write(out, "memory_limit_bytes", "gauge", "That limit.", mem_limit());
}
