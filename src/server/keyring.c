#include "server/keyring.h"

#include <sodium.h>

const char *const scope_names[SCOPE_ADMIN + 1] = {
    [SCOPE_OPEN] = "open", [SCOPE_PUBLIC] = "public", [SCOPE_PREDICT] = "predict", [SCOPE_LOOKUP] = "lookup",
    [SCOPE_READ] = "read", [SCOPE_WRITE] = "write",   [SCOPE_ADMIN] = "admin",
};

key_digest key_digest_of(span key)
{
    key_digest digest;
    crypto_generichash(digest.bytes, sizeof digest.bytes, (const unsigned char *)key.data, key.size, nullptr,
                       0);
    return digest;
}

void keyring_init(keyring *ring)
{
    /* By default a steady stream of readers would hold off a revocation for ever. */
    *ring = (keyring){.lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
}

void keyring_destroy(keyring *ring)
{
    arena_free(ring->keys.arena);
    pthread_rwlock_destroy(&ring->lock);
}

void keyring_replace(keyring *ring, key_list keys)
{
    pthread_rwlock_wrlock(&ring->lock);
    arena *old = ring->keys.arena;
    ring->keys = keys;
    pthread_rwlock_unlock(&ring->lock);
    arena_free(old);
}

static bool lists_model(const json_t *models, span model)
{
    for (size_t i = 0; i < json_array_size(models); i++)
        if (span_equal(span_of(json_string_value(json_array_get(models, i))), model))
            return true;
    return false;
}

static err_code check_grant(const key_list *keys, const key_digest *digest, key_demand demand, err_info *err)
{
    span bytes = {(const char *)digest->bytes, sizeof digest->bytes};
    size_t number = keys->digests ? dictionary_find(keys->digests, bytes) : NOT_FOUND;
    if (number == NOT_FOUND)
        return err_set(
            err, ERR_UNAUTHORIZED,
            "The key is wrong, or has been revoked. Send the server's KINDRED_API_KEY, or a key from "
            "POST /v1/keys.");
    const key_grant *grant = &keys->grants[number];
    if (!demand.is_routed)
        return ERR_OK;
    if (grant->scope < demand.scope)
        return err_set(err, ERR_FORBIDDEN,
                       "This call needs a key with the scope '%s', and this one has '%s'.",
                       scope_names[demand.scope], scope_names[grant->scope]);
    if (grant->models && !lists_model(grant->models, demand.model))
        return err_set(err, ERR_FORBIDDEN, "This key reaches only the models that it was made for.");
    return ERR_OK;
}

err_code keyring_check(keyring *ring, const key_digest *digest, key_demand demand, err_info *err)
{
    pthread_rwlock_rdlock(&ring->lock);
    err_code code = check_grant(&ring->keys, digest, demand, err);
    pthread_rwlock_unlock(&ring->lock);
    return code;
}

err_code keyring_check_fresh(const keyring *ring, double now, err_info *err)
{
    double until = ring->trusted_until;
    if (until == 0 || now <= until)
        return ERR_OK;
    return err_set(
        err, ERR_UNAVAILABLE,
        "The database has been away for longer than --max-staleness, so keys and models may be out of date.");
}
