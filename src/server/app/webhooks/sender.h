/* Delivers what the outbox holds, from a thread of its own, so that no receiver can slow a request. */
#ifndef SERVER_APP_WEBHOOKS_SENDER_H
#define SERVER_APP_WEBHOOKS_SENDER_H

#include "server/app/app.h"

/* Sends nothing before sender_start. Null when out of memory. */
[[nodiscard]] sender *sender_new(store *outbox, const ip_ranges *allowed);
[[nodiscard]] err_code sender_start(sender *s, err_info *err);

/* Stops at once. Attempts that it cuts off are made again after the next start. */
void sender_free(sender *s);

/* Says that the outbox may hold a new delivery. Any thread may call it, and it never waits. */
void sender_wake(sender *s);

#endif
