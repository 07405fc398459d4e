#include "support/loopback.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "server/http/address.h"

enum { POOL_THREADS = 4, LONGEST_HEAD = 4096 };

static struct {
    config settings;
    workers *pool;
    http_server *server;
    pthread_t loop;
    atomic_bool stopping;
} running;

bool pause_until(double deadline)
{
    usleep(500);
    return monotonic_seconds() < deadline;
}

config loopback_config()
{
    return (config){.listen = "127.0.0.1:0",
                    .threads = 2,
                    .max_spec_size = 100,
                    .max_predict_size = 1000,
                    .max_upload_size = GIB(1),
                    .max_connections = 100,
                    .max_long_polls = 10,
                    .idle_timeout = 30,
                    .max_waiting_requests = 100,
                    .header_timeout = 30,
                    .transfer_window = 60};
}

static bool tick([[maybe_unused]] void *context, [[maybe_unused]] bool stop_requested)
{
    http_tick(running.server);
    return !running.stopping;
}

static void *turn_loop(void *unused)
{
    workers_run(running.pool, tick, unused);
    return nullptr;
}

static void stop(void *server)
{
    assert_eventually(http_drain(server));
    running.stopping = true;
    raise(SIGINT); /* Saves waiting for the next tick. */
    pthread_join(running.loop, nullptr);
    http_stop(server);
    workers_free(running.pool);
}

err_code loopback_try_start(config settings, const http_route *routes, size_t count, http_server **out,
                            err_info *err)
{
    running.settings = settings;
    running.stopping = false;
    TRY(workers_new(POOL_THREADS, &running.pool, err));
    static keyring no_keys;
    keyring_init(&no_keys);
    http_setup setup = {&running.settings, running.pool, routes, count, test_directory(), .keys = &no_keys};
    err_code code = http_start(&setup, &running.server, err);
    if (code != ERR_OK) {
        workers_free(running.pool);
        return code;
    }
    ck_assert_int_eq(pthread_create(&running.loop, nullptr, turn_loop, nullptr), 0);
    *out = arena_adopt(test_arena, running.server, stop);
    return ERR_OK;
}

http_server *loopback_start(config settings, const http_route *routes, size_t count)
{
    http_server *server = nullptr;
    assert_ok(loopback_try_start(settings, routes, count, &server, &test_error));
    return server;
}

int wire_open()
{
    char text[ADDRESS_TEXT_MAX];
    snprintf(text, sizeof text, "%s:%u", running.settings.listen[0] == '[' ? "[::1]" : "127.0.0.1",
             http_port(running.server));
    address server;
    ck_assert(address_parse(span_of(text), true, &server));
    int client = socket(server.any.sa_family, SOCK_STREAM, 0);
    ck_assert(client >= 0 && connect(client, &server.any, address_size(&server)) == 0);
    return client;
}

void wire_send(int client, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int sent = vdprintf(client, format, arguments);
    va_end(arguments);
    ck_assert_int_ge(sent, 0);
}

void wire_send_filler(int client, size_t size)
{
    static char filler[KIB(64)];
    memset(filler, 'x', sizeof filler);
    while (size > 0) {
        ssize_t sent = write(client, filler, size_min(size, sizeof filler));
        ck_assert_int_gt(sent, 0);
        size -= (size_t)sent;
    }
}

/* Reads up to and with `ending`, and no further. */
static bool read_through(int client, const char *ending, char out[LONGEST_HEAD])
{
    size_t size = 0;
    while (size + 1 < LONGEST_HEAD && read(client, out + size, 1) == 1) {
        out[++size] = '\0';
        if (strstr(out, ending))
            return true;
    }
    return false;
}

/* The client keeps its replies in memory of its own, so that tests can count and fail the server's. */
static const char *keep(char *text)
{
    static char *kept[1024];
    static size_t count;
    ck_assert_ptr_nonnull(text);
    char **slot = &kept[count++ % COUNT_OF(kept)];
    free(*slot);
    return *slot = text;
}

wire_reply wire_read_head(int client)
{
    char head[LONGEST_HEAD];
    if (!read_through(client, "\r\n\r\n", head))
        return (wire_reply){.head = "", .body = ""};
    int status = (int)strtol(head + strlen("HTTP/1.1 "), nullptr, 10);
    return (wire_reply){.status = status, .head = keep(strdup(head)), .body = ""};
}

/* With `size` SIZE_MAX, it reads to the end and gives whether that was an orderly one. */
static bool copy_bytes(int client, size_t size, FILE *out)
{
    static char block[KIB(64)];
    for (size_t done = 0; done < size;) {
        ssize_t got = read(client, block, size_min(size - done, sizeof block));
        if (got <= 0)
            return got == 0 && size == SIZE_MAX;
        done += fwrite(block, 1, (size_t)got, out);
    }
    return true;
}

static bool copy_chunks(int client, FILE *out)
{
    char line[LONGEST_HEAD];
    while (read_through(client, "\r\n", line)) {
        size_t size = strtoul(line, nullptr, 16);
        if (!copy_bytes(client, size, out) || !read_through(client, "\r\n", line))
            return false;
        if (size == 0)
            return true;
    }
    return false;
}

wire_reply wire_read(int client)
{
    static const char length_header[] = "Content-Length: ";
    wire_reply r = wire_read_head(client);
    const char *length = strstr(r.head, length_header);
    char *body;
    FILE *out = open_memstream(&body, &r.size);
    ck_assert_ptr_nonnull(out);
    if (strstr(r.head, "Transfer-Encoding: chunked"))
        r.is_whole = copy_chunks(client, out);
    else if (length)
        r.is_whole = copy_bytes(client, strtoul(length + strlen(length_header), nullptr, 10), out);
    else
        r.is_whole = r.status == 204 || (r.status != 0 && copy_bytes(client, SIZE_MAX, out));
    fclose(out);
    r.body = keep(body);
    return r;
}

bool wire_ends(int client)
{
    char byte;
    return read(client, &byte, 1) <= 0;
}

void wire_ask(int client, const char *request, const char *headers, const char *body)
{
    const char *host = strncmp(headers, "Host:", strlen("Host:")) == 0 ? "" : "Host: localhost\r\n";
    wire_send(client, "%s HTTP/1.1\r\n%s%sContent-Length: %zu\r\n\r\n%s", request, host, headers,
              strlen(body), body);
}

wire_reply wire_call(const char *request, const char *headers, const char *body)
{
    int client = wire_open();
    wire_ask(client, request, headers, body);
    wire_reply r = wire_read(client);
    close(client);
    return r;
}

wire_reply wire_get(const char *path)
{
    char request[LONGEST_HEAD];
    snprintf(request, sizeof request, "GET %s", path);
    return wire_call(request, "", "");
}

void assert_wire_ok(wire_reply r, const char *body)
{
    ck_assert_msg(r.status == 200 && r.is_whole, "%s%.500s", r.head, r.body);
    ck_assert_str_eq(r.body, body);
}

void assert_wire_problem(wire_reply r, int status, const char *words)
{
    ck_assert_msg(r.status == status, "not %d: %s%s", status, r.head, r.body);
    assert_wire_header(r, "Content-Type: application/problem+json");
    json_t *problem = json_loads(r.body, 0, nullptr);
    const char *detail = json_string_value(json_object_get(problem, "detail"));
    ck_assert_msg(detail && strstr(detail, words), "%s lacks '%s'", r.body, words);
    ck_assert_int_eq(json_integer_value(json_object_get(problem, "status")), status);
    json_decref(problem);
}

void assert_wire_header(wire_reply r, const char *line)
{
    const char *found = strstr(r.head, line);
    ck_assert_msg(found && found[strlen(line)] == '\r', "%s lacks '%s'", r.head, line);
}
