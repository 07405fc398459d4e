/* The command line, and the order in which the server starts and stops. */
#include <libgen.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/disk.h"
#include "base/instant.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/pages.h"
#include "ml/ml.h"
#include "server/app/replica.h"
#include "server/app/runner.h"
#include "server/app/webhooks/sender.h"
#include "server/healthcheck.h"
#include "server/routes/routes.h"

/* After a signal, jobs get a while to finish and are then put back in the queue; calls get longer. */
constexpr double JOB_GRACE_SECONDS = 2.0;
constexpr double DRAIN_SECONDS = 7.5;

constexpr double SPARE_PAGE_SECONDS = 2.0;

enum { EXIT_USAGE = 2, FEWEST_REQUEST_THREADS = 8 };

typedef struct {
    app service;
    http_server *http;
    double stop_started; /* 0 until a signal has come. */
} server;

static bool drain(server *s)
{
    if (s->stop_started == 0) {
        s->stop_started = monotonic_seconds();
        log_event(LOG_LEVEL_INFO, "stopping", nullptr, 0);
    }
    double waited = monotonic_seconds() - s->stop_started;
    bool jobs_stopped = runner_drain(s->service.runner, waited > JOB_GRACE_SECONDS);
    bool calls_answered = http_drain(s->http);
    if (waited > DRAIN_SECONDS) {
        /* All that was acknowledged is durable, and exit() would wait for the pool. */
        log_event(LOG_LEVEL_WARNING, "stopped_with_work_unfinished", nullptr, 0);
        _exit(EXIT_SUCCESS);
    }
    return jobs_stopped && calls_answered;
}

static bool tick(void *context, bool stop_requested)
{
    server *s = context;
    http_tick(s->http);
    runner_tick(s->service.runner);
    pages_release(SPARE_PAGE_SECONDS);
    return !stop_requested || !drain(s);
}

static void wake_waiters(void *http, const char *job_id)
{
    http_wake(http, job_id);
}

static err_code run_until_stopped(server *s, err_info *err)
{
    replica *peers = nullptr;
    if (store_location_is_shared(s->service.config->db))
        TRY(replica_start(&s->service, &peers, err));
    runner_start(s->service.runner, (app_listener){wake_waiters, s->http});
    workers_run(s->service.workers, tick, s);
    replica_stop(peers);
    return ERR_OK;
}

/* Large bodies wait beside the database's file or, if it has none here, among the temporary files. */
static char *path_beside_spools(const char *db)
{
    char *path;
    const char *temporary = getenv("TMPDIR");
    if (!store_location_is_shared(db))
        return strdup(db);
    return asprintf(&path, "%s/body", temporary && *temporary ? temporary : "/var/tmp") >= 0 ? path : nullptr;
}

static err_code listen_until_stopped(server *s, err_info *err)
{
    const config *settings = s->service.config;
    TRY(sender_start(s->service.sender, err));
    char *path = path_beside_spools(settings->db);
    if (!path)
        return err_nomem(err);
    http_setup setup = {.config = settings,
                        .workers = s->service.workers,
                        .routes = routes,
                        .route_count = s->service.serves ? route_count : WORKER_ROUTES,
                        .spool_directory = dirname(path),
                        .context = &s->service,
                        .keys = &s->service.keys};
    err_code code = http_start(&setup, &s->http, err);
    if (code == ERR_OK) {
        code = run_until_stopped(s, err);
        http_stop(s->http);
    }
    free(path);
    return code;
}

static err_code prepare_process(const config *settings, err_info *err)
{
    const char *instruction_set;
    TRY(ml_choose_instruction_set(settings->simd, &instruction_set, err));
    signal(SIGPIPE, SIG_IGN);
    json_object_seed(0);
    mem_set_limit(settings->memory_limit);
    disk_set_reserve(settings->disk_reserve);
    log_use_json(strcmp(settings->log_format, "json") == 0);

    /* Keeps a request's buffers for the next one, which would otherwise fault their pages in again. */
    mallopt(M_MMAP_THRESHOLD, MIB(4));
    mallopt(M_TRIM_THRESHOLD, MIB(16));

    /* An address may hold a password. */
    const char *db_name = strstr(settings->db, "://") ? "PostgreSQL" : settings->db;
    log_field fields[] = {{"version", KINDRED_VERSION, 0},
                          {"db", db_name, 0},
                          {"threads", nullptr, (double)settings->threads},
                          {"simd", instruction_set, 0}};
    log_event(LOG_LEVEL_INFO, "starting", fields, COUNT_OF(fields));
    return ERR_OK;
}

static err_code serve(const config *settings, err_info *err)
{
    workers *pool;
    size_t request_threads = size_max(2 * settings->threads, FEWEST_REQUEST_THREADS);
    TRY(prepare_process(settings, err));
    TRY(workers_new(settings->max_running_jobs + request_threads, &pool, err));

    server s = {};
    err_code opened = app_open(settings, pool, &s.service, err);
    err_code code = opened == ERR_OK ? listen_until_stopped(&s, err) : opened;
    workers_free(pool);
    if (opened == ERR_OK)
        app_close(&s.service);
    if (code == ERR_OK)
        log_event(LOG_LEVEL_INFO, "stopped", nullptr, 0);
    return code;
}

static const char *value_after(int argc, char **argv, const char *flag)
{
    size_t size = strlen(flag);
    for (int i = 2; i < argc; i++) {
        if (strncmp(argv[i], flag, size) == 0 && argv[i][size] == '=')
            return argv[i] + size + 1;
        if (strcmp(argv[i], flag) == 0)
            return argv[i + 1];
    }
    return nullptr;
}

static int copy_main(int argc, char **argv)
{
    const char *from = value_after(argc, argv, "--from"), *to = value_after(argc, argv, "--to");
    if (!from || !to) {
        fputs("kindred: the command is 'kindred copy --from DB --to DB'.\n", stderr);
        return EXIT_USAGE;
    }
    err_info err;
    arena *a = arena_new();
    err_code code = a ? store_transfer(from, to, a, &err) : err_nomem(&err);
    arena_free(a);
    fprintf(stderr, "kindred: %s\n", code == ERR_OK ? "Everything is copied." : err.detail);
    return code == ERR_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool has_argument(int argc, char **argv, const char *wanted)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], wanted) == 0)
            return true;
    return false;
}

int main(int argc, char **argv)
{
    if (has_argument(argc, argv, "--help") || has_argument(argc, argv, "-h")) {
        puts("Usage: kindred serve [FLAGS]\n       kindred healthcheck [FLAGS]\n"
             "       kindred copy --from DB --to DB\n       kindred --version\n");
        config_print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (has_argument(argc, argv, "--version")) {
        puts("kindred " KINDRED_VERSION);
        return EXIT_SUCCESS;
    }
    if (argc >= 2 && strcmp(argv[1], "healthcheck") == 0)
        return healthcheck_main(argc - 2, argv + 2);
    if (argc >= 2 && strcmp(argv[1], "copy") == 0)
        return copy_main(argc, argv);
    if (argc < 2 || strcmp(argv[1], "serve") != 0) {
        fputs("kindred: the command is 'kindred serve'. See 'kindred --help'.\n", stderr);
        return EXIT_USAGE;
    }

    config settings;
    err_info err;
    bool parsed = config_parse(argc - 2, argv + 2, &settings, &err) == ERR_OK;
    if (parsed && serve(&settings, &err) == ERR_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "kindred: %s\n", err.detail);
    return parsed ? EXIT_FAILURE : EXIT_USAGE;
}
