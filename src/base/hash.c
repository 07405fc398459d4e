#include "base/hash.h"

#include <stdlib.h>
#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static unsigned char secret[XXH3_SECRET_DEFAULT_SIZE];

__attribute__((constructor)) static void draw_secret()
{
    if (getentropy(secret, sizeof secret) != 0)
        abort();
}

uint64_t hash_stable(span bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

uint64_t hash_keyed(span bytes)
{
    return XXH3_64bits_withSecret(bytes.data, bytes.size, secret, sizeof secret);
}
