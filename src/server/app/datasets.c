#include "server/app/datasets.h"

#include "base/log.h"

static read_limits upload_limits(const config *settings)
{
    return (read_limits){.rows = settings->max_rows,
                         .rows_setting = "--max-rows",
                         .columns = settings->max_columns,
                         .cell_bytes = settings->max_cell_size,
                         .text_bytes = settings->max_upload_size,
                         .text_setting = "--max-upload-size"};
}

err_code datasets_put(app *service, const char *name, read_request request, arena *a, dataset_record *out,
                      bool *created, err_info *err)
{
    TRY(app_check_name(name, "dataset", err));
    request.limits = upload_limits(service->config);
    request.team = team_in(a, service->config->threads);
    store_stage *stage;
    table_summary summary;
    TRY(store_stage_new(service->store, a, &stage, err));
    TRY(table_ingest(&request, store_stage_sink(stage), a, &summary, err));
    TRY(store_dataset_put(service->store, name, stage, &summary, a, out, created, err));

    log_field fields[] = {
        {"dataset", name, 0}, {"version", NULL, (double)out->version}, {"rows", NULL, (double)summary.rows}};
    log_event(LOG_LEVEL_INFO, "dataset_stored", fields, COUNT_OF(fields));
    return ERR_OK;
}

err_code datasets_delete(app *service, const char *name, err_info *err)
{
    TRY(store_dataset_delete(service->store, name, err));
    log_event(LOG_LEVEL_INFO, "dataset_deleted", &(log_field){"dataset", name, 0}, 1);
    return ERR_OK;
}
