/* Makes a webhook from what a user asks for. */
#ifndef SERVER_APP_WEBHOOKS_SUBSCRIBING_H
#define SERVER_APP_WEBHOOKS_SUBSCRIBING_H

#include "server/app/app.h"

/* `fields` has `url`, `events` and perhaps `models`. Gives the webhook's row, this once with `secret`. */
[[nodiscard]] err_code webhooks_create(app *service, const json_t *fields, arena *a, table **out,
                                       err_info *err);

#endif
