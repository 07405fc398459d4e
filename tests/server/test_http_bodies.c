#include <sys/socket.h>
#include <unistd.h>

#include "base/mem.h"
#include "support/loopback.h"

#define UPLOAD "PUT /upload HTTP/1.1\r\nHost: localhost\r\n"
#define SPEC "POST /spec HTTP/1.1\r\nHost: localhost\r\n"

static err_code measure(http_call *call, [[maybe_unused]] err_info *err)
{
    buffer_printf(&call->reply, "%zu%s", call->body.size, call->is_inline ? " inline" : "");
    return ERR_OK;
}

static err_code echo(http_call *call, err_info *err)
{
    span body;
    TRY(spool_view(&call->body, 0, call->body.size, nullptr, &body, err));
    buffer_append(&call->reply, body.data, body.size);
    return ERR_OK;
}

static err_code name_thread(http_call *call, [[maybe_unused]] err_info *err)
{
    buffer_printf(&call->reply, "%d", gettid());
    return ERR_OK;
}

static const http_route routes[] = {
    {"POST", "/spec", echo, .body = BODY_SPEC},
    {"POST", "/predict", echo, .body = BODY_PREDICT, .try_inline = true},
    {"PUT", "/upload", measure, .body = BODY_UPLOAD, .try_inline = true},
    {"GET", "/thread", name_thread, .try_inline = true},
};

static void start(config settings)
{
    loopback_start(settings, routes, COUNT_OF(routes));
}

static const char *digits(int count)
{
    return arena_printf(test_arena, "%0*d", count, 7);
}

START_TEST(each_limit_is_exact_and_named)
{
    start(loopback_config());
    assert_wire_ok(wire_call("POST /spec", "", digits(100)), digits(100));
    assert_wire_problem(wire_call("POST /spec", "", digits(101)), 413, "--max-spec-size");
    assert_wire_ok(wire_call("POST /predict", "", digits(1000)), digits(1000));
    assert_wire_problem(wire_call("POST /predict", "", digits(1001)), 413, "--max-predict-size");
}
END_TEST

START_TEST(chunks_are_joined_and_counted)
{
    start(loopback_config());
    int client = wire_open();
    wire_send(client, SPEC "Transfer-Encoding: chunked\r\n\r\n64\r\n%s\r\n1\r\nx\r\n1\r\ny\r\n0\r\n\r\n",
              digits(100));
    assert_wire_problem(wire_read(client), 413, "--max-spec-size");
    wire_send(client, SPEC "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n");
    assert_wire_ok(wire_read(client), "abc");
    close(client);
}
END_TEST

START_TEST(a_client_that_is_still_sending_sees_its_refusal)
{
    start(loopback_config());
    int client = wire_open();
    wire_send(client, SPEC "Content-Length: %zu\r\n\r\n", MIB(20));
    wire_send_filler(client, MIB(20));
    assert_wire_problem(wire_read(client), 413, "--max-spec-size");
    close(client);
}
END_TEST

START_TEST(a_refused_chunked_body_is_read_to_its_end)
{
    start(loopback_config());
    int client = wire_open();
    wire_send(client, SPEC "Transfer-Encoding: chunked\r\n\r\n%zx\r\n", MIB(100));
    wire_send_filler(client, MIB(100));
    wire_send(client, "\r\n0\r\n\r\n");
    assert_wire_problem(wire_read(client), 413, "--max-spec-size");
    close(client);
}
END_TEST

START_TEST(a_huge_body_is_refused_at_once_and_reset_only_later)
{
    start(loopback_config());
    int client = wire_open();
    wire_send(client, SPEC "Content-Length: %zu\r\n\r\n", GIB(1));
    assert_wire_problem(wire_read(client), 413, "--max-spec-size");
    for (size_t i = 0; i < 10; i++) {
        usleep(10000);
        ck_assert_int_eq(send(client, "x", 1, MSG_NOSIGNAL), 1);
    }
    assert_eventually(send(client, "x", 1, MSG_NOSIGNAL) < 0);
    close(client);
}
END_TEST

START_TEST(some_refusals_need_no_body_and_end_the_connection)
{
    static const struct {
        const char *head;
        int status;
        const char *words;
    } cases[] = {
        {SPEC "Content-Length: 101\r\nExpect: 100-continue", 413, "--max-spec-size"},
        {UPLOAD "Content-Length: 2000000000", 413, "--max-upload-size"},
        {SPEC "Content-Length: 1\r\nContent-Length: 2", 400, "two different"},
        {SPEC "Content-Length: 1\r\nTransfer-Encoding: chunked", 400, "not both"},
    };
    start(loopback_config());
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int client = wire_open();
        wire_send(client, "%s\r\n\r\n", cases[i].head);
        assert_wire_problem(wire_read(client), cases[i].status, cases[i].words);
        ck_assert(wire_ends(client));
        close(client);
    }
}
END_TEST

/* libmicrohttpd 1.0 refuses this itself, with a page of its own. */
START_TEST(a_transfer_encoding_other_than_chunked_is_refused)
{
    start(loopback_config());
    int client = wire_open();
    wire_send(client, SPEC "Transfer-Encoding: gzip, chunked\r\n\r\n");
    wire_reply refusal = wire_read(client);
    ck_assert_int_eq(refusal.status, 400);
    ck_assert_ptr_nonnull(strstr(refusal.body, "Transfer-Encoding"));
    ck_assert(wire_ends(client));
    close(client);
}
END_TEST

START_TEST(a_body_on_disk_is_handled_on_the_pool)
{
    start(loopback_config());
    mem_set_limit(MIB(8));
    int client = wire_open();
    wire_send(client, UPLOAD "Content-Length: 500000\r\n\r\n");
    wire_send_filler(client, 500000);
    assert_wire_ok(wire_read(client), "500000 inline");
    wire_send(client, UPLOAD "Content-Length: 20000000\r\n\r\n");
    wire_send_filler(client, 20000000);
    assert_wire_ok(wire_read(client), "20000000");
    close(client);
}
END_TEST

START_TEST(a_bare_claim_holds_little_and_a_vanished_client_nothing)
{
    start(loopback_config());
    size_t at_rest = mem_in_use();
    int client = wire_open();
    wire_send(client, UPLOAD "Content-Length: 100000000\r\n\r\nx");
    assert_eventually(mem_in_use() > at_rest + KIB(100));
    ck_assert_uint_lt(mem_in_use(), at_rest + MIB(1));
    wire_send_filler(client, MIB(1));
    close(client);
    assert_eventually(mem_in_use() == at_rest);
}
END_TEST

START_TEST(any_failed_allocation_is_a_503)
{
    start(loopback_config());
    size_t at_rest = mem_in_use();
    for (size_t nth = 1;; nth++) {
        mem_fail_nth(nth);
        wire_reply r = wire_call("POST /spec", "", "");
        bool outlasted = mem_failure_pending();
        mem_fail_nth(0);
        assert_eventually(mem_in_use() == at_rest);
        if (outlasted) {
            ck_assert_uint_gt(nth, 3);
            assert_wire_ok(r, "");
            return;
        }
        assert_wire_problem(r, 503, "--memory-limit");
    }
}
END_TEST

START_TEST(connections_are_spread_evenly_up_to_the_limit)
{
    int clients[8];
    config settings = loopback_config();
    settings.max_connections = COUNT_OF(clients);
    start(settings);
    const char *first = nullptr;
    size_t with_first = 0;
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = wire_open();
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        wire_ask(clients[i], "GET /thread", "", "");
        const char *thread = wire_read(clients[i]).body;
        first = first ? first : thread;
        with_first += strcmp(thread, first) == 0;
    }
    ck_assert_uint_eq(with_first, COUNT_OF(clients) / settings.threads);
    assert_wire_problem(wire_get("/thread"), 503, "--max-connections");
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        close(clients[i]);
    assert_eventually(wire_get("/thread").status == 200);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_limit_is_exact_and_named);
    tcase_add_test(tests, chunks_are_joined_and_counted);
    tcase_add_test(tests, a_client_that_is_still_sending_sees_its_refusal);
    tcase_add_test(tests, a_refused_chunked_body_is_read_to_its_end);
    tcase_add_test(tests, a_huge_body_is_refused_at_once_and_reset_only_later);
    tcase_add_test(tests, some_refusals_need_no_body_and_end_the_connection);
    tcase_add_test(tests, a_transfer_encoding_other_than_chunked_is_refused);
    tcase_add_test(tests, a_body_on_disk_is_handled_on_the_pool);
    tcase_add_test(tests, a_bare_claim_holds_little_and_a_vanished_client_nothing);
    tcase_add_test(tests, any_failed_allocation_is_a_503);
    tcase_add_test(tests, connections_are_spread_evenly_up_to_the_limit);
}
