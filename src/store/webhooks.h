/* Webhooks, and the events that are stored for them. The terms of store.h hold here too. */
#ifndef STORE_WEBHOOKS_H
#define STORE_WEBHOOKS_H

#include "store/store.h"

/* The finished deliveries that each webhook's log keeps. */
enum { DELIVERY_LOG_LENGTH = 1000 };

typedef struct {
    const char *url, *secret;
    const json_t *events; /* An array of names. */
    const json_t *models; /* Likewise, or null for all. */
} webhook_request;

/* These give rows of `id`, `url`, `events`, `models`, `pending`, `dropped` and `created_at`: never the
 * secret. With a null id, all of them, oldest first. */
[[nodiscard]] err_code store_webhook_add(store *s, const webhook_request *request, arena *a, table **out,
                                         err_info *err);
[[nodiscard]] err_code store_webhook_list(store *s, const char *id, arena *a, table **out, err_info *err);

/* Its deliveries go with it. */
[[nodiscard]] err_code store_webhook_delete(store *s, const char *id, err_info *err);

/* The delivery log, newest first, without the bodies. */
[[nodiscard]] err_code store_webhook_deliveries(store *s, const char *id, arena *a, table **out,
                                                err_info *err);

/* Events. */

typedef struct {
    const char *type, *model;
} event_topic;

/* Whether any webhook wants such events: now, or in the commit that a writer belongs to. */
[[nodiscard]] err_code store_event_is_wanted(store *s, event_topic topic, bool *out, err_info *err);
[[nodiscard]] err_code event_is_wanted(event_writer *w, event_topic topic, bool *out, err_info *err);

/* Scratch space that lasts until `write` returns. */
arena *event_arena(event_writer *w);

/* Adds a delivery for each webhook that wants it. Past `max_backlog`, a webhook's oldest are dropped. */
[[nodiscard]] err_code event_add(event_writer *w, event_topic topic, span body, err_info *err);

/* A commit of events alone. The announcer is given an empty change. */
[[nodiscard]] err_code store_announce(store *s, const announcer *events, err_info *err);

#endif
