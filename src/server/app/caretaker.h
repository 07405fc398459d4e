/* The service's own chores, on a thread of their own: warming the cache at the start, and forgetting old
 * history. */
#ifndef SERVER_APP_CARETAKER_H
#define SERVER_APP_CARETAKER_H

#include "server/app/app.h"

/* Sets the service's `is_warm` once the live models are open, as far as the cache holds them. */
[[nodiscard]] err_code caretaker_start(app *service, caretaker **out, err_info *err);
void caretaker_stop(caretaker *c);

#endif
