/* Who may call: the holders of keys or, on a server with none, programs on this machine and named
 * web apps. */
#ifndef SERVER_HTTP_ACCESS_H
#define SERVER_HTTP_ACCESS_H

#include <sodium.h>

#include "server/http/address.h"
#include "server/http/head.h"
#include "server/http/http.h"

typedef struct {
    bool has_key;
    key_digest admin_digest;
    keyring *keys;
    const origin_list *origins;
} access_rules;

/* Refuses to serve other machines without a key. */
[[nodiscard]] err_code access_init(const http_setup *setup, const address *listen, access_rules *out,
                                   err_info *err);

[[nodiscard]] err_code access_check(const access_rules *rules, const request_head *head, key_demand demand,
                                    err_info *err);

bool access_admits_origin(const access_rules *rules, span origin);

#endif
