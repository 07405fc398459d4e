/* Calls that wait for news. A suspended connection neither times out nor notices that its client has gone,
 * so long_poll_tick sees to both. */
#include <assert.h>

#include "base/instant.h"
#include "server/http/internal.h"

enum { HANGUP_CHECK_SECONDS = 1 };

/* With the table locked. */
static void unlist(exchange *x)
{
    LIST_REMOVE(x, poll.link);
    x->poll.is_listed = false;
    x->poll.is_parked = false;
}

void http_watch(http_call *call, const char *topic)
{
    assert(!call->is_inline);
    exchange *x = exchange_of(call);
    poll_table *table = &x->server->polls;
    const char *copy = arena_string(call->arena, span_of(topic));
    pthread_mutex_lock(&table->lock);
    x->poll.topic = copy ? copy : "";
    x->poll.is_woken = false;
    if (!x->poll.is_listed)
        LIST_INSERT_HEAD(&table->watchers, x, poll.link);
    x->poll.is_listed = true;
    pthread_mutex_unlock(&table->lock);
}

/* A call keeps its place until it is answered, so that only its first wait can be refused. */
static err_code take_place(exchange *x, err_info *err)
{
    size_t limit = x->server->setup.config->max_long_polls;
    if (x->poll.has_place)
        return ERR_OK;
    if (++x->server->polls.places_taken > limit) {
        x->server->polls.places_taken--;
        return err_set(err, ERR_UNAVAILABLE,
                       "%zu requests are waiting already. Ask without `wait`, or raise --max-long-polls.",
                       limit);
    }
    x->poll.has_place = true;
    return ERR_OK;
}

err_code http_park(http_call *call, double deadline, http_handler *next, err_info *err)
{
    exchange *x = exchange_of(call);
    assert(x->poll.is_listed);
    TRY(arena_status(call->arena, err));
    TRY(take_place(x, err));
    x->poll.deadline = deadline;
    x->handle = next;
    x->next = NEXT_PARK;
    return ERR_OK;
}

static bool is_over_at(const exchange *x, double now)
{
    return x->server->draining || x->poll.is_abandoned || (x->poll.has_place && now >= x->poll.deadline);
}

bool http_wait_is_over(const http_call *call)
{
    return is_over_at(exchange_of(call), monotonic_seconds());
}

/* A handler that parks although it knew its time was up waits for the next tick, so that it cannot spin. */
bool long_poll_park(exchange *x, bool was_over)
{
    poll_table *table = &x->server->polls;
    pthread_mutex_lock(&table->lock);
    bool parks = !x->poll.is_woken && (was_over || !http_wait_is_over(&x->call));
    if (parks)
        x->poll.is_parked = true;
    else
        unlist(x);
    pthread_mutex_unlock(&table->lock);
    return parks;
}

void long_poll_leave(exchange *x)
{
    poll_table *table = &x->server->polls;
    if (x->poll.is_listed) {
        pthread_mutex_lock(&table->lock);
        unlist(x);
        pthread_mutex_unlock(&table->lock);
    }
    if (x->poll.has_place)
        table->places_taken--;
    x->poll.has_place = false;
}

/* With the table locked. Once off the list, the exchange needs the lock no more. */
static void unpark(exchange *x)
{
    unlist(x);
    dispatch_handler(x);
}

void http_wake(http_server *server, const char *topic)
{
    poll_table *table = &server->polls;
    pthread_mutex_lock(&table->lock);
    for (exchange *x = LIST_FIRST(&table->watchers), *following; x; x = following) {
        following = LIST_NEXT(x, poll.link);
        if (topic && strcmp(topic, x->poll.topic) != 0)
            continue;
        x->poll.is_woken = true;
        if (x->poll.is_parked)
            unpark(x);
    }
    pthread_mutex_unlock(&table->lock);
}

void long_poll_tick(http_server *server)
{
    poll_table *table = &server->polls;
    double now = monotonic_seconds();
    pthread_mutex_lock(&table->lock);
    bool checks_hangups = now >= table->next_hangup_check;
    if (checks_hangups)
        table->next_hangup_check = now + HANGUP_CHECK_SECONDS;
    for (exchange *x = LIST_FIRST(&table->watchers), *following; x; x = following) {
        following = LIST_NEXT(x, poll.link);
        if (!x->poll.is_parked)
            continue;
        if (checks_hangups && socket_has_hung_up(connection_socket(x->connection)))
            x->poll.is_abandoned = true;
        if (is_over_at(x, now))
            unpark(x);
    }
    pthread_mutex_unlock(&table->lock);
}
