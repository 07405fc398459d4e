/* Who may call: the holder of the key or, on a server with none, programs on this machine. */
#ifndef SERVER_HTTP_ACCESS_H
#define SERVER_HTTP_ACCESS_H

#include <sodium.h>

#include "server/http/address.h"
#include "server/http/head.h"
#include "server/http/http.h"

typedef struct {
    bool has_key;
    unsigned char key_digest[crypto_generichash_BYTES];
} access_rules;

/* Refuses to serve other machines without a key. */
MUST_CHECK err_code access_init(const config *settings, const address *listen, access_rules *out,
                                err_info *err);

MUST_CHECK err_code access_check(const access_rules *rules, const request_head *head, http_scope scope,
                                 err_info *err);

#endif
