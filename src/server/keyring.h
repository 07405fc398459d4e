/* The stored keys, in memory, so that checking one needs no SQL. Any thread may use it. */
#ifndef SERVER_KEYRING_H
#define SERVER_KEYRING_H

#include <pthread.h>

#include "base/dictionary.h"
#include "base/json.h"

/* Each includes those before it. What is open needs no key. */
typedef enum {
    SCOPE_OPEN,
    SCOPE_PUBLIC,
    SCOPE_PREDICT,
    SCOPE_LOOKUP,
    SCOPE_READ,
    SCOPE_WRITE,
    SCOPE_ADMIN
} key_scope;
extern const char *const scope_names[SCOPE_ADMIN + 1];

enum { DIGEST_BYTES = 32 };
typedef struct {
    unsigned char bytes[DIGEST_BYTES];
} key_digest;

/* Keys are compared only as digests, so that the time taken tells nothing of them, not even their length. */
key_digest key_digest_of(span key);

typedef struct {
    key_scope scope;
    const json_t *models; /* The names that it is limited to, or null. */
} key_grant;

/* It never changes, and owns its arena. */
typedef struct {
    arena *arena;
    dictionary *digests;
    key_grant *grants; /* By the digest's number. */
} key_list;

typedef struct {
    pthread_rwlock_t lock;
    key_list keys;
    _Atomic double trusted_until; /* In monotonic_seconds; 0 for ever. Later, it may lack revocations. */
} keyring;

void keyring_init(keyring *ring);
void keyring_destroy(keyring *ring);
void keyring_replace(keyring *ring, key_list keys);

typedef struct {
    key_scope scope;
    span model;     /* Empty unless the call is about one model. */
    bool is_routed; /* If not, any key may learn that. */
} key_demand;

/* ERR_UNAUTHORIZED for a key that is not known, and ERR_FORBIDDEN for one that does not reach that far. */
[[nodiscard]] err_code keyring_check(keyring *ring, const key_digest *digest, key_demand demand,
                                     err_info *err);

/* ERR_UNAVAILABLE once what this process holds in memory is too old to trust. */
[[nodiscard]] err_code keyring_check_fresh(const keyring *ring, double now, err_info *err);

#endif
