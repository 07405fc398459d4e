#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/span.h"

/* The same in every process and release: for checksums, and for anything that is stored. */
uint64_t hash_stable(span bytes);

/* Keyed anew in each process, so that no input can be made to collide: for hash tables. */
uint64_t hash_keyed(span bytes);

/* A one-to-one scramble of 64 bits (the SplitMix64 finaliser). */
static inline uint64_t hash_mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

#endif
