/* The passes over a node's points that build the tree. None branches on a key. */
#include "ml/kernels/vec.h"
#include "ml/neighbors/kernels.h"

/* Writes the lanes in `bits` one after another, and gives their number. It may write a whole vector. */
VEC_INLINE size_t store_chosen(void *to, vec values, unsigned bits)
{
#if VEC_BYTES == 64
    _mm512_storeu_ps(to, _mm512_maskz_compress_ps((__mmask16)bits, values));
    return (size_t)__builtin_popcount(bits);
#elif VEC_BYTES == 32
    uint64_t chosen_bytes = _pdep_u64(bits, 0x0101010101010101) * 0xff;
    __m128i lanes = _mm_cvtsi64_si128((int64_t)_pext_u64(0x0706050403020100, chosen_bytes));
    _mm256_storeu_ps(to, _mm256_permutevar8x32_ps(values, _mm256_cvtepu8_epi32(lanes)));
    return (size_t)__builtin_popcount(bits);
#else
    size_t count = 0;
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++) {
        int32_t value = ((ivec)values)[lane];
        memcpy((int32_t *)to + count, &value, sizeof value);
        count += bits >> lane & 1;
    }
    return count;
#endif
}

static key_counts separate(const float *keys, size_t count, float pivot, float *lower, float *higher)
{
    key_counts found = {};
    size_t i = 0;
    for (vec pivots = vec_all(pivot); i + LANES <= count; i += LANES) {
        vec some = vec_load(keys + i);
        found.lower += store_chosen(lower + found.lower, some, vec_less_bits(some, pivots));
        found.higher += store_chosen(higher + found.higher, some, vec_less_bits(pivots, some));
    }
    for (; i < count; i++) {
        float key = keys[i];
        lower[found.lower] = higher[found.higher] = key;
        found.lower += key < pivot;
        found.higher += key > pivot;
    }
    return found;
}

static void partition(const float *keys, size_t count, float split, size_t ties, uint32_t *rows,
                      uint32_t *spare)
{
    size_t left = 0, right = 0, i = 0;
    for (vec splits = vec_all(split); i + LANES <= count; i += LANES) {
        vec some_keys = vec_load(keys + i), some_rows = (vec)ivec_load(rows + i);
        unsigned chosen = vec_less_bits(some_keys, splits);
        unsigned tied = vec_at_most_bits(some_keys, splits) & ~chosen;
        for (; ties && tied; ties--, tied &= tied - 1)
            chosen |= tied & -tied;
        left += store_chosen(rows + left, some_rows, chosen);
        right += store_chosen(spare + right, some_rows, chosen ^ ALL_LANES);
    }
    for (; i < count; i++) {
        bool takes_tie = ties && keys[i] == split, goes_left = takes_tie | (keys[i] < split);
        rows[left] = spare[right] = rows[i];
        ties -= takes_tie;
        left += goes_left;
        right += !goes_left;
    }
    memcpy(rows + left, spare, right * sizeof *rows);
}

static void enclose(matrix points, const uint32_t *rows, size_t count, float *box)
{
    for (size_t first = 0; first < points.cols; first += LANES) {
        vec low = vec_load(matrix_row(points, rows[0]) + first), high = low;
        for (size_t i = 1; i < count; i++) {
            vec values = vec_load(matrix_row(points, rows[i]) + first);
            low = vec_min(low, values);
            high = vec_max(high, values);
        }
        for (size_t j = first; j < size_min(first + LANES, points.cols); j++) {
            box[j] = low[j - first];
            box[points.cols + j] = high[j - first];
        }
    }
}

const split_kernels ISA_NAME(split_kernels) = {separate, partition, enclose};
