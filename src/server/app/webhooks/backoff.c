#include "server/app/webhooks/backoff.h"

#include <math.h>

constexpr double FIRST_RETRY_SECONDS = 2.0;
constexpr double RETRY_GROWTH = 3.0;
constexpr double LONGEST_RETRY_SECONDS = 6 * 3600.0;
constexpr double JITTER_SHARE = 0.25;

constexpr double FIRST_REST_SECONDS = 0.25;
constexpr double REST_GROWTH = 2.0;
constexpr double LONGEST_REST_SECONDS = 60.0;

static double grown(double first, double growth, int64_t step, double most)
{
    return fmin(first * pow(growth, (double)(step - 1)), most);
}

bool backoff_retry_at(int64_t attempt, int64_t created_at, int64_t now, double jitter, int64_t *out)
{
    int64_t last_chance = created_at + BACKOFF_GIVE_UP_AFTER;
    double seconds = grown(FIRST_RETRY_SECONDS, RETRY_GROWTH, attempt, LONGEST_RETRY_SECONDS);
    int64_t next = now + (int64_t)(seconds * (1 - JITTER_SHARE * jitter) * MICROS_PER_SECOND);
    *out = next < last_chance ? next : last_chance;
    return now < last_chance;
}

int64_t backoff_rest(int64_t failures)
{
    return (int64_t)(grown(FIRST_REST_SECONDS, REST_GROWTH, failures, LONGEST_REST_SECONDS) *
                     MICROS_PER_SECOND);
}
