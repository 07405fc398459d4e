#include "server/routes/routes.h"

#include "server/routes/handlers.h"
#include "server/routes/reply.h"
#include "table/read.h"

static const char *const no_options[] = {nullptr};
static const char *const wait_options[] = {"wait", nullptr};
static const char *const upload_options[] = {READ_OPTION_NAMES, "type.*", nullptr};
static const char *const append_options[] = {"replace_by", READ_OPTION_NAMES, "type.*", nullptr};
static const char *const predict_options[] = {"format",          "raw",  "alert_rate", "explain", "notify",
                                              READ_OPTION_NAMES, nullptr};
static const char *const table_options[] = {TABLE_OPTION_NAMES, nullptr};
static const char *const row_view_options[] = {TABLE_OPTION_NAMES, "include_bought", nullptr};
static const char *const marker_options[] = {"bbox", "zoom", nullptr};
static const char *const image_options[] = {"colors", "dither", "format", nullptr};

enum { POOLED = false, INLINE = true };

const http_route routes[] = {
    {"GET", "/healthz", get_health, SCOPE_OPEN, BODY_NONE, no_options, INLINE},
    {"GET", "/readyz", get_readiness, SCOPE_OPEN, BODY_NONE, no_options, INLINE},
    {"GET", "/metrics", get_metrics, SCOPE_READ, BODY_NONE, no_options, INLINE},

    /* The first match wins, so the busiest come early. */
    {"POST", "/v1/models/{model}/predict", predict, SCOPE_PREDICT, BODY_PREDICT, predict_options, INLINE},
    {"GET", "/v1/models/{model}/{table}/{id}", get_model_row, SCOPE_LOOKUP, BODY_NONE, no_options, INLINE},

    {"GET", "/", get_console, SCOPE_OPEN, BODY_NONE, no_options, INLINE},
    {"GET", "/console/{file}", get_console_file, SCOPE_OPEN, BODY_NONE, no_options, INLINE},
    {"GET", "/openapi.yaml", get_openapi, SCOPE_OPEN, BODY_NONE, no_options, INLINE},
    {"GET", "/v1/algorithms", list_algorithms, SCOPE_READ, BODY_NONE, table_options, POOLED},

    {"GET", "/v1/datasets", list_datasets, SCOPE_READ, BODY_NONE, table_options, POOLED},
    {"PUT", "/v1/datasets/{name}", put_dataset, SCOPE_WRITE, BODY_UPLOAD, upload_options, POOLED},
    {"GET", "/v1/datasets/{name}", get_dataset, SCOPE_READ, BODY_NONE, no_options, POOLED},
    {"DELETE", "/v1/datasets/{name}", delete_dataset, SCOPE_WRITE, BODY_NONE, no_options, POOLED},
    {"GET", "/v1/datasets/{name}/guesses", get_guesses, SCOPE_READ, BODY_NONE, no_options, POOLED},
    {"GET", "/v1/datasets/{name}/rows", get_dataset_rows, SCOPE_READ, BODY_NONE, table_options, POOLED},
    {"POST", "/v1/datasets/{name}/rows", append_rows, SCOPE_WRITE, BODY_UPLOAD, append_options, POOLED},

    {"POST", "/v1/jobs", submit_job, SCOPE_WRITE, BODY_SPEC, wait_options, POOLED},
    {"GET", "/v1/jobs", list_jobs, SCOPE_READ, BODY_NONE, table_options, POOLED},
    {"GET", "/v1/jobs/{id}", get_job, SCOPE_READ, BODY_NONE, wait_options, POOLED},
    {"POST", "/v1/jobs/{id}/cancel", cancel_job, SCOPE_WRITE, BODY_SPEC, no_options, POOLED},

    {"POST", "/v1/images/quantize", quantize_image, SCOPE_PREDICT, BODY_IMAGE, image_options, POOLED},

    {"POST", "/v1/keys", create_key, SCOPE_ADMIN, BODY_SPEC, no_options, POOLED},
    {"GET", "/v1/keys", list_keys, SCOPE_ADMIN, BODY_NONE, table_options, POOLED},
    {"DELETE", "/v1/keys/{id}", delete_key, SCOPE_ADMIN, BODY_NONE, no_options, POOLED},
    {"POST", "/v1/erasures", erase_people, SCOPE_ADMIN, BODY_SPEC, no_options, POOLED},
    {"GET", "/v1/backup", get_backup, SCOPE_ADMIN, BODY_NONE, no_options, POOLED},

    {"POST", "/v1/webhooks", create_webhook, SCOPE_ADMIN, BODY_SPEC, no_options, POOLED},
    {"GET", "/v1/webhooks", list_webhooks, SCOPE_ADMIN, BODY_NONE, table_options, POOLED},
    {"GET", "/v1/webhooks/{id}", get_webhook, SCOPE_ADMIN, BODY_NONE, no_options, POOLED},
    {"DELETE", "/v1/webhooks/{id}", delete_webhook, SCOPE_ADMIN, BODY_NONE, no_options, POOLED},
    {"GET", "/v1/webhooks/{id}/deliveries", list_deliveries, SCOPE_ADMIN, BODY_NONE, table_options, POOLED},

    {"GET", "/v1/models", list_models, SCOPE_READ, BODY_NONE, table_options, POOLED},
    {"GET", "/v1/models/{model}", get_model, SCOPE_READ, BODY_NONE, no_options, POOLED},
    {"DELETE", "/v1/models/{model}", delete_model, SCOPE_WRITE, BODY_NONE, no_options, POOLED},
    {"GET", "/v1/models/{model}/versions", list_versions, SCOPE_READ, BODY_NONE, table_options, POOLED},
    {"POST", "/v1/models/{model}/promote", promote_model, SCOPE_WRITE, BODY_SPEC, no_options, POOLED},
    {"POST", "/v1/models/{model}/retrain", retrain_model, SCOPE_WRITE, BODY_SPEC, wait_options, POOLED},
    {"POST", "/v1/models/{model}/recommendations", post_view, SCOPE_PUBLIC, BODY_SPEC, table_options, POOLED},
    {"GET", "/v1/models/{model}/projection", get_table_view, SCOPE_READ, BODY_NONE, table_options, POOLED},
    {"GET", "/v1/models/{model}/markers", get_markers, SCOPE_PUBLIC, BODY_NONE, marker_options, POOLED},
    {"GET", "/v1/models/{model}/tiles/{z}/{x}/{y}", get_tile, SCOPE_PUBLIC, BODY_NONE, no_options, POOLED},
    {"GET", "/v1/models/{model}/markers/{cluster_id}/leaves", get_table_view, SCOPE_PUBLIC, BODY_NONE,
     table_options, POOLED},
    {"GET", "/v1/models/{model}/{table}/{id}/{view}", get_row_view, SCOPE_LOOKUP, BODY_NONE, row_view_options,
     POOLED},
    {"PATCH", "/v1/models/{model}/{table}/{id}", rename_group, SCOPE_WRITE, BODY_SPEC, no_options, POOLED},
    {"GET", "/v1/models/{model}/{table}", get_model_table, SCOPE_READ, BODY_NONE, table_options, POOLED},
};

const size_t route_count = COUNT_OF(routes);
