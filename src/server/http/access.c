#include "server/http/access.h"

#include "base/text.h"

#define CURE " A server with no key serves only programs on its own machine: set KINDRED_API_KEY."

/* Keys are compared as digests, so that the time taken tells nothing, not even their length. */
static void digest_key(span key, unsigned char digest[crypto_generichash_BYTES])
{
    crypto_generichash(digest, crypto_generichash_BYTES, (const unsigned char *)key.data, key.size, NULL, 0);
}

err_code access_init(const config *settings, const address *listen, access_rules *out, err_info *err)
{
    *out = (access_rules){.has_key = settings->api_key != NULL};
    if (!out->has_key && !address_is_loopback(listen))
        return err_field(err, "--listen",
                         "With no key, anyone who can reach %s could read and delete your data. "
                         "Set KINDRED_API_KEY, or listen on 127.0.0.1.",
                         settings->listen);
    if (sodium_init() < 0)
        return err_set(err, ERR_INTERNAL, "Could not start libsodium.");
    if (settings->api_key)
        digest_key(span_of(settings->api_key), out->key_digest);
    return ERR_OK;
}

/* Takes `prefix`, in any case, off the front of `text`. */
static bool skip_prefix(span *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || !text_is((span){text->data, size}, prefix))
        return false;
    *text = (span){text->data + size, text->size - size};
    return true;
}

static err_code check_key(const access_rules *rules, span authorization, err_info *err)
{
    if (!skip_prefix(&authorization, "bearer "))
        return err_set(err, ERR_UNAUTHORIZED, "This call needs a key. Send 'Authorization: Bearer KEY'.");
    unsigned char digest[crypto_generichash_BYTES];
    digest_key(text_trim(authorization), digest);
    if (sodium_memcmp(digest, rules->key_digest, sizeof digest) != 0)
        return err_set(err, ERR_UNAUTHORIZED,
                       "The key is wrong. Send the one in the server's KINDRED_API_KEY.");
    return ERR_OK;
}

/* Any port will do, since a tunnel may change it. */
static bool is_local_host(span host)
{
    address named;
    return address_parse(text_trim(host), false, &named) && address_is_loopback(&named);
}

static bool is_own_origin(span origin, span host)
{
    return host.data && skip_prefix(&origin, "http://") && span_equal(origin, host);
}

/* Loopback alone does not keep strangers out: a browser calls it for any web page, also under a name of that
 * page's choosing (DNS rebinding), and a proxy calls it for the whole network. */
static err_code check_local(const request_head *head, err_info *err)
{
    if (head->host.data && !is_local_host(head->host))
        return err_set(err, ERR_FORBIDDEN, "The Host '%.*s' is not a loopback address." CURE,
                       QUOTED(head->host));
    if (head->origin.data && !is_own_origin(head->origin, head->host))
        return err_set(err, ERR_FORBIDDEN, "The Origin '%.*s' is another site." CURE, QUOTED(head->origin));
    if (head->fetch_site.data && !text_is(head->fetch_site, "same-origin") &&
        !text_is(head->fetch_site, "none"))
        return err_set(err, ERR_FORBIDDEN, "Sec-Fetch-Site says that another site sent this request." CURE);
    if (head->proxy_header)
        return err_set(err, ERR_FORBIDDEN, "%.*s says that a proxy forwarded this request." CURE,
                       QUOTED(span_of(head->proxy_header)));
    return ERR_OK;
}

err_code access_check(const access_rules *rules, const request_head *head, http_scope scope, err_info *err)
{
    if (!rules->has_key)
        return check_local(head, err);
    return scope == SCOPE_OPEN ? ERR_OK : check_key(rules, head->authorization, err);
}
