#include "base/sort.h"

enum { DIGIT_BITS = 11, DIGITS = 3, BUCKETS = 1 << DIGIT_BITS };

/* Bits that order as the floats do. Adding zero makes -0 the same as 0. */
static uint32_t ordered_bits(float key)
{
    float plain = key + 0.0F;
    uint32_t bits;
    memcpy(&bits, &plain, sizeof bits);
    return bits >> 31 ? ~bits : bits | UINT32_C(1) << 31;
}

/* An item is its key's bits above its position. */
static size_t digit_of(uint64_t item, size_t digit)
{
    return item >> (32 + DIGIT_BITS * digit) & (BUCKETS - 1);
}

static void counts_to_starts(uint32_t *buckets)
{
    for (uint32_t bucket = 0, start = 0; bucket < BUCKETS; bucket++) {
        uint32_t count = buckets[bucket];
        buckets[bucket] = start;
        start += count;
    }
}

uint32_t *sort_order(const float *keys, size_t count, arena *a)
{
    uint32_t *order = arena_array(a, count, sizeof *order);
    arena *scratch = arena_child(a);
    uint64_t *items = scratch ? arena_array(scratch, 2 * count, sizeof *items) : NULL;
    if (!order || !items)
        return arena_fail(a);

    uint32_t starts[DIGITS][BUCKETS] = {0};
    for (size_t i = 0; i < count; i++) {
        items[i] = (uint64_t)ordered_bits(keys[i]) << 32 | i;
        for (size_t digit = 0; digit < DIGITS; digit++)
            starts[digit][digit_of(items[i], digit)]++;
    }
    for (size_t digit = 0; digit < DIGITS; digit++)
        counts_to_starts(starts[digit]);

    uint64_t *moved = items + count;
    for (size_t i = 0; i < count; i++)
        moved[starts[0][digit_of(items[i], 0)]++] = items[i];
    for (size_t i = 0; i < count; i++)
        items[starts[1][digit_of(moved[i], 1)]++] = moved[i];
    for (size_t i = 0; i < count; i++)
        order[starts[2][digit_of(items[i], 2)]++] = (uint32_t)items[i];
    arena_free(scratch);
    return order;
}
