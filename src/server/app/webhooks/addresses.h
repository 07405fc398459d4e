/* Where a webhook may be sent: to public addresses, and to those that --webhook-allow names. Otherwise
 * whoever can make a webhook could reach into the server's own network. Nothing here touches the network. */
#ifndef SERVER_APP_WEBHOOKS_ADDRESSES_H
#define SERVER_APP_WEBHOOKS_ADDRESSES_H

#include "base/error.h"
#include "server/ip.h"

enum { WEBHOOK_LONGEST_URL = 2048 };

/* Each refuses with an ERR_INVALID about the field "url". */
[[nodiscard]] err_code webhook_address_check(ip_address ip, const ip_ranges *allowed, err_info *err);

/* Judges what the URL itself shows. A name passes, since what it resolves to can change: the sender checks
 * each address as it connects. */
[[nodiscard]] err_code webhook_url_check(const char *url, const ip_ranges *allowed, err_info *err);

#endif
