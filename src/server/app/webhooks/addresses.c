#include "server/app/webhooks/addresses.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <strings.h>

/* From IANA's registries of special-purpose addresses. */
static const char *const special_ranges[] = {
    "0.0.0.0/8",       /* this network */
    "10.0.0.0/8",      /* private */
    "100.64.0.0/10",   /* carrier-grade NAT */
    "127.0.0.0/8",     /* loopback */
    "169.254.0.0/16",  /* link-local */
    "172.16.0.0/12",   /* private */
    "192.0.0.0/24",    /* protocol assignments */
    "192.0.2.0/24",    /* documentation */
    "192.88.99.0/24",  /* 6to4 relays */
    "192.168.0.0/16",  /* private */
    "198.18.0.0/15",   /* benchmarking */
    "198.51.100.0/24", /* documentation */
    "203.0.113.0/24",  /* documentation */
    "224.0.0.0/4",     /* multicast */
    "240.0.0.0/4",     /* reserved, and broadcast */
    "2001::/23",       /* protocol assignments, Teredo among them */
    "2001:db8::/32",   /* documentation */
    "3fff::/20",       /* documentation */
};

/* The rest of IPv6 is loopback, unique-local, link-local, multicast or reserved. */
#define GLOBAL_UNICAST "2000::/3"

static bool is_in(const char *cidr, ip_address ip)
{
    ip_range range;
    return ip_range_parse(span_of(cidr), &range) && ip_range_holds(range, ip);
}

/* NAT64 and 6to4 addresses lead to the IPv4 address that they carry. */
static ip_address unwrap(ip_address ip)
{
    if (is_in("64:ff9b::/96", ip))
        return ip_from_v4(ip.s6_addr + 12);
    if (is_in("2002::/16", ip))
        return ip_from_v4(ip.s6_addr + 2);
    return ip;
}

static bool is_public(ip_address ip)
{
    for (size_t i = 0; i < COUNT_OF(special_ranges); i++)
        if (is_in(special_ranges[i], ip))
            return false;
    return ip_is_v4(ip) || is_in(GLOBAL_UNICAST, ip);
}

err_code webhook_address_check(ip_address ip, const ip_ranges *allowed, err_info *err)
{
    ip_address target = unwrap(ip);
    if (is_public(target) || ip_ranges_hold(allowed, target) || ip_ranges_hold(allowed, ip))
        return ERR_OK;
    char text[INET6_ADDRSTRLEN];
    ip_format(target, text);
    return err_field(err, "url",
                     "%s is not a public address. To send webhooks there, start the server with "
                     "--webhook-allow %s/%d.",
                     text, text, ip_is_v4(target) ? 32 : 128);
}

/* These names mean loopback by definition (RFC 6761). */
static bool is_localhost(const char *host)
{
    const char *dot = strrchr(host, '.');
    return strcasecmp(dot ? dot + 1 : host, "localhost") == 0;
}

/* Edits `host`, which is as libcurl gives it: not empty, and in brackets for IPv6. */
static err_code check_host(char *host, const ip_ranges *allowed, err_info *err)
{
    char *last = host + strlen(host) - 1;
    if (*last == ']' || *last == '.')
        *last = '\0';

    ip_address v6;
    if (host[0] == '[') {
        if (inet_pton(AF_INET6, host + 1, &v6) != 1)
            return err_field(err, "url", "The url's host is not an IPv6 address.");
        return webhook_address_check(v6, allowed, err);
    }
    struct in_addr v4 = {htonl(INADDR_LOOPBACK)};
    if (is_localhost(host))
        return ip_ranges_hold(allowed, in6addr_loopback)
                   ? ERR_OK
                   : webhook_address_check(ip_from_v4(&v4), allowed, err);
    /* Like a resolver, inet_aton also reads 2130706433, 0x7f.1 and 0177.0.0.1. */
    return inet_aton(host, &v4) ? webhook_address_check(ip_from_v4(&v4), allowed, err) : ERR_OK;
}

static err_code check_url(CURLU *parser, const char *url, const ip_ranges *allowed, err_info *err)
{
    if (strncasecmp(url, "http://", strlen("http://")) != 0 &&
        strncasecmp(url, "https://", strlen("https://")) != 0)
        return err_field(err, "url", "The url must begin with https:// or http://.");
    char *host = nullptr;
    CURLUcode parsed = curl_url_set(parser, CURLUPART_URL, url, 0);
    if (parsed == CURLUE_OK)
        parsed = curl_url_get(parser, CURLUPART_HOST, &host, 0);
    if (parsed == CURLUE_OUT_OF_MEMORY)
        return err_nomem(err);
    if (parsed != CURLUE_OK)
        return err_field(err, "url", "The url cannot be read: %s.", curl_url_strerror(parsed));
    err_code code = check_host(host, allowed, err);
    curl_free(host);
    return code;
}

err_code webhook_url_check(const char *url, const ip_ranges *allowed, err_info *err)
{
    if (strlen(url) > WEBHOOK_LONGEST_URL)
        return err_field(err, "url", "The url can have at most %d bytes.", WEBHOOK_LONGEST_URL);
    CURLU *parser = curl_url();
    err_code code = parser ? check_url(parser, url, allowed, err) : err_nomem(err);
    curl_url_cleanup(parser);
    return code;
}
