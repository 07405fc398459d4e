/* Making and revoking keys, with the store and the keyring kept in step. */
#ifndef SERVER_APP_KEYS_H
#define SERVER_APP_KEYS_H

#include "server/app/app.h"

/* Fills the keyring from the store. A server with no admin key refuses to have any. */
[[nodiscard]] err_code keys_load(app *service, err_info *err);

/* Gives a row as keys_list does, with the key itself. */
[[nodiscard]] err_code keys_create(app *service, const json_t *fields, arena *a, table **out, err_info *err);
[[nodiscard]] err_code keys_list(app *service, arena *a, table **out, err_info *err);
[[nodiscard]] err_code keys_revoke(app *service, const char *id, err_info *err);

#endif
