/* The handlers of the route table, by file. */
#ifndef SERVER_ROUTES_HANDLERS_H
#define SERVER_ROUTES_HANDLERS_H

#include "server/http/http.h"

/* service.c */
http_handler get_health, get_readiness, get_metrics, get_backup, list_algorithms;

/* console.c */
http_handler get_console, get_console_file, get_openapi;

/* datasets.c */
http_handler list_datasets, put_dataset, get_dataset, delete_dataset, get_dataset_rows, append_rows,
    erase_people, get_guesses;

/* images.c */
http_handler quantize_image;

/* jobs.c */
http_handler list_jobs, submit_job, get_job, cancel_job, retrain_model;

/* keys.c */
http_handler create_key, list_keys, delete_key;

/* models.c */
http_handler list_models, list_versions, get_model, promote_model, delete_model;

/* serving.c */
http_handler predict, get_model_table, get_model_row, rename_group;

/* views.c */
http_handler get_row_view, post_view, get_table_view, get_markers, get_tile;

/* webhooks.c */
http_handler create_webhook, list_webhooks, get_webhook, delete_webhook, list_deliveries;

#endif
