/* From a method and a URL to a row of the route table. */
#ifndef SERVER_HTTP_ROUTER_H
#define SERVER_HTTP_ROUTER_H

#include <microhttpd.h>

#include "server/http/http.h"

typedef struct {
    const http_route *route; /* Null if there is none. */
    const char *allow;       /* After ERR_METHOD: the methods that the path takes. */
} route_match;

/* Finds the route for the call's path and fills in its captures. */
[[nodiscard]] err_code router_find(const http_setup *setup, const char *method, http_call *call,
                                   route_match *out, err_info *err);

/* Fills in the call's options, refusing those that the route does not take. */
[[nodiscard]] err_code router_read_options(const http_route *route, struct MHD_Connection *connection,
                                           http_call *call, err_info *err);

#endif
