/* Turns the outcome of a call into a response. */
#include <assert.h>
#include <strings.h>

#include "base/log.h"
#include "server/http/internal.h"
#include "server/problem.h"

#define PROBLEM_TYPE "application/problem+json"

static const char out_of_memory[] =
    "{\"status\":503,\"title\":\"Service Unavailable\",\"code\":\"out_of_memory\","
    "\"detail\":\"The server is out of memory. Try again shortly, or raise --memory-limit.\"}\n";

void http_add_header(http_call *call, const char *name, const char *value)
{
    exchange *x = exchange_of(call);
    size_t i = 0;
    while (i < x->header_count && strcasecmp(x->headers[i].name, name) != 0)
        i++;
    assert(i < MAX_REPLY_HEADERS);
    x->headers[i] = (name_value){name, value};
    x->header_count = size_max(x->header_count, i + 1);
}

/* Logs the pattern and not the path, which may hold a customer's id. */
void reply_log_failure(const exchange *x, const char *event, unsigned status)
{
    log_field fields[] = {
        {.name = "status", .number = status},
        {.name = "request", .text = x->id},
        {.name = "method", .text = x->method},
        {.name = "route", .text = x->match.route ? x->match.route->pattern : ""},
        {.name = "detail", .text = x->outcome != ERR_OK ? x->err.detail : ""},
    };
    log_level level = status == MHD_HTTP_SERVICE_UNAVAILABLE ? LOG_LEVEL_WARNING : LOG_LEVEL_ERROR;
    log_event(level, event, fields, COUNT_OF(fields));
}

/* The response borrows `body`. libmicrohttpd sends such a one together with its headers, in one write. */
static struct MHD_Response *plain_response(span body)
{
    return MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT);
}

static bool add_header(struct MHD_Response *response, const char *name, const char *value)
{
    return MHD_add_response_header(response, name, value) == MHD_YES;
}

static bool add_standard_headers(struct MHD_Response *response, unsigned status, const char *content_type)
{
    if (status == MHD_HTTP_NO_CONTENT)
        return true;
    if (status == MHD_HTTP_UNAUTHORIZED && !add_header(response, "WWW-Authenticate", "Bearer"))
        return false;
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE && !add_header(response, "Retry-After", "1"))
        return false;
    return add_header(response, "Content-Type", status >= 400 ? PROBLEM_TYPE : content_type) &&
           add_header(response, "X-Content-Type-Options", "nosniff");
}

static bool add_cors_headers(const exchange *x, struct MHD_Response *response)
{
    if (x->server->access.origins->count > 0 && !add_header(response, "Vary", "Origin"))
        return false;
    return !x->cors_origin ||
           (add_header(response, "Access-Control-Allow-Origin", x->cors_origin) &&
            add_header(response, "Access-Control-Expose-Headers", "Location, Retry-After, X-Request-Id"));
}

static bool add_headers(const exchange *x, struct MHD_Response *response)
{
    for (size_t i = 0; i < x->header_count; i++)
        if (!add_header(response, x->headers[i].name, x->headers[i].value))
            return false;
    if ((x->must_close || x->server->draining) && !add_header(response, "Connection", "close"))
        return false;
    return add_header(response, "X-Request-Id", x->id) && add_cors_headers(x, response) &&
           add_standard_headers(response, x->call.status, x->call.content_type);
}

/* Replaces whatever the handler had prepared. */
static void write_problem(exchange *x)
{
    http_call *call = &x->call;
    x->stream.produce = nullptr;
    x->header_count = 0;
    if (x->outcome == ERR_METHOD && x->match.allow)
        http_add_header(call, "Allow", x->match.allow);
    call->status = problem_status(x->outcome);
    buffer_destroy(&call->reply);
    call->reply = (buffer){};

    json_t *problem = problem_new(&x->err);
    if (problem)
        json_write(problem, &call->reply);
    else
        call->reply.failed = true;
    buffer_append_char(&call->reply, '\n');
    json_decref(problem);
}

/* Gives up the response, whether or not it `is_complete` enough to be sent. */
static enum MHD_Result queue(struct MHD_Connection *connection, unsigned status,
                             struct MHD_Response *response, bool is_complete)
{
    enum MHD_Result result = is_complete ? MHD_queue_response(connection, status, response) : MHD_NO;
    if (response)
        MHD_destroy_response(response);
    return result;
}

enum MHD_Result reply_out_of_memory(struct MHD_Connection *connection)
{
    unsigned status = MHD_HTTP_SERVICE_UNAVAILABLE;
    log_field fields[] = {{.name = "status", .number = status}, {.name = "detail", .text = "Out of memory."}};
    log_event(LOG_LEVEL_WARNING, "request_failed", fields, COUNT_OF(fields));
    struct MHD_Response *response = plain_response(span_of(out_of_memory));
    return queue(connection, status, response,
                 response && add_standard_headers(response, status, PROBLEM_TYPE));
}

enum MHD_Result reply_send(exchange *x)
{
    http_call *call = &x->call;
    if (x->outcome == ERR_OK)
        x->outcome = buffer_status(&call->reply, &x->err);
    if (x->outcome != ERR_OK)
        write_problem(x);
    tally_reply(x);
    client_enter(x->client, CLIENT_READS);
    if (call->reply.failed)
        return reply_out_of_memory(x->connection);
    if (call->status >= 500)
        reply_log_failure(x, "request_failed", call->status);

    struct MHD_Response *response =
        x->stream.produce ? stream_response(x) : plain_response(buffer_span(&call->reply));
    return queue(x->connection, call->status, response, response && add_headers(x, response));
}
