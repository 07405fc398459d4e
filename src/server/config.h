/* The settings of `kindred serve`, from flags and their KINDRED_* twins in the environment. */
#ifndef SERVER_CONFIG_H
#define SERVER_CONFIG_H

#include <stdio.h>

#include "base/error.h"
#include "server/ip.h"

enum { MAX_ORIGINS = 64 };
typedef struct {
    span items[MAX_ORIGINS];
    size_t count;
} origin_list;

/* Strings point into argv or the environment. */
typedef struct {
    const char *listen;
    const char *db;
    const char *api_key; /* Null for none. From the environment alone, since flags show in `ps`. */
    const char *simd;    /* Null for the best. */
    size_t threads;
    size_t memory_limit;
    size_t disk_reserve; /* 0 to suit the disk. */
    size_t keep_history; /* In seconds. */
    const char *log_format;
    const char *role;
    size_t lease, max_staleness; /* In seconds. */
    origin_list cors_origins;
    ip_ranges webhook_allow; /* Where webhooks may go besides public addresses. */

    size_t max_upload_size, max_rows, max_columns, max_cell_size;
    size_t max_predict_size, max_predict_rows, max_spec_size;
    size_t max_image_size, max_image_pixels;
    size_t max_running_jobs, max_queued_jobs, max_job_time;
    size_t max_webhook_backlog;
    size_t max_features, max_k, max_rules;
    size_t max_connections, max_long_polls, max_wait, idle_timeout; /* The last two in seconds. */
    size_t max_waiting_requests;
    size_t header_timeout, transfer_window, min_transfer_rate; /* Seconds, seconds, and bytes a second. */
} config;

/* Reads the arguments that follow `serve`. */
[[nodiscard]] err_code config_parse(int argc, char **argv, config *out, err_info *err);
void config_print_help(FILE *out);

#endif
