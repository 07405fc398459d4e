#include "ml/baskets/kernels.h"

static uint32_t intersect(const uint64_t *a, const uint64_t *b, size_t words, uint64_t *shared)
{
    uint32_t count = 0;
    for (size_t i = 0; i < words; i++) {
        shared[i] = a[i] & b[i];
        count += (uint32_t)__builtin_popcountll(shared[i]);
    }
    return count;
}

const bitset_kernels ISA_NAME(bitset_kernels) = {.intersect = intersect};
