/* Drops slow clients. libmicrohttpd's timeout starts again with every byte, and it tells of none before the
 * headers are whole, so once a second this asks the kernel how far each unchanged connection has come. */
#include <linux/tcp.h>

#include "base/instant.h"
#include "base/mem.h"
#include "server/http/internal.h"

enum { LOOK_SECONDS = 1, PHASE_BITS = 2, PHASE_MASK = (1 << PHASE_BITS) - 1 };

struct client {
    int socket;
    bool is_surplus;
    atomic_size_t turn; /* Rises with each change of phase, which its low bits hold. 0 before any request. */

    /* The lane's list of clients guards these. */
    LIST_ENTRY(client) link;
    size_t seen_turn;
    uint64_t seen_bytes;
    double since; /* When the clock began to run; 0 while it is at rest between requests. */
};

client *client_add(lane *l, int socket, bool is_surplus)
{
    client *c = mem_array(1, sizeof *c);
    if (!c)
        return nullptr;
    *c = (client){.socket = socket, .is_surplus = is_surplus, .since = monotonic_seconds()};
    pthread_mutex_lock(&l->clients_lock);
    LIST_INSERT_HEAD(&l->clients, c, link);
    pthread_mutex_unlock(&l->clients_lock);
    return c;
}

void client_remove(lane *l, client *c)
{
    pthread_mutex_lock(&l->clients_lock);
    LIST_REMOVE(c, link);
    pthread_mutex_unlock(&l->clients_lock);
    mem_free(c);
}

bool client_is_surplus(const client *c)
{
    return c->is_surplus;
}

void client_enter(client *c, client_phase phase)
{
    size_t turn = atomic_load_explicit(&c->turn, memory_order_relaxed);
    atomic_store_explicit(&c->turn, (turn | PHASE_MASK) + 1 + phase, memory_order_relaxed);
}

static uint64_t bytes_moved(const client *c, client_phase phase)
{
    struct tcp_info info = {};
    socklen_t size = sizeof info;
    getsockopt(c->socket, IPPROTO_TCP, TCP_INFO, &info, &size);
    return phase == CLIENT_READS ? info.tcpi_bytes_acked : info.tcpi_bytes_received;
}

static bool is_too_slow(client *c, const config *settings, double now)
{
    size_t turn = atomic_load_explicit(&c->turn, memory_order_relaxed);
    client_phase phase = turn & PHASE_MASK;
    if (phase == CLIENT_WAITS)
        return false;
    uint64_t bytes = bytes_moved(c, phase);
    if (turn != c->seen_turn) {
        c->seen_turn = turn;
        c->seen_bytes = bytes;
        c->since = phase == CLIENT_ASKS ? 0 : now;
    }
    if (phase == CLIENT_ASKS) {
        if (c->since == 0 && bytes > c->seen_bytes)
            c->since = now;
        return c->since > 0 && now - c->since >= (double)settings->header_timeout;
    }
    if (now - c->since < (double)settings->transfer_window)
        return false;
    bool fell_behind =
        (double)(bytes - c->seen_bytes) < (double)settings->min_transfer_rate * (now - c->since);
    c->seen_bytes = bytes;
    c->since = now;
    return fell_behind;
}

/* Each shutdown wakes the lane, which then sees the connection's end and frees what it held. */
static void look_at(client *c, const config *settings, double now)
{
    client_phase phase = atomic_load_explicit(&c->turn, memory_order_relaxed) & PHASE_MASK;
    if (is_too_slow(c, settings, now)) {
        socket_reset_on_close(c->socket); /* Or the kernel would keep megabytes for a slow reader. */
        shutdown(c->socket, SHUT_RDWR);
    } else if (phase == CLIENT_SENDS && socket_has_hung_up(c->socket)) {
        /* libmicrohttpd misses a close that comes together with data. What has come can still be read. */
        shutdown(c->socket, SHUT_RD);
    }
}

void patience_tick(http_server *server)
{
    double now = monotonic_seconds();
    for (lane *l = server->lanes; l < server->lanes + server->lane_count; l++) {
        pthread_mutex_lock(&l->clients_lock);
        bool is_due = now >= l->next_look;
        if (is_due)
            l->next_look = now + LOOK_SECONDS;
        for (client *c = LIST_FIRST(&l->clients); is_due && c; c = LIST_NEXT(c, link))
            look_at(c, server->setup.config, now);
        pthread_mutex_unlock(&l->clients_lock);
    }
}
