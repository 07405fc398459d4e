/* Runs the HTTP room in the test's own process, on a route table of the test's, and talks to it over bare
 * sockets. One server at a time; it is drained and stopped at the end of the test. */
#ifndef TESTS_SUPPORT_LOOPBACK_H
#define TESTS_SUPPORT_LOOPBACK_H

#include "base/instant.h"
#include "server/http/http.h"
#include "support/suite.h"

/* Asserts that another thread makes `condition` true before long. */
#define assert_eventually(condition)                               \
    for (double give_up = monotonic_seconds() + 20; !(condition);) \
    ck_assert_msg(pause_until(give_up), "never so: %s", #condition)

/* Sleeps a moment, and gives whether there is time left. */
bool pause_until(double deadline);

/* Two threads, a free port and small limits. */
config loopback_config();

[[nodiscard]] err_code loopback_try_start(config settings, const http_route *routes, size_t count,
                                          http_server **out, err_info *err);
http_server *loopback_start(config settings, const http_route *routes, size_t count);

typedef struct {
    int status;       /* 0 if the connection closed first. */
    const char *head; /* Each line ends in CRLF. */
    const char *body; /* Followed by a NUL. */
    size_t size;
    bool is_whole;
} wire_reply;

int wire_open();
void wire_send(int client, const char *format, ...) PRINTF_LIKE(2);
void wire_send_filler(int client, size_t size);
wire_reply wire_read_head(int client);
wire_reply wire_read(int client);

/* Whether the server closes the connection with nothing more to say. */
bool wire_ends(int client);

/* Sends `request` ("GET /path") with `headers` (each ended by CRLF) and a body, and reads nothing. */
void wire_ask(int client, const char *request, const char *headers, const char *body);

/* A whole call on a connection of its own. */
wire_reply wire_call(const char *request, const char *headers, const char *body);
wire_reply wire_get(const char *path);

void assert_wire_ok(wire_reply r, const char *body);
void assert_wire_problem(wire_reply r, int status, const char *words);
void assert_wire_header(wire_reply r, const char *line);

#endif
