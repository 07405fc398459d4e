/* Estimates how many different hashes it was given (HyperLogLog), within 1.04 / sqrt(size) typically. */
#ifndef TABLE_PROFILE_DISTINCT_H
#define TABLE_PROFILE_DISTINCT_H

#include "base/span.h"

enum { DISTINCT_SIZE_MIN = 4096, DISTINCT_SIZE_MAX = 16384 };

/* A hash's low bits pick a register, which keeps the longest run of zeros above them plus one.
 * Counting from the top would need an instruction that is slow on AMD's processors. */
typedef struct {
    uint8_t *registers;
    size_t size; /* A power of two. */
} distinct_sketch;

static inline void distinct_add(const distinct_sketch *s, uint64_t hash)
{
    uint8_t rank = (uint8_t)(__builtin_ctzll(hash / DISTINCT_SIZE_MAX | UINT64_C(1) << 49) + 1);
    uint8_t *kept = &s->registers[hash & (s->size - 1)];
    *kept = rank > *kept ? rank : *kept;
}

/* Starts to fetch the hash's register, which in a wide table is seldom in the cache, and gives the hash. */
static inline uint64_t distinct_expect(const distinct_sketch *s, uint64_t hash)
{
    __builtin_prefetch(&s->registers[hash & (s->size - 1)]);
    return hash;
}

void distinct_add_each(distinct_sketch s, const uint64_t *hashes, size_t count);

/* The result has the smaller size of the two. */
void distinct_merge(distinct_sketch *s, const distinct_sketch *more);

double distinct_estimate(const distinct_sketch *s);

#endif
