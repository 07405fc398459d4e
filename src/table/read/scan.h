/* Looks at 16 bytes at once, on every processor's baseline. A mask has bit i set for a match in byte i.
 * Loads may run past the text, into the padding that every view and every cell has. */
#ifndef TABLE_READ_SCAN_H
#define TABLE_READ_SCAN_H

#include "base/span.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Words are read with their first byte lowest.");

enum { SCAN_BYTES = 16 };
typedef unsigned char scan_bytes __attribute__((vector_size(SCAN_BYTES)));
typedef signed char scan_matches __attribute__((vector_size(SCAN_BYTES)));

static inline scan_bytes scan_load(const char *at)
{
    scan_bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

static inline uint64_t scan_mask(scan_matches matches)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)matches);
#else
    /* The product gathers each byte's top bit in the highest byte. */
    const uint64_t tops = UINT64_C(0x8080808080808080), gather = UINT64_C(0x0002040810204081);
    uint64_t halves[2];
    memcpy(halves, &matches, sizeof halves);
    return ((halves[0] & tops) * gather >> 56) | ((halves[1] & tops) * gather >> 56 << 8);
#endif
}

/* Marks the bytes from `first` to `last`. With `last` moved to the top, one signed comparison tells. */
static inline uint64_t scan_range(const char *at, char first, char last)
{
    scan_matches moved = (scan_matches)(scan_load(at) + (unsigned char)(INT8_MAX - last));
    return scan_mask(moved > (signed char)(INT8_MAX - (last - first) - 1));
}

/* The place of the first match in a mask that has one. */
static inline size_t scan_first(uint64_t mask)
{
    return (size_t)__builtin_ctzll(mask);
}

/* Whether two padded texts agree in their first `size` bytes. */
static inline bool scan_equal(const char *a, const char *b, size_t size)
{
    if (size > SCAN_BYTES)
        return memcmp(a, b, size) == 0;
    uint64_t different = ~scan_mask(scan_load(a) == scan_load(b));
    return scan_first(different) >= size;
}

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

#endif
