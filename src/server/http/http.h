/* The HTTP server. It owns routing, access, body limits and error replies; handlers see only a call. */
#ifndef SERVER_HTTP_HTTP_H
#define SERVER_HTTP_HTTP_H

#include "base/arena.h"
#include "base/spool.h"
#include "server/config.h"
#include "server/keyring.h"
#include "server/workers.h"

typedef struct http_server http_server;
typedef struct http_call http_call;

/* Fills in the call's reply. An error replaces the reply with a problem. */
typedef err_code http_handler(http_call *call, err_info *err);

enum { HTTP_MAX_CAPTURES = 4 };

/* One request and its reply. Everything in it lasts until the reply has been sent. */
struct http_call {
    void *context; /* The one that the server was started with. */
    arena *arena;
    const char *path;                        /* As it was sent, still percent-encoded. */
    const char *captures[HTTP_MAX_CAPTURES]; /* The pattern's {parts}, decoded: valid UTF-8 with no NUL. */
    const name_value *options;               /* The query, decoded likewise; a bare key has the value "". */
    size_t option_count;
    spool body;
    bool is_inline; /* On an HTTP thread, where the handler must neither block nor take long. */
    void *state;    /* The handler's own, kept over http_defer and http_park. */

    unsigned status;          /* 200 at first. */
    const char *content_type; /* "application/json" at first. */
    buffer reply;
};

/* Which limit applies. */
typedef enum { BODY_NONE, BODY_SPEC, BODY_PREDICT, BODY_UPLOAD, BODY_IMAGE } http_body;

typedef struct {
    const char *method;
    const char *pattern; /* "/v1/models/{model}/predict". The first that matches owns the path. */
    http_handler *handle;
    key_scope scope;
    http_body body;
    const char *const *options; /* The query keys allowed, ended by null; "where.*" allows a prefix. */
    bool try_inline;            /* Otherwise the handler runs on the pool. */
} http_route;

typedef struct {
    const config *config;
    workers *workers;
    const http_route *routes;
    size_t route_count;
    const char *spool_directory;
    void *context;
    keyring *keys; /* Those besides the admin's. */
} http_setup;

/* Listens, and logs the address (with the real port, if 0 was asked for) as the event "listening". */
[[nodiscard]] err_code http_start(const http_setup *setup, http_server **out, err_info *err);

unsigned http_port(const http_server *server);

/* Call it a few times a second: it ends the parked calls whose time is up, and drops slow clients. */
void http_tick(http_server *server);

/* From now on new calls get 503 and parked ones run as if their time were up. Gives whether every call has
 * been answered; call it again until then. */
bool http_drain(http_server *server);

/* Only once http_drain has given true. */
void http_stop(http_server *server);

/* For handlers. */

/* Null when absent. */
const char *http_header(const http_call *call, const char *name);
const char *http_option(const http_call *call, const char *name);

/* Adds a header to the reply. Both strings must last as long as the call. */
void http_add_header(http_call *call, const char *name, const char *value);

/* Appends the counts of requests, in Prometheus's format. */
void http_write_metrics(const http_call *call, buffer *out);

/* An inline handler that finds its work too slow returns this, and is called again on the pool. */
[[nodiscard]] err_code http_defer(http_call *call);

/* The same only if a thread is free, and then the call is not refused. Gives whether it did defer. */
[[nodiscard]] bool http_defer_if_idle(http_call *call);

/* A long poll, which holds no thread while it waits. A handler on the pool calls http_watch, then looks at
 * the state, and if there is no answer yet returns http_park. `next` runs on the pool after any http_wake of
 * the topic since the watch, or at the `deadline` (in monotonic_seconds); it may watch and park again. */
void http_watch(http_call *call, const char *topic);
[[nodiscard]] err_code http_park(http_call *call, double deadline, http_handler *next, err_info *err);

/* Whether a parked call's time is up, or the server is draining. */
bool http_wait_is_over(const http_call *call);

/* Any thread may wake. A null topic wakes all. */
void http_wake(http_server *server, const char *topic);

/* Sends `reply` and then whatever `produce` appends to `out`, until it appends nothing. It runs on the pool,
 * as fast as the client reads. If it fails, the connection is cut without the closing chunk. */
typedef err_code http_producer(void *context, buffer *out, err_info *err);
void http_stream(http_call *call, http_producer *produce, void *context);

#endif
