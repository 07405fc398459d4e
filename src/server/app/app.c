#include "server/app/app.h"

#include <ctype.h>

#include "base/hash.h"
#include "base/mem.h"
#include "server/app/caretaker.h"
#include "server/app/keys.h"
#include "server/app/metrics.h"
#include "server/app/model_cache.h"
#include "server/app/runner.h"
#include "server/app/webhooks/sender.h"

enum { MOST_NAMES = 1000 };

static err_code start_parts(app *service, err_info *err)
{
    const config *settings = service->config;
    service->serves = strcmp(settings->role, "worker") != 0;
    service->trains = strcmp(settings->role, "api") != 0;
    if (service->serves != service->trains && !store_location_is_shared(settings->db))
        return err_field(err, "--role", "--role %s needs other replicas, and so --db postgresql://...",
                         settings->role);
    service->models = model_cache_new(settings->memory_limit / 2);
    if (!service->models)
        return err_nomem(err);
    mem_set_reclaimer(model_cache_reclaim, service->models);
    TRY(store_open(settings->db, &service->store, err));
    store_set_lease(service->store, (double)settings->lease);
    service->metrics = metrics_new();
    service->runner = runner_new(service);
    service->sender = sender_new(service->store, &settings->webhook_allow);
    if (!service->metrics || !service->runner || !service->sender)
        return err_nomem(err);
    TRY(keys_load(service, err));
    return caretaker_start(service, &service->caretaker, err);
}

err_code app_open(const config *settings, workers *pool, app *out, err_info *err)
{
    *out = (app){.config = settings, .workers = pool, .keys_turn = PTHREAD_MUTEX_INITIALIZER};
    keyring_init(&out->keys);
    for (size_t i = 0; i < APPEND_TURNS; i++)
        pthread_mutex_init(&out->append_turns[i], nullptr);
    err_code code = start_parts(out, err);
    if (code != ERR_OK)
        app_close(out);
    return code;
}

void app_close(app *service)
{
    caretaker_stop(service->caretaker);
    sender_free(service->sender);
    runner_free(service->runner);
    store_close(service->store);
    mem_set_reclaimer(nullptr, nullptr);
    model_cache_free(service->models);
    metrics_free(service->metrics);
    keyring_destroy(&service->keys);
    for (size_t i = 0; i < APPEND_TURNS; i++)
        pthread_mutex_destroy(&service->append_turns[i]);
}

err_code app_check_name(const char *name, const char *field, err_info *err)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) ||
           (length > 0 && name[length] && strchr("_.-", name[length])))
        length++;
    if (length > 0 && length <= LONGEST_NAME && name[length] == '\0')
        return ERR_OK;
    return err_field(
        err, field,
        "'%.80s' cannot name a %s. Use up to %d letters, digits, '_', '.' and '-', and begin with "
        "a letter or a digit.",
        name, field, LONGEST_NAME);
}

bool is_list_of_names(const json_t *list)
{
    size_t count = json_array_size(list);
    for (size_t i = 0; i < count; i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return count > 0 && count <= MOST_NAMES;
}

err_code app_check_models(const json_t *models, err_info *err)
{
    if (!is_list_of_names(models))
        return err_field(err, "models", "Give 'models' as a list of 1 to %d names, or leave it out for all.",
                         MOST_NAMES);
    for (size_t i = 0; i < json_array_size(models); i++)
        if (app_check_name(json_string_value(json_array_get(models, i)), "model", err) != ERR_OK)
            return err_at_field(err, "models");
    return ERR_OK;
}

pthread_mutex_t *app_dataset_turn(app *service, const char *dataset)
{
    return &service->append_turns[hash_keyed(span_of(dataset)) % APPEND_TURNS];
}
