/* The API. Handlers only translate between HTTP and the rest; their context is the app. */
#ifndef SERVER_ROUTES_ROUTES_H
#define SERVER_ROUTES_ROUTES_H

#include "server/http/http.h"

extern const http_route routes[];
extern const size_t route_count;

/* The first so many are all that a worker answers. */
enum { WORKER_ROUTES = 3 };

#endif
