/* Runs handlers, on the connection's thread or on the pool. */
#include <assert.h>

#include "server/http/internal.h"

static void run_handler(exchange *x)
{
    x->next = NEXT_REPLY;
    x->outcome = x->handle(&x->call, &x->err);
    if (x->outcome != ERR_OK)
        x->next = NEXT_REPLY;
}

static void handle_on_pool(exchange *x)
{
    for (;;) {
        bool was_over = http_wait_is_over(&x->call);
        run_handler(x);
        if (x->next != NEXT_PARK)
            break;
        if (long_poll_park(x, was_over))
            return;
    }
    long_poll_leave(x);
    MHD_resume_connection(x->connection);
}

/* A call can end while this thread is still inside MHD_resume_connection, so http_drain waits for the task
 * as well. */
static void run_step(void *context)
{
    exchange *x = context;
    http_server *server = x->server;
    x->pool_step(x);
    server->pool_tasks--;
}

void dispatch_step(exchange *x, void (*step)(exchange *x))
{
    http_server *server = x->server;
    x->call.is_inline = false;
    x->pool_step = step;
    server->pool_tasks++;
    err_code code = workers_submit(server->setup.workers, run_step, x, &x->err);
    if (code != ERR_OK) {
        x->outcome = code;
        long_poll_leave(x);
        MHD_resume_connection(x->connection);
        server->pool_tasks--;
    }
}

void dispatch_handler(exchange *x)
{
    dispatch_step(x, handle_on_pool);
}

bool dispatch_start(exchange *x)
{
    x->handle = x->match.route->handle;
    if (x->match.route->try_inline && !x->call.body.on_disk) {
        x->call.is_inline = true;
        run_handler(x);
        if (x->next == NEXT_REPLY)
            return true;
    }
    size_t limit = x->server->setup.config->max_waiting_requests;
    if (x->server->pool_tasks >= limit && !x->is_admitted) {
        x->outcome = err_set(
            &x->err, ERR_UNAVAILABLE,
            "%zu requests are under way already. Try again shortly, or raise --max-waiting-requests.", limit);
        return true;
    }
    client_enter(x->client, CLIENT_WAITS);
    MHD_suspend_connection(x->connection);
    dispatch_handler(x);
    return false;
}

err_code http_defer(http_call *call)
{
    assert(call->is_inline);
    exchange_of(call)->next = NEXT_DEFER;
    call->reply.size = 0;
    return ERR_OK;
}

bool http_defer_if_idle(http_call *call)
{
    exchange *x = exchange_of(call);
    const http_setup *setup = &x->server->setup;
    x->is_admitted =
        x->server->pool_tasks < setup->config->max_waiting_requests && workers_have_room(setup->workers);
    return x->is_admitted && http_defer(call) == ERR_OK;
}
