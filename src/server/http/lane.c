/* One libmicrohttpd daemon and its connections. */
#include "server/http/internal.h"

/* Holds the headers and, in half of it, each piece of a body. It is zeroed after every request, so a larger
 * one saves reads on large bodies and taxes small ones. */
#define CONNECTION_MEMORY KIB(64)

/* The default would decode a path before it is split, and cut it at %00. */
static size_t leave_escaped(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context, (void)connection;
    return strlen(text);
}

/* A connection's `mark` is set if it is a surplus one. */
static void count_connection(void *context, struct MHD_Connection *connection, void **mark,
                             enum MHD_ConnectionNotificationCode event)
{
    (void)connection;
    lane *l = context;
    http_server *server = l->server;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *mark = ++server->connections > server->setup.config->max_connections ? l : NULL;
    } else {
        server->connections--;
        l->connections--;
    }
}

bool connection_is_surplus(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context != NULL;
}

int connection_socket(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

err_code lane_start(lane *l, http_server *server, err_info *err)
{
    unsigned flags =
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_NO_LISTEN_SOCKET | MHD_USE_TURBO;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)listener_capacity(server), NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)server->setup.config->idle_timeout, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, NULL},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)leave_escaped, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)count_connection, l},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)request_end, l},
        {MHD_OPTION_END, 0, NULL},
    };
    l->server = server;
    l->daemon =
        MHD_start_daemon(flags, 0, NULL, NULL, request_advance, l, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return l->daemon ? ERR_OK : err_system(err, "start an HTTP thread");
}

void lane_stop(lane *l)
{
    MHD_stop_daemon(l->daemon);
}

void lane_add_connection(lane *l, int client, const address *peer)
{
    l->connections++;
    if (MHD_add_connection(l->daemon, client, &peer->any, address_size(peer)) != MHD_YES)
        l->connections--;
}
