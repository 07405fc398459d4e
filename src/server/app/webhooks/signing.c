#include "server/app/webhooks/signing.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

#define SECRET_PREFIX "whsec_"
#define SIGNATURE_PREFIX "v1,"
#define BASE64 sodium_base64_VARIANT_ORIGINAL

enum { KEY_BYTES = 32 };

static void write_base64(const char *prefix, const unsigned char *bytes, size_t count, char *out, size_t room)
{
    size_t used = (size_t)snprintf(out, room, "%s", prefix);
    sodium_bin2base64(out + used, room - used, bytes, count, BASE64);
}

void webhook_secret_new(char out[WEBHOOK_SECRET_SIZE])
{
    unsigned char key[KEY_BYTES];
    randombytes_buf(key, sizeof key);
    write_base64(SECRET_PREFIX, key, sizeof key, out, WEBHOOK_SECRET_SIZE);
}

static bool read_key(const char *secret, unsigned char key[KEY_BYTES], size_t *size)
{
    if (strncmp(secret, SECRET_PREFIX, strlen(SECRET_PREFIX)) != 0)
        return false;
    const char *encoded = secret + strlen(SECRET_PREFIX);
    return sodium_base642bin(key, KEY_BYTES, encoded, strlen(encoded), nullptr, size, nullptr, BASE64) == 0;
}

static void absorb(crypto_auth_hmacsha256_state *state, span text)
{
    crypto_auth_hmacsha256_update(state, (const unsigned char *)text.data, text.size);
}

err_code webhook_sign(const char *secret, const char *id, int64_t timestamp, span body,
                      char out[WEBHOOK_SIGNATURE_SIZE], err_info *err)
{
    unsigned char key[KEY_BYTES];
    size_t key_size;
    if (!read_key(secret, key, &key_size))
        return err_set(err, ERR_CORRUPT, "The webhook's stored secret is damaged. Make the webhook anew.");
    char between[32];
    snprintf(between, sizeof between, ".%" PRId64 ".", timestamp);

    crypto_auth_hmacsha256_state state;
    unsigned char digest[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_init(&state, key, key_size);
    absorb(&state, span_of(id));
    absorb(&state, span_of(between));
    absorb(&state, body);
    crypto_auth_hmacsha256_final(&state, digest);
    write_base64(SIGNATURE_PREFIX, digest, sizeof digest, out, WEBHOOK_SIGNATURE_SIZE);
    return ERR_OK;
}
