/* Webhooks as their receivers see them. Every URL here is that of an inbox which the test holds. */
#include <sodium.h>
#include <stdlib.h>
#include <time.h>

#include "server/app/webhooks/receivers.h"
#include "support/inbox.h"
#include "support/loopback.h"
#include "support/service.h"

static const char *const allow_loopback[] = {"--webhook-allow", "127.0.0.1/32", nullptr};

static service *serve_with_data()
{
    service *s = serve_with(allow_loopback);
    upload(s, "points", three_groups(30));
    return s;
}

static json_t *subscribe(service *s, inbox box)
{
    return expect(201, call(s, "POST /v1/webhooks",
                            quoted(textf("{'url': '%s', 'events': ['job.succeeded']}", box.url))));
}

static void cause_events(service *s, size_t count)
{
    for (size_t i = 0; i < count; i++)
        train(s, "groups", "points", "");
}

static json_t *log_of(service *s, const json_t *hook)
{
    return value_at(get(s, textf("/v1/webhooks/%s/deliveries", text_at(hook, "id"))), "rows");
}

/* Gives the newest delivery once its `field` holds `words`. */
static json_t *await_delivery(service *s, const json_t *hook, const char *field, const char *words)
{
    for (double give_up = monotonic_seconds() + 10;;) {
        json_t *newest = value_at(log_of(s, hook), "0");
        const char *text = json_string_value(json_object_get(newest, field));
        if (text && strstr(text, words))
            return newest;
        ck_assert_msg(pause_until(give_up), "%s is '%s', not '%s'", field, text ? text : "null", words);
    }
}

/* Follows the specification, and shares no code with the server. */
static void assert_signed(letter l, const json_t *hook)
{
    const char *secret = text_at(hook, "secret") + strlen("whsec_");
    const char *timestamp = letter_header(l, "webhook-timestamp");
    const char *content = textf("%s.%s.%s", letter_header(l, "webhook-id"), timestamp, l.body);
    unsigned char key[crypto_auth_hmacsha256_KEYBYTES], digest[crypto_auth_hmacsha256_BYTES];
    char expected[64];
    ck_assert(sodium_base642bin(key, sizeof key, secret, strlen(secret), nullptr, nullptr, nullptr,
                                sodium_base64_VARIANT_ORIGINAL) == 0);
    crypto_auth_hmacsha256(digest, (const unsigned char *)content, strlen(content), key);
    sodium_bin2base64(expected, sizeof expected, digest, sizeof digest, sodium_base64_VARIANT_ORIGINAL);
    ck_assert_str_eq(letter_header(l, "webhook-signature"), textf("v1,%s", expected));
    ck_assert_int_lt(llabs(strtoll(timestamp, nullptr, 10) - time(nullptr)), 60);
}

START_TEST(an_event_arrives_signed_and_again_after_an_error)
{
    service *s = serve_with_data();
    inbox box = inbox_new();
    json_t *hook = subscribe(s, box);
    cause_events(s, 1);

    letter first = inbox_take(box);
    assert_contains(first.head, "POST /hook HTTP/1.1");
    ck_assert_str_eq(letter_header(first, "Content-Type"), "application/json");
    assert_contains(first.body, "job.succeeded");
    assert_signed(first, hook);
    letter_answer(first, 500, "");
    assert_has(await_delivery(s, hook, "error", "error"), "{'status': 'pending', 'http_status': 500}");

    letter second = inbox_take(box);
    ck_assert_str_eq(letter_header(second, "webhook-id"), letter_header(first, "webhook-id"));
    ck_assert_str_ne(letter_header(second, "webhook-timestamp"), letter_header(first, "webhook-timestamp"));
    ck_assert_str_eq(second.body, first.body);
    assert_signed(second, hook);
    letter_answer(second, 204, "");
    assert_has(await_delivery(s, hook, "status", "delivered"), "{'attempts': 2, 'http_status': 204}");
}
END_TEST

START_TEST(an_event_survives_a_kill_while_its_receiver_is_down)
{
    service *s = serve_with_data();
    inbox box = inbox_closed();
    json_t *hook = subscribe(s, box);
    cause_events(s, 1);
    service_kill(s);
    inbox_open(box);
    service_start(s);
    assert_signed(inbox_take(box), hook);
}
END_TEST

START_TEST(an_attempt_that_is_cut_off_is_made_again_at_the_next_start)
{
    service *s = serve_with_data();
    inbox box = inbox_new();
    subscribe(s, box);
    cause_events(s, 1);
    const char *id = letter_header(inbox_take(box), "webhook-id");

    service_kill(s);
    service_start(s);
    ck_assert_str_eq(letter_header(inbox_take(box), "webhook-id"), id);
    service_stop(s);
    service_start(s);
    ck_assert_str_eq(letter_header(inbox_take(box), "webhook-id"), id);
}
END_TEST

START_TEST(a_redirect_is_a_failure)
{
    service *s = serve_with_data();
    inbox box = inbox_new(), elsewhere = inbox_new();
    json_t *hook = subscribe(s, box);
    cause_events(s, 1);
    letter_answer(inbox_take(box), 307, textf("Location: %s\r\n", elsewhere.url));
    assert_has(await_delivery(s, hook, "error", "redirect"), "{'status': 'pending', 'http_status': 307}");
    ck_assert(!inbox_has_caller(elsewhere, 0));
}
END_TEST

START_TEST(proxy_variables_are_ignored)
{
    inbox box = inbox_new(), proxy = inbox_new();
    unsetenv("no_proxy");
    unsetenv("NO_PROXY");
    setenv("http_proxy", proxy.url, true);
    setenv("ALL_PROXY", proxy.url, true);
    service *s = serve_with(allow_loopback);
    unsetenv("http_proxy");
    unsetenv("ALL_PROXY");

    upload(s, "points", three_groups(30));
    subscribe(s, box);
    cause_events(s, 1);
    inbox_take(box);
    ck_assert(!inbox_has_caller(proxy, 0));
}
END_TEST

START_TEST(an_address_is_checked_again_at_connect_time)
{
    service *s = serve_with_data();
    inbox box = inbox_new();
    json_t *hook = subscribe(s, box);
    service_stop(s);
    s->flags = nullptr;
    service_start(s);
    cause_events(s, 1);
    assert_has(await_delivery(s, hook, "error", "--webhook-allow 127.0.0.1/32"), "{'status': 'pending'}");
    ck_assert(!inbox_has_caller(box, 0));
}
END_TEST

START_TEST(a_stalled_receiver_delays_no_other)
{
    enum { EVENTS = 2 * RECEIVER_MOST_ATTEMPTS };
    service *s = serve_with_data();
    inbox stalled = inbox_new(), prompt = inbox_new();
    subscribe(s, stalled);
    subscribe(s, prompt);
    cause_events(s, EVENTS);
    for (size_t i = 0; i < EVENTS; i++)
        letter_answer(inbox_take(prompt), 200, "");
    for (size_t i = 0; i < RECEIVER_MOST_ATTEMPTS; i++)
        inbox_take(stalled);
    ck_assert(!inbox_has_caller(stalled, 50));
}
END_TEST

START_TEST(an_endless_reply_is_cut_off)
{
    enum { CHUNK = 65536, MORE_THAN_SOCKETS_HOLD = 4096 };
    service *s = serve_with_data();
    inbox box = inbox_new();
    json_t *hook = subscribe(s, box);
    cause_events(s, 1);

    int connection = inbox_take(box).connection;
    const char *filler = arena_zeroed(test_arena, CHUNK, 1);
    wire_send(connection, "HTTP/1.1 200 OK\r\n\r\n");
    for (size_t sent = 0; send(connection, filler, CHUNK, MSG_NOSIGNAL) > 0; sent++)
        ck_assert_uint_lt(sent, MORE_THAN_SOCKETS_HOLD);
    await_delivery(s, hook, "status", "delivered");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_event_arrives_signed_and_again_after_an_error);
    tcase_add_test(tests, an_event_survives_a_kill_while_its_receiver_is_down);
    tcase_add_test(tests, an_attempt_that_is_cut_off_is_made_again_at_the_next_start);
    tcase_add_test(tests, a_redirect_is_a_failure);
    tcase_add_test(tests, proxy_variables_are_ignored);
    tcase_add_test(tests, an_address_is_checked_again_at_connect_time);
    tcase_add_test(tests, a_stalled_receiver_delays_no_other);
    tcase_add_test(tests, an_endless_reply_is_cut_off);
}
