/* How long to wait after failures. Times are in microseconds, as instant_now gives them. */
#ifndef SERVER_APP_WEBHOOKS_BACKOFF_H
#define SERVER_APP_WEBHOOKS_BACKOFF_H

#include "base/instant.h"

constexpr int64_t BACKOFF_GIVE_UP_AFTER = 3 * MICROS_PER_DAY;

/* When to try a delivery again whose `attempt` (from 1) has failed `now`; false if it is given up. `jitter`
 * is in [0, 1), and keeps deliveries that failed together from coming back together. */
[[nodiscard]] bool backoff_retry_at(int64_t attempt, int64_t created_at, int64_t now, double jitter,
                                    int64_t *out);

/* How long a receiver gets nothing at all after so many `failures` in a row, whatever its backlog. */
int64_t backoff_rest(int64_t failures);

#endif
