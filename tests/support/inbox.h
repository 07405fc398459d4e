/* A receiver of webhooks on loopback. The test takes each request and answers it, or does not. */
#ifndef TESTS_SUPPORT_INBOX_H
#define TESTS_SUPPORT_INBOX_H

#include "support/documents.h"

typedef struct {
    int socket;
    const char *url;
} inbox;

typedef struct {
    int connection;
    const char *head, *body; /* A GET has a null body. */
} letter;

/* Holds a port, but refuses connections until inbox_open. */
inbox inbox_closed();
inbox inbox_open(inbox box);
inbox inbox_new();

/* Whether a connection comes within that time. */
bool inbox_has_caller(inbox box, int milliseconds);

/* Asserts that a request comes within a few seconds. */
letter inbox_take(inbox box);

/* Asserts that it is there. */
const char *letter_header(letter l, const char *name);

/* Each of `headers` ends in CRLF. Closes the connection. */
void letter_answer(letter l, int status, const char *headers);

#endif
