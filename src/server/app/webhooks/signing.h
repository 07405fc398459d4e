/* Secrets and signatures as Standard Webhooks specifies them (standardwebhooks.com). */
#ifndef SERVER_APP_WEBHOOKS_SIGNING_H
#define SERVER_APP_WEBHOOKS_SIGNING_H

#include "base/error.h"

/* Each with its NUL. */
enum { WEBHOOK_SECRET_SIZE = 51, WEBHOOK_SIGNATURE_SIZE = 48 };

/* Writes "whsec_" and a random key in base64. */
void webhook_secret_new(char out[WEBHOOK_SECRET_SIZE]);

/* Writes the value of the webhook-signature header. `timestamp` is in seconds since 1970. */
[[nodiscard]] err_code webhook_sign(const char *secret, const char *id, int64_t timestamp, span body,
                                    char out[WEBHOOK_SIGNATURE_SIZE], err_info *err);

#endif
