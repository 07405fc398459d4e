#include "server/app/models.h"

#include "base/log.h"
#include "server/app/runner.h"
#include "server/app/webhooks/events.h"
#include "server/app/webhooks/sender.h"

err_code models_parse_ref(const char *text, arena *a, model_ref *out, err_info *err)
{
    const char *at = strchr(text, '@');
    *out = (model_ref){at ? arena_string(a, (span){text, (size_t)(at - text)}) : text, 0};
    if (!out->name)
        return err_nomem(err);
    if (at && (!number_parse_integer(span_of(at + 1), &out->version) || out->version < 1))
        return err_field(err, "model", "'%.80s' names no version. Versions count from 1, as in 'shop@3'.",
                         text);
    return ERR_OK;
}

err_code models_read(app *service, const model_record *record, team *t, arena *a, ml_artifact *out,
                     err_info *err)
{
    stored_tables stored;
    TRY(store_bundle_load(service->store, record->bundle, t, a, &stored, err));
    TRY(json_parse(span_of(record->report), a, &out->report, err));
    out->table_count = stored.count;
    out->tables = arena_array(a, stored.count, sizeof *out->tables);
    if (!out->tables)
        return err_nomem(err);
    for (size_t i = 0; i < stored.count; i++)
        out->tables[i] = (named_table){stored.names[i], stored.tables[i]};
    return ERR_OK;
}

static err_code read_names(app *service, const char *model, arena *a, ml_artifact *artifact, int64_t *renames,
                           err_info *err)
{
    model_lineage lineage;
    TRY(store_model_lineage(service->store, model, a, &lineage, err));
    ml_given_name *names = arena_array(a, lineage.name_count, sizeof *names);
    if (!names)
        return err_nomem(err);
    for (size_t i = 0; i < lineage.name_count; i++)
        names[i] = (ml_given_name){lineage.names[i].number, lineage.names[i].name};
    artifact->given_names = names;
    artifact->given_name_count = lineage.name_count;
    *renames = lineage.renames;
    return ERR_OK;
}

static err_code open_in(app *service, const model_record *record, team *t, arena *a, served_model **out,
                        err_info *err)
{
    ml_artifact *artifact = arena_zeroed(a, 1, sizeof *artifact);
    served_model *served = arena_array(a, 1, sizeof *served);
    const char *name = arena_string(a, span_of(record->name));
    model_tally *tally = metrics_of_model(service->metrics, record->name);
    if (!artifact || !served || !name || !tally)
        return err_nomem(err);
    ml_model *model;
    int64_t renames;
    TRY(read_names(service, name, a, artifact, &renames, err));
    TRY(models_read(service, record, t, a, artifact, err));
    TRY(ml_open(artifact, t, a, &model, err));
    *served = (served_model){a, 1, name, record->version, record->bundle, renames, artifact, model, tally};
    *out = served;
    return ERR_OK;
}

/* The one way in which a model comes to be served, after a fit as after a restart. */
static err_code open_stored(app *service, const model_record *record, team *t, served_model **out,
                            err_info *err)
{
    arena *a = arena_new();
    if (!a)
        return err_nomem(err);
    err_code code = open_in(service, record, t, a, out, err);
    if (code != ERR_OK)
        arena_free(a);
    return code;
}

const served_model *models_find_open(app *service, model_ref ref, arena *a)
{
    served_model *served = model_cache_find(service->models, ref);
    return served ? arena_adopt(a, served, served_model_release) : nullptr;
}

typedef struct {
    app *service;
    model_record record;
} wanted_model;

static err_code load_wanted(void *context, served_model **out, err_info *err)
{
    const wanted_model *wanted = context;
    team *t = team_new(wanted->service->config->threads);
    err_code code = open_stored(wanted->service, &wanted->record, t, out, err);
    team_free(t);
    return code;
}

static err_code open_by_ref(app *service, model_ref ref, uint64_t epoch, arena *a, served_model **out,
                            err_info *err)
{
    wanted_model wanted = {.service = service};
    TRY(store_model_get(service->store, ref.name, ref.version, a, &wanted.record, err));
    return model_cache_get(service->models, &wanted.record, epoch, load_wanted, &wanted, out, err);
}

err_code models_open(app *service, model_ref ref, arena *a, const served_model **out, err_info *err)
{
    served_model *served = model_cache_find(service->models, ref);
    while (!served) {
        uint64_t epoch = model_cache_epoch(service->models);
        err_code code = open_by_ref(service, ref, epoch, a, &served, err);

        if (code == ERR_UNAVAILABLE) {
            served = model_cache_recall(service->models, ref);
            if (served)
                break;
        }

        /* The version may have been deleted between finding it and reading it, so look again. */
        bool vanished = code == ERR_CORRUPT || code == ERR_CONFLICT || code == ERR_NOT_FOUND;
        if (code != ERR_OK && (!vanished || epoch == model_cache_epoch(service->models)))
            return code;
    }
    *out = arena_adopt(a, served, served_model_release);
    return *out ? ERR_OK : err_nomem(err);
}

err_code models_history(app *service, const char *name, arena *a, ml_history *out, err_info *err)
{
    model_lineage lineage;
    TRY(store_model_lineage(service->store, name, a, &lineage, err));
    const served_model *live = nullptr;
    err_code code = models_open(service, (model_ref){name, 0}, a, &live, err);
    *out = (ml_history){live ? live->artifact : nullptr, (size_t)lineage.unused_number};

    /* Training again is the cure for a damaged version. A passing failure must not cost the numbers. */
    return code == ERR_NOT_FOUND || code == ERR_CORRUPT ? ERR_OK : code;
}

err_code models_stage(app *service, const ml_artifact *artifact, team *t, arena *a, store_stage **stage,
                      int64_t *bundle, err_info *err)
{
    TRY(store_stage_new(service->store, a, stage, err));
    for (size_t i = 0; i < artifact->table_count; i++)
        TRY(store_stage_table(*stage, artifact->tables[i].name, artifact->tables[i].table, t, err));
    return store_stage_finish(*stage, bundle, err);
}

/* Readies the news that `next` goes live, unless no webhook wants to know who changes segment by that. */
static err_code compare_with_live(model_news *news, const served_model *next, team *t, arena *a,
                                  err_info *err)
{
    bool wanted;
    TRY(events_wanted(news->service, EVENT_SEGMENT_CHANGED, news->model, &wanted, err));
    if (!wanted)
        return ERR_OK;
    model_record record = {};
    const served_model *live;
    err_code code = store_model_get(news->service->store, news->model, 0, a, &record, err);
    if (code == ERR_OK)
        code = models_open(news->service, (model_ref){news->model, record.version}, a, &live, err);
    news->compared_with = code == ERR_OK ? live->bundle : record.bundle;

    /* A damaged version says nothing of anyone, and must still be replaceable. */
    if (code != ERR_OK)
        return code == ERR_NOT_FOUND || code == ERR_CORRUPT ? ERR_OK : code;
    table *changes;
    TRY(ml_model_changes(live->model, next->model, t, a, &changes, err));
    news->changes = changes;
    return ERR_OK;
}

/* A commit that publishes or promotes `next`. */
typedef struct {
    const served_model *next;
    bool may_go_live;
    err_code (*commit)(app *service, void *context, const announcer *events, err_info *err);
    void *context;
} version_change;

/* Begins again if another promotion, or a new webhook, came between the comparison and the commit. */
static err_code commit_with_events(app *service, version_change change, team *t, err_info *err)
{
    model_news news;
    err_code code;
    do {
        news = (model_news){.service = service, .model = change.next->name};
        announcer events = events_announcer(&news);
        arena *attempt = arena_new();
        if (!attempt)
            return err_nomem(err);
        code = change.may_go_live ? compare_with_live(&news, change.next, t, attempt, err) : ERR_OK;
        if (code == ERR_OK) {
            model_cache_begin_change(service->models, news.model);
            code = change.commit(service, change.context, &events, err);
            model_cache_end_change(service->models);
        }
        arena_free(attempt);
    } while (news.is_stale);
    sender_wake(service->sender);
    return code;
}

typedef struct {
    const job_record *job;
    store_stage *stage;
    const char *report;
    served_model *served;
    arena *arena;
    model_record *record;
} publication;

static err_code commit_publication(app *service, void *context, const announcer *events, err_info *err)
{
    const publication *p = context;
    int64_t unused_number = (int64_t)ml_model_unused_number(p->served->model);
    TRY(store_model_publish(service->store, p->job, p->stage, p->report, unused_number, events, p->arena,
                            p->record, err));
    p->served->version = p->record->version;
    model_cache_add(service->models, p->served);
    return ERR_OK;
}

/* So that the next call needs no database. If this fails, that call asks again. */
static void confirm_live(app *service, const char *name, arena *a)
{
    const served_model *live;
    err_info err;
    if (models_open(service, (model_ref){name, 0}, a, &live, &err) != ERR_OK)
        log_event(LOG_LEVEL_WARNING, "model_not_opened", &(log_field){"model", name, 0}, 1);
}

err_code models_publish(app *service, const job_record *job, const ml_artifact *artifact, arena *fit_arena,
                        team *t, arena *a, model_record *out, err_info *err)
{
    model_record draft = {.name = job->model, .report = json_text(a, artifact->report)};
    if (!draft.report)
        return err_nomem(err);
    publication p = {.job = job, .report = draft.report, .arena = a, .record = out};
    TRY(models_stage(service, artifact, t, a, &p.stage, &draft.bundle, err));
    arena_free(fit_arena);
    TRY(open_stored(service, &draft, t, &p.served, err));
    err_code code =
        commit_with_events(service, (version_change){p.served, job->promote, commit_publication, &p}, t, err);
    served_model_release(p.served);
    TRY(code);
    if (!service->serves)
        model_cache_drop(service->models, (model_ref){job->model, 0});
    if (service->serves && out->live) {
        model_cache_drop_others(service->models, (model_ref){job->model, out->version});
        confirm_live(service, job->model, a);
    }
    return ERR_OK;
}

static void log_change(const char *event, model_ref ref)
{
    log_field fields[] = {{"model", ref.name, 0}, {"version", nullptr, (double)ref.version}};
    log_event(LOG_LEVEL_INFO, event, fields, ref.version > 0 ? 2 : 1);
}

static err_code commit_promotion(app *service, void *context, const announcer *events, err_info *err)
{
    const model_ref *ref = context;
    return store_model_promote(service->store, ref->name, ref->version, events, err);
}

err_code models_promote(app *service, model_ref ref, arena *a, err_info *err)
{
    /* Opened first, so that a version that cannot be served never goes live. */
    const served_model *served;
    TRY(models_open(service, ref, a, &served, err));

    TRY(commit_with_events(service, (version_change){served, true, commit_promotion, &ref}, nullptr, err));
    confirm_live(service, ref.name, a);
    log_change("model_promoted", ref);
    return ERR_OK;
}

/* Not `done` if the model changed between checking the name and storing it. */
static err_code try_rename(app *service, model_ref ref, rename_request request, arena *a, bool *done,
                           err_info *err)
{
    const served_model *served;
    ml_given_name given;
    TRY(models_open(service, ref, a, &served, err));
    TRY(ml_model_check_name(served->model, request.table, request.id, request.name, a, &given, err));

    model_cache_begin_change(service->models, ref.name);
    err_code code = store_model_rename(service->store, served->bundle, served->renames,
                                       (group_name){given.number, given.name}, done, err);
    model_cache_end_change(service->models);
    return code;
}

err_code models_rename(app *service, model_ref ref, rename_request request, arena *a, err_info *err)
{
    for (bool done = false; !done;) {
        arena *attempt = arena_child(a);
        if (!attempt)
            return err_nomem(err);
        TRY(try_rename(service, ref, request, attempt, &done, err));
        arena_free(attempt);
    }
    model_cache_drop(service->models, (model_ref){ref.name, 0});
    log_change("group_renamed", ref);
    return ERR_OK;
}

err_code models_delete(app *service, model_ref ref, err_info *err)
{
    model_cache_begin_change(service->models, ref.name);
    err_code code = store_model_delete(service->store, ref.name, ref.version, err);
    model_cache_end_change(service->models);
    TRY(code);

    model_cache_drop(service->models, ref);
    if (ref.version == 0)
        runner_interrupt_model(service->runner, ref.name);
    log_change("model_deleted", ref);
    return ERR_OK;
}
