/* Paces each webhook, so that a slow receiver holds few of the sender's connections and a dead one gets a
 * trickle of attempts. One thread uses it. Times are as instant_now gives them. */
#ifndef SERVER_APP_WEBHOOKS_RECEIVERS_H
#define SERVER_APP_WEBHOOKS_RECEIVERS_H

#include "store/outbox.h"

/* Attempts at once for a receiver whose latest one did not fail. Any other gets one at a time. */
enum { RECEIVER_MOST_ATTEMPTS = 4 };

typedef struct receiver receiver;

/* Starts zeroed. */
typedef struct {
    receiver *first;
} receivers;

void receivers_clear(receivers *all);

/* Counts an attempt that is under way until receiver_end. Null when out of memory. */
[[nodiscard]] receiver *receivers_begin(receivers *all, const char *webhook_id);

/* Gives its failures in a row. */
int64_t receiver_end(receiver *r, bool delivered, int64_t now);

/* Lists those that must get no new attempt now, and gives when the first rest ends, or INT64_MAX. The ids
 * last until the next call. */
[[nodiscard]] err_code receivers_busy(receivers *all, int64_t now, arena *a, busy_webhooks *out,
                                      int64_t *until, err_info *err);

#endif
