/* Seeded random numbers (SplitMix64), for algorithms and tests. Not for secrets. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include "base/hash.h"

typedef struct {
    uint64_t state;
} rng;

/* Streams of one seed are independent: give each tree, restart or slice its own. */
static inline rng rng_new(uint64_t seed, uint64_t stream)
{
    return (rng){hash_mix(hash_mix(seed + 1) + stream)};
}

static inline uint64_t rng_next(rng *r)
{
    r->state += UINT64_C(0x9e3779b97f4a7c15);
    return hash_mix(r->state);
}

/* In [0, 1). */
static inline double rng_uniform(rng *r)
{
    return (double)(rng_next(r) >> 11) * 0x1p-53;
}

/* In [0, bound). */
static inline size_t rng_below(rng *r, size_t bound)
{
    return (size_t)(rng_uniform(r) * (double)bound);
}

/* From the standard normal distribution. */
double rng_normal(rng *r);

/* Draws `count` of the numbers below `population`, each equally likely and at most once, in rising order. */
void rng_sample(rng *r, size_t population, size_t count, uint32_t *out);

#endif
