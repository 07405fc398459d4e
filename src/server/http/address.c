#include "server/http/address.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"

static bool parse_number(int family, span host, void *out)
{
    char text[INET6_ADDRSTRLEN];
    if (host.size >= sizeof text)
        return false;
    memcpy(text, host.data, host.size);
    text[host.size] = '\0';
    return inet_pton(family, text, out) == 1;
}

static bool parse_host(span host, uint16_t port, address *out)
{
    if (host.size > 2 && host.data[0] == '[' && host.data[host.size - 1] == ']') {
        out->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
        return parse_number(AF_INET6, (span){host.data + 1, host.size - 2}, &out->v6.sin6_addr);
    }
    out->v4 = (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    return text_is(host, "localhost") || parse_number(AF_INET, host, &out->v4.sin_addr);
}

bool address_parse(span text, bool needs_port, address *out)
{
    const char *colon = memrchr(text.data, ':', text.size);
    if (!colon || text.data[text.size - 1] == ']')
        return !needs_port && parse_host(text, 0, out);
    span host = {text.data, (size_t)(colon - text.data)};
    int64_t port;
    return number_parse_integer((span){colon + 1, text.size - host.size - 1}, &port) && port >= 0 &&
           port <= UINT16_MAX && parse_host(host, (uint16_t)port, out);
}

bool address_is_loopback(const address *a)
{
    if (a->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&a->v6.sin6_addr);
    return ntohl(a->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

unsigned address_port(const address *a)
{
    return ntohs(a->any.sa_family == AF_INET6 ? a->v6.sin6_port : a->v4.sin_port);
}

socklen_t address_size(const address *a)
{
    return a->any.sa_family == AF_INET6 ? sizeof a->v6 : sizeof a->v4;
}

void address_format_url(const address *a, char out[ADDRESS_TEXT_MAX])
{
    char host[INET6_ADDRSTRLEN];
    if (a->any.sa_family == AF_INET6)
        snprintf(out, ADDRESS_TEXT_MAX, "http://[%s]:%u",
                 inet_ntop(AF_INET6, &a->v6.sin6_addr, host, sizeof host), address_port(a));
    else
        snprintf(out, ADDRESS_TEXT_MAX, "http://%s:%u",
                 inet_ntop(AF_INET, &a->v4.sin_addr, host, sizeof host), address_port(a));
}
