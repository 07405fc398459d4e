/* Accepts connections and deals them out. Left to race for them, libmicrohttpd's threads take ten at a time,
 * so a client's whole pool of connections can land on one core. */
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"
#include "server/http/internal.h"

enum {
    SURPLUS_CONNECTIONS = 64,
    OTHER_FILES = 256, /* The database, the log and the loop. */
    FILES_PER_LANE = 2,
    PAUSE_MICROSECONDS = 5000,
};

size_t listener_capacity(const http_server *server)
{
    return server->setup.config->max_connections + SURPLUS_CONNECTIONS;
}

void listener_raise_file_limit(const http_server *server)
{
    size_t sockets = listener_capacity(server);
    size_t needed = sockets + MAX_LINGERING + FILES_PER_LANE * server->setup.config->threads + OTHER_FILES;
    size_t with_spools = needed + sockets;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= with_spools)
        return;
    files.rlim_cur = size_min(with_spools, files.rlim_max);
    if (setrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur < needed) {
        log_field fields[] = {{.name = "allowed", .number = (double)files.rlim_max},
                              {.name = "needed", .number = (double)needed},
                              {.name = "cure", .text = "Raise `ulimit -n` or lower --max-connections."}};
        log_event(LOG_LEVEL_WARNING, "few_open_files", fields, COUNT_OF(fields));
    }
}

static size_t count_connections(const http_server *server)
{
    size_t count = 0;
    for (size_t i = 0; i < server->lane_count; i++)
        count += server->lanes[i].connections;
    return count;
}

static lane *emptiest_lane(const http_server *server)
{
    lane *best = server->lanes;
    for (size_t i = 1; i < server->lane_count; i++)
        if (server->lanes[i].connections < best->connections)
            best = &server->lanes[i];
    return best;
}

/* Gives false when there is no room for a connection; clients then wait in the backlog. */
static bool accept_one(http_server *server)
{
    if (count_connections(server) >= listener_capacity(server))
        return false;
    address peer = {};
    socklen_t size = sizeof peer;
    int accepted = accept4(server->listener, &peer.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (accepted < 0)
        return errno == EINTR || errno == ECONNABORTED;
    lane_add_connection(emptiest_lane(server), accepted, &peer);
    return true;
}

static void *accept_all(void *context)
{
    http_server *server = context;
    while (!server->stopping)
        if (!accept_one(server))
            usleep(PAUSE_MICROSECONDS);
    return nullptr;
}

static bool set_option(int socket, int level, int name, int value)
{
    return setsockopt(socket, level, name, &value, sizeof value) == 0;
}

/* Learns the port too, if the address left it open. */
static bool open_socket(http_server *server)
{
    address *a = &server->address;
    socklen_t size = address_size(a);
    int s = socket(a->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    server->listener = s;
    return s >= 0 && set_option(s, SOL_SOCKET, SO_REUSEADDR, true) &&
           (a->any.sa_family != AF_INET6 || set_option(s, IPPROTO_IPV6, IPV6_V6ONLY, false)) &&
           bind(s, &a->any, size) == 0 && listen(s, SOMAXCONN) == 0 && getsockname(s, &a->any, &size) == 0;
}

err_code listener_start(http_server *server, err_info *err)
{
    if (!open_socket(server))
        return err_set(err, ERR_UNAVAILABLE, "Could not listen on %s: %s. Choose another with --listen.",
                       server->setup.config->listen, strerror(errno));
    errno = pthread_create(&server->acceptor, nullptr, accept_all, server);
    server->has_acceptor = errno == 0;
    return server->has_acceptor ? ERR_OK : err_system(err, "start a thread");
}

void listener_stop(http_server *server)
{
    server->stopping = true;
    if (server->has_acceptor) {
        shutdown(server->listener, SHUT_RDWR); /* Ends the wait in accept. */
        pthread_join(server->acceptor, nullptr);
    }
    if (server->listener >= 0)
        close(server->listener);
}
