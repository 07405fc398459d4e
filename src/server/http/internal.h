/* What the files of this room share.
 *
 * A request is received (request.c), handled (dispatch.c, long_poll.c) and answered (reply.c, stream.c). Its
 * exchange belongs to one thread at a time: its connection's, except while the connection is suspended.
 * Whoever holds a suspended exchange either passes it on or resumes it, once, and then lets go of it. */
#ifndef SERVER_HTTP_INTERNAL_H
#define SERVER_HTTP_INTERNAL_H

#include <microhttpd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "base/random.h"
#include "server/http/access.h"
#include "server/http/router.h"

enum { MAX_REPLY_HEADERS = 8, LONGEST_REQUEST_ID = 64, MAX_LINGERING = 64, CACHE_LINE = 64 };

typedef struct exchange exchange;
typedef struct client client;

/* One HTTP thread, with a daemon of its own. */
typedef struct {
    http_server *server;
    struct MHD_Daemon *daemon;
    atomic_size_t connections;
    atomic_size_t open_calls;
    atomic_size_t *tally;

    pthread_mutex_t clients_lock;
    LIST_HEAD(, client) clients;
    double next_look; /* At the clients' pace. */

    /* The lane's own thread alone uses these. */
    rng request_ids;
    size_t recent_calls;
    double counted_since;
    bool is_busy;
    char padding[CACHE_LINE]; /* Every request writes the counts above, so lanes keep their distance. */
} lane;

/* The calls that watch a topic. */
typedef struct {
    pthread_mutex_t lock;
    LIST_HEAD(, exchange) watchers;
    atomic_size_t places_taken;
    double next_hangup_check;
} poll_table;

typedef struct {
    int socket;
    double until;
} lingerer;

/* The sockets of refused requests that may still be sending. */
typedef struct {
    pthread_mutex_t lock;
    lingerer items[MAX_LINGERING];
    size_t count;
} lingering;

struct http_server {
    http_setup setup;
    access_rules access;
    address address;
    int listener;
    pthread_t acceptor;
    bool has_acceptor;
    lane *lanes;
    size_t lane_count;
    atomic_bool draining, stopping;
    char padding[CACHE_LINE]; /* Every request reads what is above; what is below changes often. */
    atomic_size_t connections;
    atomic_size_t pool_tasks;
    poll_table polls;
    lingering refused;
};

/* What follows a handler that has returned ERR_OK. */
typedef enum { NEXT_REPLY, NEXT_DEFER, NEXT_PARK } next_step;

typedef struct {
    double deadline;
    bool has_place, is_listed;
    bool is_abandoned; /* By its client, which counts as its time being up. */
    /* While the call is listed, the table's lock guards these. */
    const char *topic;
    bool is_woken, is_parked;
    LIST_ENTRY(exchange) link;
} poll_state;

typedef struct {
    http_producer *produce; /* Null for a reply that is not a stream. */
    void *context;
    size_t sent; /* Of the call's `reply`, which holds each batch in turn. */
    bool has_ended;
} stream_state;

struct exchange {
    http_call call; /* First, so that a call leads back to its exchange. */
    http_server *server;
    lane *lane;
    struct MHD_Connection *connection;
    client *client;
    double started;
    char id[LONGEST_REQUEST_ID + 1];
    const char *cors_origin; /* The web app that may read the reply, or null. */
    const char *method;
    route_match match;
    bool is_counted; /* In its lane's open calls. */
    bool is_http_1_0, is_handled, must_close, leaves_body_unread;

    size_t declared_size, discarded_size;
    double discarding_since;

    http_handler *handle;
    next_step next;
    bool is_admitted; /* To the pool, whatever has come since. */
    void (*pool_step)(exchange *x);
    poll_state poll;

    name_value headers[MAX_REPLY_HEADERS];
    size_t header_count;
    stream_state stream;
    err_code outcome;
    err_info err; /* Has meaning only once the outcome is a failure. */
};

static inline exchange *exchange_of(const http_call *call)
{
    return (exchange *)call;
}

/* lane.c */
[[nodiscard]] err_code lane_start(lane *l, http_server *server, err_info *err);
void lane_stop(lane *l);

/* On the lane's thread, for each new request: suits the thread's scheduling to the load. */
void lane_count_call(lane *l, double now);

/* Takes the socket, whether or not it can serve it. */
void lane_add_connection(lane *l, int socket, const address *peer);

/* Null if there was no memory for it. */
client *connection_client(struct MHD_Connection *connection);
int connection_socket(struct MHD_Connection *connection);

/* Has the socket's close discard what is unsent and reset the connection. */
void socket_reset_on_close(int socket);
bool socket_has_hung_up(int socket);

/* lingering.c */

/* Ends the sending side, and keeps a copy of the socket for a few seconds, if there is room for one. */
void lingering_add(lingering *l, int socket);
void lingering_close_due(lingering *l, double now);

/* patience.c */

typedef enum { CLIENT_ASKS, CLIENT_SENDS, CLIENT_WAITS, CLIENT_READS } client_phase;

/* A surplus client came when --max-connections were open already. Remove it before its socket is closed. */
client *client_add(lane *l, int socket, bool is_surplus);
void client_remove(lane *l, client *c);
bool client_is_surplus(const client *c);

/* On the lane's thread. */
void client_enter(client *c, client_phase phase);
void patience_tick(http_server *server);

/* tally.c */

/* A lane's counts, from mem_zeroed. */
atomic_size_t *tally_new(size_t route_count);
void tally_reply(const exchange *x);

/* listener.c */
void listener_raise_file_limit(const http_server *server);
[[nodiscard]] err_code listener_start(http_server *server, err_info *err);
void listener_stop(http_server *server);

/* How many connections may be open: the setting, and a few more that are told of it. */
size_t listener_capacity(const http_server *server);

/* request.c: libmicrohttpd's callbacks, with a lane as their context. */
enum MHD_Result request_advance(void *context, struct MHD_Connection *connection, const char *url,
                                const char *method, const char *version, const char *piece,
                                size_t *piece_size, void **state);
void request_end(void *context, struct MHD_Connection *connection, void **state,
                 enum MHD_RequestTerminationCode reason);

/* dispatch.c */

/* Runs the route's handler. Gives whether the outcome is known; if not, the connection is suspended and is
 * resumed once it is. */
bool dispatch_start(exchange *x);

/* Each passes a suspended exchange to the pool, for its handler or another step. If that fails, it resumes
 * the connection with the failure as its outcome. */
void dispatch_handler(exchange *x);
void dispatch_step(exchange *x, void (*step)(exchange *x));

/* long_poll.c */

/* Gives the exchange to the table, unless it should run again at once. */
bool long_poll_park(exchange *x, bool was_over);
void long_poll_leave(exchange *x);
void long_poll_tick(http_server *server);

/* reply.c */
enum MHD_Result reply_send(exchange *x);

/* For a request that there is no memory to keep track of. */
enum MHD_Result reply_out_of_memory(struct MHD_Connection *connection);
void reply_log_failure(const exchange *x, const char *event, unsigned status);

/* stream.c. Null when out of memory. */
struct MHD_Response *stream_response(exchange *x);

#endif
