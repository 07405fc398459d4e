/* IP addresses of either family, and ranges of them in CIDR notation. */
#ifndef SERVER_IP_H
#define SERVER_IP_H

#include <netinet/in.h>

#include "base/span.h"

enum { MAX_IP_RANGES = 64 };

/* IPv4 is held in its mapped form, ::ffff:a.b.c.d, so that each address has one spelling. */
typedef struct in6_addr ip_address;

typedef struct {
    ip_address base;
    unsigned bits; /* Of all 128, for IPv4 too. */
} ip_range;

typedef struct {
    ip_range items[MAX_IP_RANGES];
    size_t count;
} ip_ranges;

/* From four bytes in network order. */
ip_address ip_from_v4(const void *bytes);
bool ip_is_v4(ip_address ip);
void ip_format(ip_address ip, char out[INET6_ADDRSTRLEN]);

/* Takes "10.0.0.0/8", "fd00::/8" or a lone address. */
[[nodiscard]] bool ip_range_parse(span text, ip_range *out);

/* A range holds addresses of its own family only: "::/0" holds no IPv4. */
bool ip_range_holds(ip_range range, ip_address ip);
bool ip_ranges_hold(const ip_ranges *ranges, ip_address ip);

#endif
