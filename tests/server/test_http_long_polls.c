#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"
#include "support/loopback.h"

static http_server *server;
static atomic_bool has_news;
static atomic_size_t parkings;

static err_code look(http_call *call, err_info *err)
{
    http_watch(call, call->captures[0]);
    if (has_news || http_wait_is_over(call)) {
        buffer_append_string(&call->reply, has_news ? "news" : "nothing");
        return ERR_OK;
    }
    if (strcmp(call->captures[0], "early") == 0) {
        has_news = true;
        http_wake(server, "early");
    }
    TRY(http_park(call, *(double *)call->state, look, err));
    parkings++;
    return ERR_OK;
}

static err_code start_waiting(http_call *call, err_info *err)
{
    double deadline = monotonic_seconds() + strtod(call->captures[1], nullptr);
    call->state = arena_copy(call->arena, &deadline, 1, sizeof deadline);
    return call->state ? look(call, err) : err_nomem(err);
}

static const http_route routes[] = {{"GET", "/{topic}/{seconds}", start_waiting, .try_inline = false}};

static void start(size_t places)
{
    config settings = loopback_config();
    settings.max_long_polls = places;
    server = loopback_start(settings, routes, COUNT_OF(routes));
}

static int park(const char *request)
{
    size_t before = parkings;
    int client = wire_open();
    wire_ask(client, request, "", "");
    assert_eventually(parkings > before);
    return client;
}

static void assert_answer(int client, const char *body)
{
    assert_wire_ok(wire_read(client), body);
    close(client);
}

START_TEST(a_wake_reaches_its_own_topic)
{
    start(2);
    int first = park("GET /a/600");
    int second = park("GET /b/600");
    http_wake(server, "a");
    assert_eventually(parkings == 3);
    has_news = true;
    http_wake(server, "b");
    assert_answer(second, "news");
    has_news = false;
    http_wake(server, nullptr);
    assert_eventually(parkings == 4);
    has_news = true;
    http_wake(server, "a");
    assert_answer(first, "news");
}
END_TEST

START_TEST(a_wake_between_watching_and_parking_is_not_lost)
{
    start(1);
    assert_wire_ok(wire_get("/early/600"), "news");
}
END_TEST

START_TEST(time_runs_out)
{
    start(1);
    assert_wire_ok(wire_get("/a/0"), "nothing");
    double began = monotonic_seconds();
    assert_wire_ok(wire_get("/a/0.15"), "nothing");
    ck_assert_double_ge(monotonic_seconds() - began, 0.15);
}
END_TEST

START_TEST(the_table_holds_more_than_the_pool_and_then_refuses)
{
    int clients[20];
    start(COUNT_OF(clients));
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = park("GET /a/600");
    assert_wire_problem(wire_get("/a/600"), 503, "--max-long-polls");
    has_news = true;
    http_wake(server, "a");
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        assert_answer(clients[i], "news");
}
END_TEST

START_TEST(a_vanished_client_gives_up_its_place)
{
    start(1);
    size_t at_rest = mem_in_use();
    close(park("GET /a/600"));
    assert_eventually(mem_in_use() == at_rest);
    assert_wire_ok(wire_get("/a/0"), "nothing");
}
END_TEST

START_TEST(draining_answers_the_parked_and_refuses_the_new)
{
    start(1);
    int client = park("GET /a/600");
    assert_eventually(http_drain(server));
    assert_answer(client, "nothing");
    wire_reply r = wire_get("/a/0");
    assert_wire_problem(r, 503, "stopping");
    assert_wire_header(r, "Connection: close");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_wake_reaches_its_own_topic);
    tcase_add_test(tests, a_wake_between_watching_and_parking_is_not_lost);
    tcase_add_test(tests, time_runs_out);
    tcase_add_test(tests, the_table_holds_more_than_the_pool_and_then_refuses);
    tcase_add_test(tests, a_vanished_client_gives_up_its_place);
    tcase_add_test(tests, draining_answers_the_parked_and_refuses_the_new);
}
