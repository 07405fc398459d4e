#include "server/http/access.h"

#include "base/text.h"

#define CURE " A server with no key serves only programs on its own machine: set KINDRED_API_KEY."

err_code access_init(const http_setup *setup, const address *listen, access_rules *out, err_info *err)
{
    const config *settings = setup->config;
    *out = (access_rules){
        .has_key = settings->api_key != nullptr, .keys = setup->keys, .origins = &settings->cors_origins};
    if (!out->has_key && !address_is_loopback(listen))
        return err_field(err, "--listen",
                         "With no key, anyone who can reach %s could read and delete your data. "
                         "Set KINDRED_API_KEY, or listen on 127.0.0.1.",
                         settings->listen);
    if (sodium_init() < 0)
        return err_set(err, ERR_INTERNAL, "Could not start libsodium.");
    if (settings->api_key)
        out->admin_digest = key_digest_of(span_of(settings->api_key));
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

static err_code check_key(const access_rules *rules, span authorization, key_demand demand, err_info *err)
{
    if (!skip_prefix(&authorization, "bearer "))
        return err_set(err, ERR_UNAUTHORIZED, "This call needs a key. Send 'Authorization: Bearer KEY'.");
    key_digest digest = key_digest_of(text_trim(authorization));
    if (sodium_memcmp(&digest, &rules->admin_digest, sizeof digest) == 0)
        return ERR_OK;
    return keyring_check(rules->keys, &digest, demand, err);
}

bool access_admits_origin(const access_rules *rules, span origin)
{
    for (size_t i = 0; origin.data && i < rules->origins->count; i++) {
        span named = rules->origins->items[i];
        if (named.size == origin.size && strncasecmp(named.data, origin.data, named.size) == 0)
            return true;
    }
    return false;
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
static err_code check_local(const request_head *head, bool is_named_app, err_info *err)
{
    if (head->host.data && !is_local_host(head->host))
        return err_set(err, ERR_FORBIDDEN, "The Host '%.*s' is not a loopback address." CURE,
                       QUOTED(head->host));
    if (!is_named_app && head->origin.data && !is_own_origin(head->origin, head->host))
        return err_set(err, ERR_FORBIDDEN,
                       "The Origin '%.*s' is another site, which --cors-origin does not name." CURE,
                       QUOTED(head->origin));
    if (!is_named_app && head->fetch_site.data && !text_is(head->fetch_site, "same-origin") &&
        !text_is(head->fetch_site, "none"))
        return err_set(err, ERR_FORBIDDEN, "Sec-Fetch-Site says that another site sent this request." CURE);
    if (head->proxy_header)
        return err_set(err, ERR_FORBIDDEN, "%.*s says that a proxy forwarded this request." CURE,
                       QUOTED(span_of(head->proxy_header)));
    return ERR_OK;
}

err_code access_check(const access_rules *rules, const request_head *head, key_demand demand, err_info *err)
{
    if (!rules->has_key)
        return check_local(head, access_admits_origin(rules, head->origin), err);
    return demand.scope == SCOPE_OPEN ? ERR_OK : check_key(rules, head->authorization, demand, err);
}
