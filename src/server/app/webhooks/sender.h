/* Delivers what the outbox holds, from a thread of its own, so that no receiver can slow a request. */
#ifndef SERVER_APP_WEBHOOKS_SENDER_H
#define SERVER_APP_WEBHOOKS_SENDER_H

#include "server/app/app.h"

/* Says that the outbox may hold a new delivery. Any thread may call it, and it never waits. */
void sender_wake(sender *s);

#endif
