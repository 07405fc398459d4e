/* Addresses as people write them: "127.0.0.1:8080", "[::1]:8080" or "localhost:8080". No name is ever looked
 * up, since what a name resolves to is up to its owner. */
#ifndef SERVER_HTTP_ADDRESS_H
#define SERVER_HTTP_ADDRESS_H

#include <netinet/in.h>

#include "base/span.h"

enum { ADDRESS_TEXT_MAX = 64 };

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} address;

/* With no port in `text`, it fails if `needs_port` and otherwise gives port 0. */
[[nodiscard]] bool address_parse(span text, bool needs_port, address *out);

bool address_is_loopback(const address *a);
unsigned address_port(const address *a);
socklen_t address_size(const address *a);

/* Writes "http://ADDRESS:PORT". */
void address_format_url(const address *a, char out[ADDRESS_TEXT_MAX]);

#endif
