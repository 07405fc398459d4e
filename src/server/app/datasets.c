#include "server/app/datasets.h"

#include "base/log.h"

void datasets_complete_request(const app *service, arena *a, read_request *request)
{
    const config *settings = service->config;
    request->team = team_in(a, settings->threads);
    request->limits = (read_limits){.rows = settings->max_rows,
                                    .rows_setting = "--max-rows",
                                    .columns = settings->max_columns,
                                    .cell_bytes = settings->max_cell_size,
                                    .text_bytes = settings->max_upload_size,
                                    .text_setting = "--max-upload-size"};
}

void datasets_log_stored(const dataset_record *dataset)
{
    log_field fields[] = {{"dataset", dataset->name, 0},
                          {"version", nullptr, (double)dataset->version},
                          {"rows", nullptr, (double)dataset->summary.rows}};
    log_event(LOG_LEVEL_INFO, "dataset_stored", fields, COUNT_OF(fields));
}

err_code datasets_put(app *service, const char *name, read_request request, arena *a, dataset_record *out,
                      bool *created, err_info *err)
{
    TRY(app_check_name(name, "dataset", err));
    datasets_complete_request(service, a, &request);
    store_stage *stage;
    table_summary summary;
    TRY(store_stage_new(service->store, a, &stage, err));
    TRY(table_ingest(&request, store_stage_sink(stage), a, &summary, err));
    TRY(store_dataset_put(service->store, name, stage, &summary, a, out, created, err));
    datasets_log_stored(out);
    return ERR_OK;
}

err_code datasets_delete(app *service, const char *name, err_info *err)
{
    TRY(store_dataset_delete(service->store, name, err));
    log_event(LOG_LEVEL_INFO, "dataset_deleted", &(log_field){"dataset", name, 0}, 1);
    return ERR_OK;
}

/* A run of chunks, profiled side by side and then merged in order. */
typedef struct {
    const stored_rows *rows;
    const table *schema;
    size_t first;
    arena **arenas;
    profile **profiles;
} profile_wave;

static err_code profile_chunk(void *context, slice s, err_info *err)
{
    const profile_wave *wave = context;
    table *rows;
    TRY(store_rows_read(wave->rows, wave->first + s.index, wave->schema, wave->arenas[s.index], &rows, err));
    wave->profiles[s.index] = profile_new(wave->arenas[s.index]);
    return wave->profiles[s.index] ? profile_add(wave->profiles[s.index], rows, err) : err_nomem(err);
}

static err_code add_wave(profile_wave *wave, size_t count, team *t, arena *a, profile *whole, err_info *err)
{
    for (size_t i = 0; i < count; i++)
        wave->arenas[i] = arena_child(a);
    TRY(arena_status(a, err));
    TRY(parallel_try(t, count, 1, profile_chunk, wave, err));
    for (size_t i = 0; i < count; i++) {
        TRY(profile_merge(whole, wave->profiles[i], err));
        arena_free(wave->arenas[i]);
    }
    return ERR_OK;
}

err_code datasets_profile_stage(store *db, store_stage *stage, const table *schema, team *t, arena *a,
                                profile **out, err_info *err)
{
    int64_t bundle;
    stored_rows *rows;
    TRY(store_stage_finish(stage, &bundle, err));
    TRY(store_rows_open(db, bundle, a, &rows, err));
    size_t chunks = store_rows_chunks(rows), width = team_size(t);
    profile_wave wave = {rows, schema, 0, arena_array(a, width, sizeof(arena *)),
                         arena_array(a, width, sizeof(profile *))};
    *out = profile_new(a);
    TRY(arena_status(a, err));
    for (; wave.first < chunks; wave.first += width)
        TRY(add_wave(&wave, size_min(width, chunks - wave.first), t, a, *out, err));
    return ERR_OK;
}
