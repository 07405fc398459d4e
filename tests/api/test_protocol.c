/* What only a bare socket can send, and the settings as the command line gives them. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/service.h"

#define HOST " HTTP/1.1\r\nHost: localhost\r\n"
#define LAST_REQUEST "GET /healthz" HOST "Connection: close\r\n\r\n"

static int send_bytes(const service *s, const char *bytes)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port =
                                      htons((uint16_t)strtol(strchr(s->address, ':') + 1, nullptr, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int client = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    ck_assert_int_eq(write(client, bytes, strlen(bytes)), strlen(bytes));
    return client;
}

/* All that the server sends until it closes the connection. */
static const char *exchange(const service *s, const char *bytes)
{
    int client = send_bytes(s, bytes);
    buffer received = {};
    char piece[4096];
    for (ssize_t size; (size = read(client, piece, sizeof piece)) > 0;)
        buffer_append(&received, piece, (size_t)size);
    close(client);
    return text_of_buffer(&received);
}

START_TEST(a_body_of_doubtful_length_is_refused)
{
    static const char *const headers[] = {"Content-Length: 4\r\nContent-Length: 5",
                                          "Content-Length: 4\r\nTransfer-Encoding: chunked",
                                          "Transfer-Encoding: gzip, chunked"};
    service *s = serve();
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        assert_contains(exchange(s, textf("PUT /v1/datasets/d" HOST "%s\r\n\r\n", headers[i])),
                        "HTTP/1.1 400");
}
END_TEST

START_TEST(too_large_a_body_is_refused_before_it_is_sent)
{
    service *s = serve_with(LIST("--max-upload-size=1K"));
    const char *answer =
        exchange(s, "PUT /v1/datasets/d" HOST "Content-Length: 1025\r\nExpect: 100-continue\r\n\r\n");
    assert_contains(answer, "HTTP/1.1 413");
    assert_contains(answer, "--max-upload-size");
    ck_assert_ptr_null(strstr(answer, "100 Continue"));
    assert_problem(call_with(s, "PUT /v1/datasets/d", three_groups(200), LIST("Transfer-Encoding: chunked")),
                   413, "--max-upload-size");
}
END_TEST

START_TEST(a_connection_outlives_a_head_request_and_a_refusal)
{
    const char *answer = exchange(serve(), "HEAD /openapi.yaml" HOST "\r\n"
                                           "PUT /nowhere" HOST "Content-Length: 3\r\n\r\na,b" LAST_REQUEST);
    ck_assert_ptr_null(strstr(answer, "openapi:"));
    assert_contains(answer, "HTTP/1.1 404");
    assert_contains(answer, "\"status\":\"ok\"");
}
END_TEST

START_TEST(an_address_that_is_not_text_is_refused)
{
    static const char *const paths[] = {"/v1/datasets/d%00x", "/v1/datasets/%ff", "/v1/datasets?sort=%c3"};
    service *s = serve();
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_contains(exchange(s, textf("GET %s" HOST "Connection: close\r\n\r\n", paths[i])),
                        "HTTP/1.1 400");
}
END_TEST

START_TEST(an_upload_that_breaks_off_stores_nothing)
{
    service *s = serve_with(LIST("--idle-timeout", "1"));
    close(send_bytes(s, "PUT /v1/datasets/gone" HOST "Content-Length: 99\r\n\r\na\n1\n"));
    ck_assert_str_eq(exchange(s, "PUT /v1/datasets/silent" HOST "Content-Length: 99\r\n\r\na\n1\n"), "");
    assert_has(get(s, "/v1/datasets"), "{'total': 0}");
}
END_TEST

START_TEST(a_wrong_setting_is_named)
{
    service *s = service_new();
    s->flags = LIST("--thread", "2");
    assert_contains(service_refusal(s), "'--threads'");
    s->flags = LIST("--memory-limit", "plenty");
    assert_contains(service_refusal(s), "such as 4096, 512M or 4G");
    s->flags = LIST("--max-rows");
    assert_contains(service_refusal(s), "needs a value");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_body_of_doubtful_length_is_refused);
    tcase_add_test(tests, too_large_a_body_is_refused_before_it_is_sent);
    tcase_add_test(tests, a_connection_outlives_a_head_request_and_a_refusal);
    tcase_add_test(tests, an_address_that_is_not_text_is_refused);
    tcase_add_test(tests, an_upload_that_breaks_off_stores_nothing);
    tcase_add_test(tests, a_wrong_setting_is_named);
}
