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

/* Sorts items that have as much room again behind them. A digit that all share is passed over. */
static void sort_items(uint64_t *items, size_t count, uint32_t *order)
{
    uint32_t starts[DIGITS][BUCKETS] = {};
    for (size_t i = 0; i < count; i++)
        for (size_t digit = 0; digit < DIGITS; digit++)
            starts[digit][digit_of(items[i], digit)]++;
    size_t last = DIGITS - 1;
    while (last > 0 && count > 0 && starts[last][digit_of(items[0], last)] == count)
        last--;

    uint64_t *moved = items + count;
    for (size_t digit = 0; digit < last; digit++) {
        counts_to_starts(starts[digit]);
        for (size_t i = 0; i < count; i++)
            moved[starts[digit][digit_of(items[i], digit)]++] = items[i];
        uint64_t *emptied = items;
        items = moved;
        moved = emptied;
    }
    counts_to_starts(starts[last]);
    for (size_t i = 0; i < count; i++)
        order[starts[last][digit_of(items[i], last)]++] = (uint32_t)items[i];
}

/* One of the two arrays of keys is null. */
static uint32_t *sort_keys(const float *reals, const uint32_t *wholes, size_t count, arena *a)
{
    uint32_t *order = arena_array(a, count, sizeof *order);
    arena *scratch = arena_child(a);
    uint64_t *items = scratch ? arena_array(scratch, 2 * count, sizeof *items) : nullptr;
    if (!order || !items)
        return arena_fail(a);
    for (size_t i = 0; reals && i < count; i++)
        items[i] = (uint64_t)ordered_bits(reals[i]) << 32 | i;
    for (size_t i = 0; wholes && i < count; i++)
        items[i] = (uint64_t)wholes[i] << 32 | i;
    sort_items(items, reals || wholes ? count : 0, order);
    arena_free(scratch);
    return order;
}

uint32_t *sort_order(const float *keys, size_t count, arena *a)
{
    return sort_keys(keys, nullptr, count, a);
}

uint32_t *sort_order_whole(const uint32_t *keys, size_t count, arena *a)
{
    return sort_keys(nullptr, keys, count, a);
}
