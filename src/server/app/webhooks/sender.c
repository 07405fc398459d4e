#include "server/app/webhooks/sender.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/random.h"
#include "server/app/webhooks/backoff.h"
#include "server/app/webhooks/post.h"
#include "server/app/webhooks/receivers.h"

/* Outlasts any attempt, so it runs out only if the outcome could not be recorded. */
constexpr int64_t LEASE = MICROS_PER_SECOND * 3 * POST_TOTAL_SECONDS;
constexpr int64_t PAUSE_AFTER_FAULT = MICROS_PER_SECOND;
constexpr int64_t PAUSE_AFTER_RIVAL = MICROS_PER_SECOND / 100;

/* Due times are on the wall clock, which may jump during a sleep. */
constexpr int64_t LONGEST_SLEEP = 60 * MICROS_PER_SECOND;
constexpr int64_t NEVER = INT64_MAX;

enum { MOST_ATTEMPTS = 256, MICROS_PER_MILLI = 1000 };

/* An attempt that is under way. It stands in its own arena. */
typedef struct attempt {
    struct attempt *next;
    arena *arena;
    const delivery *delivery;
    receiver *receiver;
    webhook_post post;
} attempt;

struct sender {
    store *outbox;
    const ip_ranges *allowed;
    CURLM *multi;
    pthread_t thread;
    bool started;
    atomic_bool woken, stopping;

    /* The thread's own. */
    attempt *attempts;
    size_t attempt_count;
    receivers receivers;
    rng jitter;
};

static void log_fault(const err_info *err)
{
    log_event(LOG_LEVEL_ERROR, "outbox_failed", &(log_field){"detail", err->detail, 0}, 1);
}

/* Names the webhook by its id, since a URL may hold a token. */
static void log_failure(const char *event, const delivery *d, const delivery_outcome *outcome)
{
    log_field fields[] = {{"webhook", d->webhook_id, 0},
                          {"delivery", d->id, 0},
                          {"status", nullptr, outcome->http_status},
                          {"detail", outcome->error, 0}};
    log_event(LOG_LEVEL_WARNING, event, fields, COUNT_OF(fields));
}

static void conclude(sender *s, const attempt *ended, delivery_outcome outcome)
{
    const delivery *d = ended->delivery;
    int64_t now = instant_now();
    bool delivered = outcome.result == DELIVERY_DELIVERED;
    if (receiver_end(ended->receiver, delivered, now) == 1)
        log_failure("webhook_failing", d, &outcome);
    if (!delivered &&
        !backoff_retry_at(d->attempt, d->created_at, now, rng_uniform(&s->jitter), &outcome.retry_at)) {
        outcome.result = DELIVERY_GIVEN_UP;
        log_failure("delivery_given_up", d, &outcome);
    }
    err_info err;
    if (store_outbox_record(s->outbox, d, &outcome, &err) != ERR_OK)
        log_fault(&err);
}

/* Takes over the arena if it succeeds. */
static err_code launch(sender *s, const delivery *d, arena *a, err_info *err)
{
    attempt *fresh = arena_array(a, 1, sizeof *fresh);
    receiver *to = fresh ? receivers_begin(&s->receivers, d->webhook_id) : nullptr;
    if (!to)
        return err_nomem(err);
    *fresh = (attempt){.next = s->attempts, .arena = a, .delivery = d, .receiver = to};
    err_code code = post_prepare(d, s->allowed, a, &fresh->post, err);
    if (code == ERR_OK && curl_multi_add_handle(s->multi, fresh->post.transfer) != CURLM_OK)
        code = err_nomem(err);
    if (code != ERR_OK) {
        conclude(s, fresh, (delivery_outcome){.result = DELIVERY_RETRY, .error = err->detail});
        return code;
    }
    s->attempts = fresh;
    s->attempt_count++;
    return ERR_OK;
}

static void discard(sender *s, attempt **link)
{
    attempt *ended = *link;
    *link = ended->next;
    s->attempt_count--;
    curl_multi_remove_handle(s->multi, ended->post.transfer);
    arena_free(ended->arena);
}

/* Claims the delivery that is longest due, or gives null and when to look again. It reads before it claims,
 * so that events for a resting receiver cost no write. */
static err_code claim_next(sender *s, arena *a, delivery **out, int64_t *look_at, err_info *err)
{
    int64_t now = instant_now();
    outbox_claim claim = {.now = now, .lease_until = now + LEASE, .max_total = 1, .max_per_webhook = 1};
    int64_t due;
    *out = nullptr;
    TRY(receivers_busy(&s->receivers, now, a, &claim.busy, look_at, err));
    TRY(store_outbox_next_due(s->outbox, claim.busy, &due, err));
    if (due == MISSING_INTEGER)
        return ERR_OK;
    if (due < *look_at)
        *look_at = due;
    if (due > now)
        return ERR_OK;

    delivery *claimed;
    size_t count;
    TRY(store_outbox_claim(s->outbox, &claim, a, &claimed, &count, err));
    *out = count > 0 ? claimed : nullptr;
    if (count == 0) /* Another replica is claiming it, and may have stalled in that. */
        *look_at = now + PAUSE_AFTER_RIVAL;
    return ERR_OK;
}

/* Starts an attempt if one is due, and gives when to look at the outbox again. */
static int64_t start_next(sender *s)
{
    if (s->attempt_count == MOST_ATTEMPTS)
        return NEVER;
    err_info err;
    delivery *d = nullptr;
    int64_t look_at = NEVER;
    arena *a = arena_new();
    err_code code = a ? claim_next(s, a, &d, &look_at, &err) : err_nomem(&err);
    if (code == ERR_OK && d)
        code = launch(s, d, a, &err);
    if (code != ERR_OK || !d)
        arena_free(a);
    if (code == ERR_OK)
        return look_at;
    log_fault(&err);
    return instant_now() + PAUSE_AFTER_FAULT;
}

/* Moves all transfers on, and gives whether any has ended. */
static bool advance(sender *s)
{
    int count;
    size_t before = s->attempt_count;
    curl_multi_perform(s->multi, &count);
    for (const CURLMsg *done; (done = curl_multi_info_read(s->multi, &count));) {
        attempt **link = &s->attempts;
        while ((*link)->post.transfer != done->easy_handle)
            link = &(*link)->next;
        conclude(s, *link, post_outcome(&(*link)->post, done->data.result));
        discard(s, link);
    }
    return s->attempt_count < before;
}

/* Ends early for sender_wake, and when a transfer needs attention. */
static void sleep_until(sender *s, int64_t instant)
{
    int64_t left = instant - instant_now();
    if (left > LONGEST_SLEEP)
        left = LONGEST_SLEEP;
    if (left > 0)
        curl_multi_poll(s->multi, nullptr, 0, (int)(left / MICROS_PER_MILLI) + 1, nullptr);
}

/* Makes the attempts that a stop cuts off due again, so that another replica need not wait out
 * their leases. */
static void hand_back(sender *s)
{
    delivery_outcome cut_off = {.result = DELIVERY_RETRY,
                                .retry_at = instant_now(),
                                .error = "The server stopped before the reply came."};
    err_info err;
    for (bool is_reachable = true; s->attempts; discard(s, &s->attempts))
        is_reachable =
            is_reachable && store_outbox_record(s->outbox, s->attempts->delivery, &cut_off, &err) == ERR_OK;
}

static void *run_sender(void *context)
{
    sender *s = context;
    int64_t look_at = 0;
    while (!atomic_load(&s->stopping)) {
        if (atomic_exchange(&s->woken, false) || instant_now() >= look_at)
            look_at = start_next(s);
        if (advance(s))
            look_at = 0;
        sleep_until(s, look_at);
    }
    hand_back(s);
    return nullptr;
}

sender *sender_new(store *outbox, const ip_ranges *allowed)
{
    sender *s = mem_zeroed(1, sizeof *s);
    if (!s || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        mem_free(s);
        return nullptr;
    }
    s->outbox = outbox;
    s->allowed = allowed;
    s->jitter = rng_new((uint64_t)instant_now(), 0);
    s->multi = curl_multi_init();
    if (s->multi)
        return s;
    sender_free(s);
    return nullptr;
}

err_code sender_start(sender *s, err_info *err)
{
    errno = pthread_create(&s->thread, nullptr, run_sender, s);
    s->started = errno == 0;
    return s->started ? ERR_OK : err_system(err, "start the thread that sends webhooks");
}

void sender_wake(sender *s)
{
    if (!atomic_exchange(&s->woken, true))
        curl_multi_wakeup(s->multi);
}

void sender_free(sender *s)
{
    if (!s)
        return;
    if (s->started) {
        atomic_store(&s->stopping, true);
        curl_multi_wakeup(s->multi);
        pthread_join(s->thread, nullptr);
    }
    receivers_clear(&s->receivers);
    curl_multi_cleanup(s->multi);
    curl_global_cleanup();
    mem_free(s);
}
