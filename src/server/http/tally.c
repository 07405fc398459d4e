/* Counts replies and their delays by route. Each lane has its own counts, and a scrape adds them up. */
#include "base/instant.h"
#include "base/mem.h"
#include "server/http/internal.h"
#include "server/prometheus.h"

static const unsigned statuses[] = {200, 201, 202, 204, 400, 401, 403, 404,
                                    405, 409, 413, 415, 422, 503, 507, 500};
static const double bounds[] = {0.0001, 0.0005, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60};

enum { STATUSES = COUNT_OF(statuses), BOUNDS = COUNT_OF(bounds) };
enum { FIRST_BUCKET = STATUSES, NANOSECONDS = FIRST_BUCKET + BOUNDS + 1, COUNTS_PER_ROUTE };

/* The last is for requests that match no route. */
atomic_size_t *tally_new(size_t route_count)
{
    return mem_zeroed((route_count + 1) * COUNTS_PER_ROUTE, sizeof(atomic_size_t));
}

/* Only the lane's thread writes. */
static void add(atomic_size_t *count, size_t more)
{
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + more,
                          memory_order_relaxed);
}

void tally_reply(const exchange *x)
{
    const http_setup *setup = &x->server->setup;
    size_t route = x->match.route ? (size_t)(x->match.route - setup->routes) : setup->route_count;
    atomic_size_t *counts = x->lane->tally + route * COUNTS_PER_ROUTE;
    double seconds = monotonic_seconds() - x->started;
    size_t status = 0, bucket = 0;
    while (status + 1 < STATUSES && statuses[status] != x->call.status)
        status++;
    while (bucket < BOUNDS && seconds > bounds[bucket])
        bucket++;
    add(&counts[status], 1);
    add(&counts[FIRST_BUCKET + bucket], 1);
    add(&counts[NANOSECONDS], (size_t)(seconds * 1e9));
}

static size_t total(const http_server *server, size_t route, size_t count)
{
    size_t sum = 0;
    for (size_t i = 0; i < server->lane_count; i++)
        sum += atomic_load_explicit(&server->lanes[i].tally[route * COUNTS_PER_ROUTE + count],
                                    memory_order_relaxed);
    return sum;
}

/* Leaves the braces open. */
static void begin_sample(const http_setup *setup, const char *name, size_t route, buffer *out)
{
    bool is_known = route < setup->route_count;
    buffer_printf(out, "kindred_%s{method=\"%s\",route=\"%s\"", name,
                  is_known ? setup->routes[route].method : "", is_known ? setup->routes[route].pattern : "");
}

static void write_delays(const http_server *server, size_t route, buffer *out)
{
    size_t counts[BOUNDS + 1], sum = 0;
    for (size_t bucket = 0; bucket <= BOUNDS; bucket++)
        counts[bucket] = sum += total(server, route, FIRST_BUCKET + bucket);
    if (sum == 0)
        return;
    for (size_t bucket = 0; bucket <= BOUNDS; bucket++) {
        begin_sample(&server->setup, "request_duration_seconds_bucket", route, out);
        if (bucket < BOUNDS)
            buffer_printf(out, ",le=\"%g\"} %zu\n", bounds[bucket], counts[bucket]);
        else
            buffer_printf(out, ",le=\"+Inf\"} %zu\n", sum);
    }
    begin_sample(&server->setup, "request_duration_seconds_sum", route, out);
    buffer_printf(out, "} %.9f\n", (double)total(server, route, NANOSECONDS) / 1e9);
    begin_sample(&server->setup, "request_duration_seconds_count", route, out);
    buffer_printf(out, "} %zu\n", sum);
}

void http_write_metrics(const http_call *call, buffer *out)
{
    const http_server *server = exchange_of(call)->server;
    metric_describe(out, "requests_total", "counter", "Replies, by route and status.");
    for (size_t route = 0; route <= server->setup.route_count; route++) {
        for (size_t status = 0; status < STATUSES; status++) {
            size_t count = total(server, route, status);
            if (count == 0)
                continue;
            begin_sample(&server->setup, "requests_total", route, out);
            buffer_printf(out, ",status=\"%u\"} %zu\n", statuses[status], count);
        }
    }
    metric_describe(out, "request_duration_seconds", "histogram", "From a request's headers to its reply's.");
    for (size_t route = 0; route <= server->setup.route_count; route++)
        write_delays(server, route, out);
    metric_write(out, "connections", "gauge", "Open connections.", server->connections);
    metric_write(out, "pooled_requests", "gauge", "Requests that have or wait for a pool thread.",
                 server->pool_tasks);
}
