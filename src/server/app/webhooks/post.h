/* One attempt at a delivery: a signed POST, as a libcurl transfer for the caller to run. */
#ifndef SERVER_APP_WEBHOOKS_POST_H
#define SERVER_APP_WEBHOOKS_POST_H

#include <curl/curl.h>

#include "server/ip.h"
#include "store/outbox.h"

enum { POST_CONNECT_SECONDS = 5, POST_TOTAL_SECONDS = 20 };

typedef struct {
    CURL *transfer;
    const ip_ranges *allowed;
    size_t reply_size;
    bool found_permitted_address;
    err_info refusal; /* Of the latest address that was not permitted. */
} webhook_post;

/* The arena owns the transfer. `d`, `allowed` and `out` must stay in place for as long. */
[[nodiscard]] err_code post_prepare(const delivery *d, const ip_ranges *allowed, arena *a, webhook_post *out,
                                    err_info *err);

/* Of a transfer that has ended with `result`. A failure is a DELIVERY_RETRY with no time set. */
delivery_outcome post_outcome(const webhook_post *post, CURLcode result);

#endif
