#include "server/app/webhooks/post.h"

#include <inttypes.h>

#include "base/instant.h"
#include "server/app/webhooks/addresses.h"
#include "server/app/webhooks/signing.h"

constexpr size_t LONGEST_REPLY = KIB(64);

/* Sees each address that the host resolves to, so no answer from DNS can get round the rules. */
static curl_socket_t open_if_permitted(void *context, curlsocktype purpose, struct curl_sockaddr *peer)
{
    webhook_post *post = context;
    if (purpose != CURLSOCKTYPE_IPCXN || (peer->family != AF_INET && peer->family != AF_INET6))
        return CURL_SOCKET_BAD;

    /* libcurl declares the short struct sockaddr, but holds `addrlen` bytes there. */
    const char *bytes = (const char *)peer + offsetof(struct curl_sockaddr, addr);
    ip_address ip;
    if (peer->family == AF_INET)
        ip = ip_from_v4(bytes + offsetof(struct sockaddr_in, sin_addr));
    else
        memcpy(&ip, bytes + offsetof(struct sockaddr_in6, sin6_addr), sizeof ip);

    if (webhook_address_check(ip, post->allowed, &post->refusal) != ERR_OK)
        return CURL_SOCKET_BAD;
    post->found_permitted_address = true;
    return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
}

/* A short reply is read to its end, which keeps the connection fit for the next delivery. */
static size_t discard_reply([[maybe_unused]] const char *bytes, size_t size, size_t count, void *context)
{
    webhook_post *post = context;
    post->reply_size += size * count;
    return post->reply_size > LONGEST_REPLY ? CURL_WRITEFUNC_ERROR : size * count;
}

static void release_headers(void *headers)
{
    curl_slist_free_all(headers);
}

static void release_transfer(void *transfer)
{
    curl_easy_cleanup(transfer);
}

static err_code make_headers(const delivery *d, arena *a, struct curl_slist **out, err_info *err)
{
    int64_t timestamp = instant_now() / MICROS_PER_SECOND;
    char signature[WEBHOOK_SIGNATURE_SIZE];
    TRY(webhook_sign(d->secret, d->id, timestamp, d->body, signature, err));
    const char *lines[] = {
        arena_printf(a, "User-Agent: kindred/%s", KINDRED_VERSION),
        "Expect:", /* Otherwise a large body waits a second for a "100 Continue" that few receivers send. */
        arena_printf(a, "webhook-id: %s", d->id),
        arena_printf(a, "webhook-timestamp: %" PRId64, timestamp),
        arena_printf(a, "webhook-signature: %s", signature),
    };
    *out = arena_adopt(a, curl_slist_append(nullptr, "Content-Type: application/json"), release_headers);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (!*out || !lines[i] || !curl_slist_append(*out, lines[i]))
            return err_nomem(err);
    return ERR_OK;
}

/* libcurl follows no redirect unless it is told to. */
static bool confine(webhook_post *post)
{
    CURL *t = post->transfer;
    return curl_easy_setopt(t, CURLOPT_PROTOCOLS_STR, "http,https") == CURLE_OK &&
           /* Through a proxy from the environment, the rules would see only the proxy's address. */
           curl_easy_setopt(t, CURLOPT_PROXY, "") == CURLE_OK &&
           curl_easy_setopt(t, CURLOPT_OPENSOCKETFUNCTION, open_if_permitted) == CURLE_OK &&
           curl_easy_setopt(t, CURLOPT_OPENSOCKETDATA, post) == CURLE_OK &&
           curl_easy_setopt(t, CURLOPT_WRITEFUNCTION, discard_reply) == CURLE_OK &&
           curl_easy_setopt(t, CURLOPT_WRITEDATA, post) == CURLE_OK &&
           curl_easy_setopt(t, CURLOPT_CONNECTTIMEOUT, (long)POST_CONNECT_SECONDS) == CURLE_OK &&
           curl_easy_setopt(t, CURLOPT_TIMEOUT, (long)POST_TOTAL_SECONDS) == CURLE_OK &&
           curl_easy_setopt(t, CURLOPT_NOSIGNAL, 1L) == CURLE_OK &&
           /* Otherwise ending a transfer waits for a stuck name lookup, and all others with it. */
           curl_easy_setopt(t, CURLOPT_QUICK_EXIT, 1L) == CURLE_OK;
}

static bool set_request(CURL *t, const delivery *d, struct curl_slist *headers)
{
    return curl_easy_setopt(t, CURLOPT_URL, d->url) == CURLE_OK &&
           curl_easy_setopt(t, CURLOPT_HTTPHEADER, headers) == CURLE_OK &&
           curl_easy_setopt(t, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)d->body.size) == CURLE_OK &&
           curl_easy_setopt(t, CURLOPT_POSTFIELDS, d->body.data) == CURLE_OK;
}

err_code post_prepare(const delivery *d, const ip_ranges *allowed, arena *a, webhook_post *out, err_info *err)
{
    struct curl_slist *headers;
    TRY(make_headers(d, a, &headers, err));
    *out = (webhook_post){.transfer = arena_adopt(a, curl_easy_init(), release_transfer), .allowed = allowed};
    if (!out->transfer)
        return err_nomem(err);
    if (!confine(out) || !set_request(out->transfer, d, headers))
        return err_set(err, ERR_INTERNAL, "libcurl refused an option. Kindred needs version 7.87 or later.");
    return ERR_OK;
}

delivery_outcome post_outcome(const webhook_post *post, CURLcode result)
{
    long status = 0;
    curl_easy_getinfo(post->transfer, CURLINFO_RESPONSE_CODE, &status);
    delivery_outcome outcome = {.result = DELIVERY_RETRY, .http_status = (int)status};

    /* The status decides, even if the rest of the reply was too long or never came. */
    if (status / 100 == 2)
        outcome.result = DELIVERY_DELIVERED;
    else if (status / 100 == 3)
        outcome.error = "The receiver answered with a redirect, which is not followed.";
    else if (status / 100 > 3)
        outcome.error = "The receiver answered with an error.";
    else if (post->refusal.code != ERR_OK && !post->found_permitted_address)
        outcome.error = post->refusal.detail;
    else
        outcome.error = curl_easy_strerror(result);
    return outcome;
}
