/* Estimates how many different hashes it was given (HyperLogLog), within 1.04 / sqrt(size) typically. */
#ifndef TABLE_PROFILE_DISTINCT_H
#define TABLE_PROFILE_DISTINCT_H

#include "base/span.h"

enum { DISTINCT_SIZE_MIN = 4096, DISTINCT_SIZE_MAX = 16384 };

/* A hash's low bits pick a register, which keeps the longest run of leading zeros plus one. */
typedef struct {
    uint8_t *registers;
    size_t size; /* A power of two. */
} distinct_sketch;

static inline void distinct_add(const distinct_sketch *s, uint64_t hash)
{
    uint8_t rank = (uint8_t)(__builtin_clzll(hash | DISTINCT_SIZE_MAX) + 1);
    uint8_t *kept = &s->registers[hash & (s->size - 1)];
    *kept = rank > *kept ? rank : *kept;
}

/* The result has the smaller size of the two. */
void distinct_merge(distinct_sketch *s, const distinct_sketch *more);

double distinct_estimate(const distinct_sketch *s);

#endif
