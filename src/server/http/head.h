/* The request headers that the server itself acts on, gathered in one pass. */
#ifndef SERVER_HTTP_HEAD_H
#define SERVER_HTTP_HEAD_H

#include <microhttpd.h>

#include "base/error.h"

/* A header that is absent has null data. */
typedef struct {
    span host, origin, fetch_site, authorization, request_id;
    const char *proxy_header; /* The name of one that only a proxy adds, or null. */
    size_t body_size;         /* As declared; 0 for a chunked body. */
    bool is_preflight;        /* A browser asks whether it may send a request. */
    bool awaits_continue;     /* The client sends no body until it is told to. */
} request_head;

/* ERR_MALFORMED if a proxy could disagree with us about where the request ends, which libmicrohttpd lets
 * pass. Nothing more may be read from such a connection. */
[[nodiscard]] err_code head_read(struct MHD_Connection *connection, request_head *out, err_info *err);

#endif
