/* What webhooks are told. Each event is stored in the commit of its cause; sender.h sends it later. */
#ifndef SERVER_APP_WEBHOOKS_EVENTS_H
#define SERVER_APP_WEBHOOKS_EVENTS_H

#include "server/app/model_cache.h"

typedef enum {
    EVENT_JOB_SUCCEEDED,
    EVENT_JOB_FAILED,
    EVENT_SEGMENT_CHANGED,
    EVENT_ANOMALY,
    EVENT_TYPES
} event_type;
extern const char *const event_names[EVENT_TYPES];

[[nodiscard]] err_code events_wanted(app *service, event_type type, const char *model, bool *out,
                                     err_info *err);

/* The events of one commit that ends a job or promotes a version. */
typedef struct {
    app *service;
    const char *model;

    /* Versions are compared before the commit, which would otherwise hold up all other writers. */
    int64_t compared_with; /* The bundle that was live then; 0 if no comparison was made. */
    const table *changes;  /* As ml_model_changes gives them; null for none. */

    /* Set when the commit failed because it needed another comparison. Compare and commit again. */
    bool is_stale;
} model_news;

/* Borrows `news`. Wake the sender after the commit. */
announcer events_announcer(model_news *news);

/* The flagged rows of a prediction. ERR_INVALID about `notify` if the model flags nothing. */
[[nodiscard]] err_code events_find_anomalies(const served_model *served, const table *answers, arena *a,
                                             const table **out, err_info *err);

/* Waits for the disk. */
[[nodiscard]] err_code events_store_anomalies(app *service, const served_model *served, const table *flagged,
                                              err_info *err);

#endif
