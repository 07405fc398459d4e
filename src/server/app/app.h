/* The running service, apart from HTTP: what the routes work with. */
#ifndef SERVER_APP_APP_H
#define SERVER_APP_APP_H

#include <pthread.h>
#include <stdatomic.h>

#include "server/config.h"
#include "server/keyring.h"
#include "server/workers.h"
#include "store/store.h"

enum { APPEND_TURNS = 64, LONGEST_NAME = 64 };

typedef struct caretaker caretaker;
typedef struct metrics metrics;
typedef struct model_cache model_cache;
typedef struct replica replica;
typedef struct runner runner;
typedef struct sender sender;

/* Told, from any thread, that a job has ended; or with a null id that several may have. */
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
    caretaker *caretaker;
    metrics *metrics;
    bool serves, trains; /* By its role. */
    atomic_bool is_warm;

    keyring keys;
    pthread_mutex_t keys_turn;
    atomic_bool keys_are_behind; /* The last try to read them failed. */

    pthread_mutex_t append_turns[APPEND_TURNS]; /* A dataset has the one that its name hashes to. */
} app;

/* Opens the database. No job runs before runner_start. */
[[nodiscard]] err_code app_open(const config *settings, workers *pool, app *out, err_info *err);
void app_close(app *service);

/* Refuses a name that no dataset or model may have. `field` is what it would name. */
[[nodiscard]] err_code app_check_name(const char *name, const char *field, err_info *err);

/* The same for the field `models`, a list of them. They need not exist yet. */
[[nodiscard]] err_code app_check_models(const json_t *models, err_info *err);

bool is_list_of_names(const json_t *list);

/* The lock that changes to that dataset take turns under. */
pthread_mutex_t *app_dataset_turn(app *service, const char *dataset);

#endif
