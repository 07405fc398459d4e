#include "server/app/app.h"

#include <ctype.h>

#include "server/app/model_cache.h"
#include "server/app/runner.h"
#include "server/app/webhooks/sender.h"

enum { LONGEST_NAME = 64 };

err_code app_open(const config *settings, workers *pool, app *out, err_info *err)
{
    *out = (app){.config = settings, .workers = pool};
    TRY(store_open(settings->db, &out->store, err));
    for (size_t i = 0; i < APPEND_TURNS; i++)
        pthread_mutex_init(&out->append_turns[i], NULL);
    out->models = model_cache_new(settings->memory_limit / 2);
    out->runner = runner_new(out);
    out->sender = sender_new(out->store, &settings->webhook_allow);
    if (out->models && out->runner && out->sender)
        return ERR_OK;
    app_close(out);
    return err_nomem(err);
}

void app_close(app *service)
{
    sender_free(service->sender);
    runner_free(service->runner);
    model_cache_free(service->models);
    store_close(service->store);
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
