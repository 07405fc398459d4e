/* Slow clients and overload. Each test takes seconds, so it runs its clients side by side. */
#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/mem.h"
#include "support/loopback.h"

#define UPLOAD "PUT /upload HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n"

static atomic_bool is_released;
static atomic_size_t held_calls;

static err_code measure(http_call *call, err_info *err)
{
    buffer_printf(&call->reply, "%zu", call->body.size);
    return buffer_status(&call->reply, err);
}

static err_code hold(http_call *call, err_info *err)
{
    held_calls++;
    while (!is_released)
        usleep(1000);
    return measure(call, err);
}

static err_code tell_thread(http_call *call, err_info *err)
{
    if (call->is_inline && http_defer_if_idle(call))
        return ERR_OK;
    buffer_append_string(&call->reply, call->is_inline ? "inline" : "pooled");
    return buffer_status(&call->reply, err);
}

static err_code park(http_call *call, err_info *err)
{
    http_watch(call, "release");
    return is_released ? measure(call, err) : http_park(call, monotonic_seconds() + 60, park, err);
}

static err_code produce_filler([[maybe_unused]] void *context, buffer *out, err_info *err)
{
    buffer_printf(out, "%65536s", "");
    return buffer_status(out, err);
}

static err_code stream_for_ever(http_call *call, [[maybe_unused]] err_info *err)
{
    http_stream(call, produce_filler, nullptr);
    return ERR_OK;
}

static err_code reply_at_length(http_call *call, err_info *err)
{
    for (size_t i = 0; i < 256; i++)
        TRY(produce_filler(nullptr, &call->reply, err));
    return ERR_OK;
}

static const http_route routes[] = {
    {"PUT", "/upload", measure, .body = BODY_UPLOAD},
    {"GET", "/quick", measure, .try_inline = true},
    {"GET", "/either", tell_thread, .try_inline = true},
    {"GET", "/held", hold, .try_inline = false},
    {"GET", "/parked", park, .try_inline = false},
    {"GET", "/endless", stream_for_ever, .try_inline = false},
    {"GET", "/long", reply_at_length, .try_inline = false},
};

static http_server *start_impatient()
{
    config settings = loopback_config();
    settings.header_timeout = settings.transfer_window = 1;
    settings.min_transfer_rate = KIB(1);
    return loopback_start(settings, routes, COUNT_OF(routes));
}

static int open_with(const char *text)
{
    int client = wire_open();
    wire_send(client, "%s", text);
    return client;
}

static int asking(const char *request)
{
    int client = wire_open();
    wire_ask(client, request, "", "");
    return client;
}

static bool is_dropped(int client)
{
    return poll(&(struct pollfd){.fd = client, .events = POLLRDHUP}, 1, 0) > 0;
}

/* Sends each a byte, and gives whether all have been dropped. */
static bool drip(const int *clients, size_t count)
{
    size_t dropped = 0;
    usleep(50000);
    for (size_t i = 0; i < count; i++) {
        send(clients[i], "x", 1, MSG_NOSIGNAL);
        dropped += is_dropped(clients[i]);
    }
    return dropped == count;
}

START_TEST(slow_clients_are_dropped_and_hold_nothing)
{
    start_impatient();
    const char *upload = arena_printf(test_arena, UPLOAD, MIB(10));
    size_t at_rest = mem_in_use();
    int idle[] = {wire_open(), asking("GET /endless"), asking("GET /long"),
                  open_with("GET /endless HTTP/1.0\r\n\r\n")};
    int dripping[] = {asking("GET /quick"), open_with("GET /quick HTTP/1.1\r\nX: "), open_with(upload)};
    assert_wire_ok(wire_read(dripping[0]), "0");
    wire_send(dripping[0], "GET /quick HTTP/1.1\r\nX: ");
    wire_send_filler(dripping[2], MIB(1));

    assert_eventually(drip(dripping, COUNT_OF(dripping)));
    assert_eventually(mem_in_use() == at_rest);
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        assert_eventually(is_dropped(idle[i]));
        ck_assert(!wire_read(idle[i]).is_whole);
    }
}
END_TEST

START_TEST(waiting_resting_and_steady_clients_stay)
{
    http_server *server = start_impatient();
    int resting = asking("GET /quick"), held = asking("GET /held"), parked = asking("GET /parked");
    int reading = asking("GET /endless"), sending = wire_open();
    assert_wire_ok(wire_read(resting), "0");
    wire_send(sending, UPLOAD, KIB(36));
    for (size_t i = 0; i < 36; i++) {
        static char block[KIB(64)];
        usleep(100000);
        wire_send_filler(sending, KIB(1));
        ck_assert_int_eq(recv(reading, block, sizeof block, MSG_WAITALL), sizeof block);
    }
    ck_assert(!is_dropped(reading));
    close(reading);
    assert_wire_ok(wire_read(sending), "36864");
    is_released = true;
    http_wake(server, nullptr);
    assert_wire_ok(wire_read(held), "0");
    assert_wire_ok(wire_read(parked), "0");
    wire_ask(resting, "GET /quick", "", "");
    assert_wire_ok(wire_read(resting), "0");
}
END_TEST

START_TEST(clients_that_vanish_hold_nothing)
{
    loopback_start(loopback_config(), routes, COUNT_OF(routes));
    const char *upload = arena_printf(test_arena, UPLOAD "x", MIB(10));
    size_t at_rest = mem_in_use();
    int reader = asking("GET /endless"), sender = open_with(upload);
    ck_assert_int_eq(wire_read_head(reader).status, 200);
    close(reader);
    send(sender, "x", 1, MSG_MORE); /* So that the close comes together with data. */
    close(sender);
    assert_wire_ok(wire_get("/quick"), "0");
    assert_eventually(mem_in_use() == at_rest);
}
END_TEST

START_TEST(a_full_queue_refuses_only_what_needs_a_thread)
{
    config settings = loopback_config();
    settings.max_waiting_requests = 2;
    loopback_start(settings, routes, COUNT_OF(routes));
    int first = asking("GET /held"), second = asking("GET /held");
    assert_eventually(held_calls == 2);
    wire_reply refused = wire_get("/held");
    assert_wire_problem(refused, 503, "--max-waiting-requests");
    assert_wire_header(refused, "Retry-After: 1");
    assert_wire_ok(wire_get("/quick"), "0");
    assert_wire_ok(wire_get("/either"), "inline");
    is_released = true;
    assert_wire_ok(wire_read(first), "0");
    assert_wire_ok(wire_read(second), "0");
    assert_eventually(wire_get("/held").status == 200);
    assert_eventually(strcmp(wire_get("/either").body, "pooled") == 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, slow_clients_are_dropped_and_hold_nothing);
    tcase_add_test(tests, waiting_resting_and_steady_clients_stay);
    tcase_add_test(tests, clients_that_vanish_hold_nothing);
    tcase_add_test(tests, a_full_queue_refuses_only_what_needs_a_thread);
}
