/* The events that wait to be sent, as their sender sees them. The terms of store.h hold here too.
 * Times are as instant_now gives them. */
#ifndef STORE_OUTBOX_H
#define STORE_OUTBOX_H

#include "store/store.h"

/* One event on its way to one webhook. */
typedef struct {
    const char *id; /* The same on every attempt, and never reused. */
    const char *webhook_id, *url, *secret;
    span body;
    int64_t attempt; /* 1 for the first. An attempt that a crash cut short counts. */
    int64_t created_at;
} delivery;

/* The ids of webhooks that are to be passed over. */
typedef struct {
    const char *const *ids;
    size_t count;
} busy_webhooks;

typedef struct {
    int64_t now;
    int64_t lease_until; /* When a delivery is due again if no outcome is recorded. */
    size_t max_total, max_per_webhook;
    busy_webhooks busy;
} outbox_claim;

/* Takes deliveries that are due, the longest due first, and counts an attempt for each. May give none.
 * store_open ends the leases that it finds. */
[[nodiscard]] err_code store_outbox_claim(store *s, const outbox_claim *claim, arena *a, delivery **out,
                                          size_t *count, err_info *err);

typedef enum { DELIVERY_DELIVERED, DELIVERY_RETRY, DELIVERY_GIVEN_UP } delivery_result;

typedef struct {
    delivery_result result;
    int64_t retry_at;  /* For DELIVERY_RETRY. */
    int http_status;   /* 0 if there was no answer. */
    const char *error; /* Or null. */
} delivery_outcome;

/* Does nothing if the delivery has been claimed again, dropped or deleted meanwhile. Like a claim, it does
 * not wait for the disk: after a power cut an event may be sent again. */
[[nodiscard]] err_code store_outbox_record(store *s, const delivery *attempted,
                                           const delivery_outcome *outcome, err_info *err);

/* When the next delivery is due, which may be in the past; MISSING_INTEGER if none waits. */
[[nodiscard]] err_code store_outbox_next_due(store *s, busy_webhooks busy, int64_t *out, err_info *err);

#endif
