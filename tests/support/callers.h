/* Clients that repeat one request on a thread of their own, while the test does other things. */
#ifndef TESTS_SUPPORT_CALLERS_H
#define TESTS_SUPPORT_CALLERS_H

#include "support/service.h"

typedef struct caller caller;

/* As `call` takes them. Returns once the first reply has come. */
caller *keep_calling(service *s, const char *request, const char *body);

/* Waits until it has had so many more replies. */
void await_replies(caller *c, size_t count);

/* Stops it, and asserts that every reply was whole and had one of `statuses`, such as "200 404". */
void stop_calling(caller *c, const char *statuses);

#endif
