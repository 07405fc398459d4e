#include "support/inbox.h"

#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* Below the sender's timeout, so that a request cannot have waited for another to run out. */
enum { PATIENCE_MILLISECONDS = 10000, LONGEST_HEAD = 4096 };

inbox inbox_closed()
{
    struct sockaddr_in at = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof at;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(fd >= 0 && bind(fd, (struct sockaddr *)&at, size) == 0);
    ck_assert(getsockname(fd, (struct sockaddr *)&at, &size) == 0);
    return (inbox){fd, textf("http://127.0.0.1:%d/hook", ntohs(at.sin_port))};
}

inbox inbox_open(inbox box)
{
    ck_assert(listen(box.socket, SOMAXCONN) == 0);
    return box;
}

inbox inbox_new()
{
    return inbox_open(inbox_closed());
}

bool inbox_has_caller(inbox box, int milliseconds)
{
    return poll(&(struct pollfd){.fd = box.socket, .events = POLLIN}, 1, milliseconds) == 1;
}

letter inbox_take(inbox box)
{
    ck_assert_msg(inbox_has_caller(box, PATIENCE_MILLISECONDS), "nothing came to %s", box.url);
    char *head = arena_zeroed(test_arena, LONGEST_HEAD, 1);
    letter l = {.connection = accept4(box.socket, nullptr, nullptr, SOCK_CLOEXEC), .head = head};
    for (size_t i = 0; !strstr(head, "\r\n\r\n"); i++)
        if (i + 1 == LONGEST_HEAD || read(l.connection, head + i, 1) != 1)
            ck_abort_msg("the request broke off: %s", head);
    if (strncmp(head, "GET ", strlen("GET ")) == 0)
        return l;

    size_t size = strtoul(letter_header(l, "Content-Length"), nullptr, 10);
    char *body = arena_zeroed(test_arena, size + 1, 1);
    ck_assert_int_eq(recv(l.connection, body, size, MSG_WAITALL), size);
    l.body = body;
    return l;
}

const char *letter_header(letter l, const char *name)
{
    const char *start = textf("\r\n%s: ", name);
    const char *found = strcasestr(l.head, start);
    ck_assert_msg(found, "no %s in %s", name, l.head);
    const char *value = found + strlen(start);
    return arena_string(test_arena, (span){value, strcspn(value, "\r")});
}

void letter_answer(letter l, int status, const char *headers)
{
    const char *text = textf("HTTP/1.1 %d Status\r\nConnection: close\r\n%s\r\n", status, headers);
    ck_assert_int_eq(send(l.connection, text, strlen(text), MSG_NOSIGNAL), strlen(text));
    close(l.connection);
}
