#include "server/ip.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "base/number.h"

enum { V4_OFFSET = 12, V4_BITS = 32, V6_BITS = 128 };

ip_address ip_from_v4(const void *bytes)
{
    ip_address ip = {.s6_addr = {[V4_OFFSET - 2] = 0xff, 0xff}};
    memcpy(ip.s6_addr + V4_OFFSET, bytes, sizeof(struct in_addr));
    return ip;
}

bool ip_is_v4(ip_address ip)
{
    return IN6_IS_ADDR_V4MAPPED(&ip);
}

void ip_format(ip_address ip, char out[INET6_ADDRSTRLEN])
{
    if (ip_is_v4(ip))
        inet_ntop(AF_INET, ip.s6_addr + V4_OFFSET, out, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, &ip, out, INET6_ADDRSTRLEN);
}

bool ip_range_parse(span text, ip_range *out)
{
    const char *slash = memchr(text.data, '/', text.size);
    size_t length = slash ? (size_t)(slash - text.data) : text.size;
    char base[INET6_ADDRSTRLEN];
    if (length >= sizeof base)
        return false;
    snprintf(base, sizeof base, "%.*s", (int)length, text.data);

    struct in_addr v4;
    bool is_v4 = inet_pton(AF_INET, base, &v4) == 1;
    if (is_v4)
        out->base = ip_from_v4(&v4);
    else if (inet_pton(AF_INET6, base, &out->base) != 1)
        return false;

    int64_t width = is_v4 ? V4_BITS : V6_BITS;
    int64_t bits = width;
    if (slash && !number_parse_integer((span){slash + 1, text.size - length - 1}, &bits))
        return false;
    if (bits < 0 || bits > width)
        return false;
    out->bits = (unsigned)(V6_BITS - width + bits);
    return true;
}

bool ip_range_holds(ip_range range, ip_address ip)
{
    size_t whole_bytes = range.bits / 8;
    unsigned more_bits = range.bits % 8;
    if (ip_is_v4(range.base) != ip_is_v4(ip) || memcmp(range.base.s6_addr, ip.s6_addr, whole_bytes) != 0)
        return false;
    return more_bits == 0 ||
           (range.base.s6_addr[whole_bytes] ^ ip.s6_addr[whole_bytes]) >> (8 - more_bits) == 0;
}

bool ip_ranges_hold(const ip_ranges *ranges, ip_address ip)
{
    for (size_t i = 0; i < ranges->count; i++)
        if (ip_range_holds(ranges->items[i], ip))
            return true;
    return false;
}
