#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"
#include "support/loopback.h"

enum { LINE_SIZE = 10 };

typedef struct {
    const http_call *call;
    size_t next, end;
    bool fails;
} counter;

static atomic_size_t lines_made;

static err_code count_up(void *context, buffer *out, err_info *err)
{
    counter *c = context;
    if (c->call->is_inline || (c->fails && c->next == c->end))
        return err_set(err, ERR_CORRUPT, "The count broke off.");
    for (size_t i = 0; i < 1000 && c->next < c->end; i++, lines_made++)
        buffer_printf(out, "%0*zu\n", LINE_SIZE - 1, c->next++);
    return ERR_OK;
}

static err_code stream(http_call *call, err_info *err)
{
    counter *c = arena_array(call->arena, 1, sizeof *c);
    if (!c)
        return err_nomem(err);
    *c = (counter){call, 1, strtoul(call->captures[0], nullptr, 10), http_option(call, "fail") != nullptr};
    buffer_append_string(&call->reply, "000000000\n");
    http_stream(call, count_up, c);
    return ERR_OK;
}

static const char *const options[] = {"fail", nullptr};

static const http_route routes[] = {
    {"GET", "/pool/{lines}", stream, .options = options},
    {"GET", "/inline/{lines}", stream, .options = options, .try_inline = true},
};

static int start_and_connect()
{
    loopback_start(loopback_config(), routes, COUNT_OF(routes));
    return wire_open();
}

static void assert_counts_to(wire_reply r, size_t lines)
{
    ck_assert(r.status == 200 && r.is_whole);
    ck_assert_uint_eq(r.size, lines * LINE_SIZE);
    size_t right = 0;
    while (right < lines && strtoul(r.body + right * LINE_SIZE, nullptr, 10) == right)
        right++;
    ck_assert_uint_eq(right, lines);
}

START_TEST(streams_arrive_whole_and_keep_the_connection)
{
    int client = start_and_connect();
    wire_ask(client, "GET /pool/200000", "", "");
    assert_counts_to(wire_read(client), 200000);
    wire_ask(client, "GET /inline/200000", "", "");
    assert_counts_to(wire_read(client), 200000);
    wire_ask(client, "GET /inline/1", "", "");
    assert_counts_to(wire_read(client), 1);
    wire_send(client, "GET /pool/200000 HTTP/1.0\r\n\r\n");
    assert_counts_to(wire_read(client), 200000);
    close(client);
}
END_TEST

START_TEST(a_failed_stream_is_visibly_cut)
{
    static const char *const endings[] = {"HTTP/1.1\r\nHost: localhost",
                                          "HTTP/1.1\r\nHost: localhost\r\nConnection: close", "HTTP/1.0"};
    close(start_and_connect());
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        int client = wire_open();
        wire_send(client, "GET /pool/100000?fail %s\r\n\r\n", endings[i]);
        wire_reply r = wire_read(client);
        ck_assert_msg(r.status == 200 && !r.is_whole, "%s looks whole", endings[i]);
        close(client);
    }
}
END_TEST

START_TEST(head_produces_nothing)
{
    int client = start_and_connect();
    wire_ask(client, "HEAD /pool/1000", "", "");
    wire_reply r = wire_read_head(client);
    ck_assert_int_eq(r.status, 200);
    assert_wire_header(r, "Connection: close");
    ck_assert_uint_eq(lines_made, 0);
    close(client);
}
END_TEST

START_TEST(a_stream_waits_for_its_client_and_ends_with_it)
{
    loopback_start(loopback_config(), routes, COUNT_OF(routes));
    size_t at_rest = mem_in_use(); /* Before connecting, since a connection holds memory. */
    int client = wire_open();
    wire_ask(client, "GET /pool/900000000", "", "");
    assert_eventually(lines_made > 0);
    for (size_t before = 0; before != lines_made; usleep(50000))
        before = lines_made;
    ck_assert_uint_lt(lines_made * LINE_SIZE, MIB(64));
    ck_assert_uint_lt(mem_in_use(), at_rest + MIB(4));
    close(client);
    assert_eventually(mem_in_use() == at_rest);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, streams_arrive_whole_and_keep_the_connection);
    tcase_add_test(tests, a_failed_stream_is_visibly_cut);
    tcase_add_test(tests, head_produces_nothing);
    tcase_add_test(tests, a_stream_waits_for_its_client_and_ends_with_it);
}
