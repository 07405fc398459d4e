/* The life of a request. libmicrohttpd calls in once for the headers, once for each piece of the body, and
 * then until there is a reply. A reply from the first call closes the connection, and none can be given in
 * the middle of a body, so a refusal is mostly noted and sent at the end. */
#include "base/instant.h"
#include "server/http/internal.h"

/* How much of a refused body is read and dropped. A client that is still sending when the connection closes
 * sees a broken pipe in place of the refusal. A body that is declared larger is refused at once; a chunked
 * one, whose end is not known, is read on for a while. */
constexpr size_t DISCARD_LIMIT = MIB(64);
constexpr double DISCARD_SECONDS = 30.0;

/* How much of a body must have come before the rest of its declared size is set aside. */
constexpr size_t EARNEST_SIZE = KIB(256);

static err_code check_size(const exchange *x, size_t size, err_info *err)
{
    const config *settings = x->server->setup.config;
    size_t limit = settings->max_spec_size;
    const char *flag = "--max-spec-size";
    if (x->match.route->body == BODY_PREDICT) {
        limit = settings->max_predict_size;
        flag = "--max-predict-size";
    } else if (x->match.route->body == BODY_UPLOAD) {
        limit = settings->max_upload_size;
        flag = "--max-upload-size";
    } else if (x->match.route->body == BODY_IMAGE) {
        limit = settings->max_image_size;
        flag = "--max-image-size";
    }
    if (size > limit)
        return err_set(err, ERR_TOO_LARGE, "The body is over the limit of %zu bytes. Send less, or raise %s.",
                       limit, flag);
    return ERR_OK;
}

/* Counts first and looks after, so that http_drain either sees the call or is seen by it. */
static err_code count_in(exchange *x, err_info *err)
{
    x->lane->open_calls++;
    if (x->server->draining) {
        x->lane->open_calls--;
        return err_set(err, ERR_UNAVAILABLE, "The server is stopping. Try again shortly.");
    }
    x->is_counted = true;
    if (client_is_surplus(x->client)) {
        x->must_close = true;
        return err_set(err, ERR_UNAVAILABLE,
                       "%zu connections are open already. Try again shortly, or raise --max-connections.",
                       x->server->setup.config->max_connections);
    }
    return ERR_OK;
}

/* The caller's own, if it is fit for a header and a log. */
static void name_request(exchange *x, span given)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:";
    if (given.size > 0 && given.size <= LONGEST_REQUEST_ID && strspn(given.data, allowed) == given.size) {
        memcpy(x->id, given.data, given.size);
        return;
    }
    uint64_t bits = rng_next(&x->lane->request_ids);
    sodium_bin2hex(x->id, sizeof x->id, (const unsigned char *)&bits, sizeof bits);
}

/* A browser sends no key with it. The request that follows is checked as any other. */
static err_code answer_preflight(exchange *x, const request_head *head, err_info *err)
{
    if (!x->cors_origin)
        return err_set(err, ERR_FORBIDDEN, "The Origin '%.*s' may not call. Name it in --cors-origin.",
                       QUOTED(head->origin));
    http_add_header(&x->call, "Access-Control-Allow-Methods", "GET, PUT, POST, PATCH, DELETE");
    http_add_header(&x->call, "Access-Control-Allow-Headers",
                    "Authorization, Content-Type, Content-Encoding, Idempotency-Key, X-Request-Id");
    http_add_header(&x->call, "Access-Control-Max-Age", "7200");
    x->call.status = MHD_HTTP_NO_CONTENT;
    x->is_handled = true;
    return ERR_OK;
}

/* A stranger does not learn which paths exist. */
static key_demand demand_of(const exchange *x)
{
    static const char about_a_model[] = "/v1/models/{model}";
    const http_route *route = x->match.route;
    if (!route)
        return (key_demand){.scope = SCOPE_PUBLIC};
    key_demand demand = {.scope = route->scope, .is_routed = true};
    if (strncmp(route->pattern, about_a_model, strlen(about_a_model)) == 0)
        demand.model = (span){x->call.captures[0], strcspn(x->call.captures[0], "@")};
    return demand;
}

/* All that can be decided without the body. */
static err_code admit(exchange *x, const request_head *head, err_info *err)
{
    if (access_admits_origin(&x->server->access, head->origin))
        x->cors_origin = head->origin.data;
    TRY(count_in(x, err));
    if (head->is_preflight && head->origin.data && strcmp(x->method, "OPTIONS") == 0)
        return answer_preflight(x, head, err);
    err_code routed = router_find(&x->server->setup, x->method, &x->call, &x->match, err);
    TRY(access_check(&x->server->access, head, demand_of(x), err));
    TRY(routed);
    if (x->match.route->scope != SCOPE_OPEN)
        TRY(keyring_check_fresh(x->server->setup.keys, x->started, err));
    TRY(router_read_options(x->match.route, x->connection, &x->call, err));
    return check_size(x, head->body_size, err);
}

static enum MHD_Result receive_head(exchange *x)
{
    request_head head;
    x->outcome = head_read(x->connection, &head, &x->err);
    name_request(x, head.request_id);
    if (x->outcome == ERR_OK) {
        x->declared_size = head.body_size;
        x->outcome = admit(x, &head, &x->err);
        if (x->outcome == ERR_OK || (!head.awaits_continue && head.body_size <= DISCARD_LIMIT))
            return MHD_YES;
        x->leaves_body_unread = head.body_size > DISCARD_LIMIT;
    }
    x->must_close = true;
    return reply_send(x);
}

static err_code keep_piece(exchange *x, span piece, err_info *err)
{
    spool *body = &x->call.body;
    size_t size = body->size + piece.size;
    TRY(check_size(x, size, err));
    if (body->size == 0 && x->declared_size > size)
        TRY(spool_expect(body, size_min(x->declared_size, EARNEST_SIZE), err));
    if (body->size <= EARNEST_SIZE && size > EARNEST_SIZE && x->declared_size > size)
        TRY(spool_expect(body, x->declared_size, err));
    return spool_append(body, piece, err);
}

static enum MHD_Result discard_piece(exchange *x, span piece)
{
    double now = monotonic_seconds();
    if (x->discarded_size == 0)
        x->discarding_since = now;
    x->discarded_size += piece.size;
    bool goes_on = x->discarded_size <= DISCARD_LIMIT || now - x->discarding_since < DISCARD_SECONDS;
    return goes_on ? MHD_YES : MHD_NO;
}

/* A route that takes no body ignores one, since many clients send "{}" with every POST. */
static enum MHD_Result receive_piece(exchange *x, span piece)
{
    if (x->outcome != ERR_OK || x->is_handled || x->match.route->body == BODY_NONE)
        return discard_piece(x, piece);
    x->outcome = keep_piece(x, piece, &x->err);
    return MHD_YES;
}

static enum MHD_Result answer(exchange *x)
{
    if (x->outcome == ERR_OK && !x->is_handled) {
        x->is_handled = true;
        if (!dispatch_start(x))
            return MHD_YES;
    }
    return reply_send(x);
}

static exchange *exchange_new(lane *l, struct MHD_Connection *connection, const char *method, const char *url)
{
    client *sender = connection_client(connection);
    arena *a = sender ? arena_new() : nullptr;
    exchange *x = a ? arena_zeroed(a, 1, sizeof *x) : nullptr;
    if (!x) {
        arena_free(a);
        return nullptr;
    }
    x->server = l->server;
    x->lane = l;
    x->connection = connection;
    x->client = sender;
    x->started = monotonic_seconds();
    x->method = method;
    x->call = (http_call){.context = l->server->setup.context,
                          .arena = a,
                          .path = url,
                          .body.directory = l->server->setup.spool_directory,
                          .status = MHD_HTTP_OK,
                          .content_type = "application/json"};
    return x;
}

static void exchange_free(void *context)
{
    exchange *x = context;
    lane *counted_in = x->is_counted ? x->lane : nullptr;
    spool_destroy(&x->call.body);
    buffer_destroy(&x->call.reply);
    arena_free(x->call.arena);
    if (counted_in)
        counted_in->open_calls--;
}

enum MHD_Result request_advance(void *context, struct MHD_Connection *connection, const char *url,
                                const char *method, const char *version, const char *piece,
                                size_t *piece_size, void **state)
{
    exchange *x = *state;
    if (!x) {
        *state = x = exchange_new(context, connection, method, url);
        if (!x)
            return reply_out_of_memory(connection);
        lane_count_call(x->lane, x->started);
        client_enter(x->client, CLIENT_SENDS);
        x->is_http_1_0 = strcmp(version, MHD_HTTP_VERSION_1_0) == 0;
        return receive_head(x);
    }
    if (*piece_size == 0)
        return answer(x);
    span bytes = {piece, *piece_size};
    *piece_size = 0;
    return receive_piece(x, bytes);
}

/* Comes for every request, also when the client has gone, and never while the connection is suspended. */
void request_end([[maybe_unused]] void *context, struct MHD_Connection *connection, void **state,
                 enum MHD_RequestTerminationCode reason)
{
    exchange *x = *state;
    *state = nullptr;
    if (!x)
        return;
    client_enter(x->client, CLIENT_ASKS);
    if (x->leaves_body_unread)
        lingering_add(&x->server->refused, connection_socket(connection));

    /* HTTP/1.0, which proxies still speak, has no closing chunk to leave out: only a reset shows a cut. */
    if (x->is_http_1_0 && x->stream.produce && reason != MHD_REQUEST_TERMINATED_COMPLETED_OK)
        socket_reset_on_close(connection_socket(connection));

    /* Closing a file of gigabytes would stall the other connections of this thread. */
    if (!x->call.body.on_disk ||
        workers_submit(x->server->setup.workers, exchange_free, x, &x->err) != ERR_OK)
        exchange_free(x);
}

const char *http_header(const http_call *call, const char *name)
{
    return MHD_lookup_connection_value(exchange_of(call)->connection, MHD_HEADER_KIND, name);
}
