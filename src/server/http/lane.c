/* One libmicrohttpd daemon and its connections. */
#include <poll.h>
#include <sched.h>

#include "base/mem.h"
#include "server/http/internal.h"

/* Holds the headers and, in half of it, each piece of a body. It is zeroed after every request, so a larger
 * one saves reads on large bodies and taxes small ones. */
constexpr size_t CONNECTION_MEMORY = KIB(32);

/* Calls a second above which a lane counts as busy, and the shortest time that they are counted over. */
constexpr double BUSY_RATE = 10000.0;
constexpr double RATE_SECONDS = 0.05;

/* The default would decode a path before it is split, and cut it at %00. */
static size_t leave_escaped([[maybe_unused]] void *context,
                            [[maybe_unused]] struct MHD_Connection *connection, char *text)
{
    return strlen(text);
}

static void count_connection(void *context, struct MHD_Connection *connection, void **state,
                             enum MHD_ConnectionNotificationCode event)
{
    lane *l = context;
    http_server *server = l->server;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        bool is_surplus = ++server->connections > server->setup.config->max_connections;
        *state = client_add(l, connection_socket(connection), is_surplus);
        return;
    }
    if (*state)
        client_remove(l, *state);
    server->connections--;
    l->connections--;
}

client *connection_client(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

int connection_socket(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

void socket_reset_on_close(int socket)
{
    struct linger reset = {.l_onoff = true, .l_linger = 0};
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
}

bool socket_has_hung_up(int socket)
{
    struct pollfd peer = {.fd = socket, .events = POLLRDHUP};
    return poll(&peer, 1, 0) > 0;
}

err_code lane_start(lane *l, http_server *server, err_info *err)
{
    unsigned flags =
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_NO_LISTEN_SOCKET | MHD_USE_TURBO;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)listener_capacity(server), nullptr},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)server->setup.config->idle_timeout, nullptr},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, nullptr},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)leave_escaped, nullptr},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)count_connection, l},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)request_end, l},
        {MHD_OPTION_END, 0, nullptr},
    };
    l->server = server;
    pthread_mutex_init(&l->clients_lock, nullptr);
    randombytes_buf(&l->request_ids, sizeof l->request_ids);
    l->tally = tally_new(server->setup.route_count);
    if (!l->tally)
        return err_nomem(err);
    l->daemon = MHD_start_daemon(flags, 0, nullptr, nullptr, request_advance, l, MHD_OPTION_ARRAY, options,
                                 MHD_OPTION_END);
    if (!l->daemon)
        mem_free(l->tally);
    return l->daemon ? ERR_OK : err_system(err, "start an HTTP thread");
}

/* A thread that wakes normally takes the core at once, which is best for a lone call. But a client or proxy
 * on the same core is then interrupted for every request, while other cores idle. So a busy lane runs as
 * SCHED_BATCH: it waits its turn, and finds several requests ready. */
void lane_count_call(lane *l, double now)
{
    l->recent_calls++;
    if (now - l->counted_since < RATE_SECONDS)
        return;
    bool is_busy = (double)l->recent_calls > BUSY_RATE * (now - l->counted_since);
    if (is_busy != l->is_busy)
        pthread_setschedparam(pthread_self(), is_busy ? SCHED_BATCH : SCHED_OTHER, &(struct sched_param){});
    l->is_busy = is_busy;
    l->recent_calls = 0;
    l->counted_since = now;
}

void lane_stop(lane *l)
{
    MHD_stop_daemon(l->daemon);
    pthread_mutex_destroy(&l->clients_lock);
    mem_free(l->tally);
}

void lane_add_connection(lane *l, int socket, const address *peer)
{
    l->connections++;
    if (MHD_add_connection(l->daemon, socket, &peer->any, address_size(peer)) != MHD_YES)
        l->connections--;
}
