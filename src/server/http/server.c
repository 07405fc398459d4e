/* Starting and stopping. */
#include <math.h>

#include "base/instant.h"
#include "base/log.h"
#include "base/mem.h"
#include "server/http/internal.h"

static err_code start_parts(http_server *server, err_info *err)
{
    const config *settings = server->setup.config;
    if (!address_parse(span_of(settings->listen), true, &server->address))
        return err_field(err, "--listen",
                         "--listen must be an address and a port, such as 127.0.0.1:8080, localhost:8080, "
                         "0.0.0.0:8080 or [::1]:8080, not '%.*s'.",
                         QUOTED(span_of(settings->listen)));
    TRY(access_init(&server->setup, &server->address, &server->access, err));

    server->lanes = mem_zeroed(settings->threads, sizeof *server->lanes);
    if (!server->lanes)
        return err_nomem(err);
    listener_raise_file_limit(server);
    for (; server->lane_count < settings->threads; server->lane_count++)
        TRY(lane_start(&server->lanes[server->lane_count], server, err));
    return listener_start(server, err);
}

err_code http_start(const http_setup *setup, http_server **out, err_info *err)
{
    http_server *server = mem_zeroed(1, sizeof *server);
    if (!server)
        return err_nomem(err);
    server->setup = *setup;
    server->listener = -1;
    pthread_mutex_init(&server->polls.lock, nullptr);
    pthread_mutex_init(&server->refused.lock, nullptr);
    err_code code = start_parts(server, err);
    if (code != ERR_OK) {
        http_stop(server);
        return code;
    }

    char url[ADDRESS_TEXT_MAX];
    address_format_url(&server->address, url);
    log_event(LOG_LEVEL_INFO, "listening", &(log_field){.name = "address", .text = url}, 1);
    *out = server;
    return ERR_OK;
}

unsigned http_port(const http_server *server)
{
    return address_port(&server->address);
}

void http_tick(http_server *server)
{
    long_poll_tick(server);
    patience_tick(server);
    lingering_close_due(&server->refused, monotonic_seconds());
}

/* libmicrohttpd's own way, MHD_quiesce_daemon, races with its threads. */
bool http_drain(http_server *server)
{
    server->draining = true;
    http_tick(server);
    for (size_t i = 0; i < server->lane_count; i++)
        if (server->lanes[i].open_calls > 0)
            return false;
    return server->pool_tasks == 0;
}

void http_stop(http_server *server)
{
    if (!server)
        return;
    listener_stop(server);
    for (size_t i = 0; i < server->lane_count; i++)
        lane_stop(&server->lanes[i]);
    lingering_close_due(&server->refused, INFINITY);
    pthread_mutex_destroy(&server->refused.lock);
    pthread_mutex_destroy(&server->polls.lock);
    mem_free(server->lanes);
    mem_free(server);
}
