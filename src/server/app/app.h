/* The running service, apart from HTTP: what the routes work with. */
#ifndef SERVER_APP_APP_H
#define SERVER_APP_APP_H

#include <pthread.h>

#include "server/config.h"
#include "server/workers.h"
#include "store/store.h"

enum { APPEND_TURNS = 64 };

typedef struct model_cache model_cache;
typedef struct runner runner;
typedef struct sender sender;

/* Told, from any thread, that a job has ended; or with a NULL id that several may have. */
typedef struct {
    void (*job_ended)(void *context, const char *id);
    void *context;
} app_listener;

typedef struct {
    const config *config;
    workers *workers;
    store *store;
    model_cache *models;
    runner *runner;
    sender *sender;
    pthread_mutex_t append_turns[APPEND_TURNS]; /* A dataset has the one that its name hashes to. */
} app;

/* Opens the database. No job runs before runner_start. */
MUST_CHECK err_code app_open(const config *settings, workers *pool, app *out, err_info *err);
void app_close(app *service);

/* Refuses a name that no dataset or model may have. `field` is what it would name. */
MUST_CHECK err_code app_check_name(const char *name, const char *field, err_info *err);

#endif
