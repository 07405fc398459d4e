/* Vectors as wide as the instruction set's registers, for *.simd.c files. The compiler's vector extensions
 * give arithmetic, comparisons and subscripts; this adds what they lack. */
#ifndef ML_KERNELS_VEC_H
#define ML_KERNELS_VEC_H

#include "base/span.h"
#include "ml/kernels/isa.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { LANES = VEC_BYTES / sizeof(float), DOUBLE_LANES = VEC_BYTES / sizeof(double) };

/* Every lane, as the functions that give a bit for each count them. */
#define ALL_LANES ((1U << LANES) - 1)

typedef float vec __attribute__((vector_size(VEC_BYTES)));
typedef int32_t ivec __attribute__((vector_size(VEC_BYTES)));
typedef double dvec __attribute__((vector_size(VEC_BYTES)));

/* An array of vectors stays in registers only if the code around it is inlined and its loops unrolled. */
#define VEC_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

/* Loads and stores need no alignment. */
VEC_INLINE vec vec_load(const float *from)
{
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

VEC_INLINE void vec_store(float *to, vec v)
{
    memcpy(to, &v, sizeof v);
}

VEC_INLINE ivec ivec_load(const uint32_t *from)
{
    ivec v;
    memcpy(&v, from, sizeof v);
    return v;
}

VEC_INLINE dvec dvec_load(const double *from)
{
    dvec v;
    memcpy(&v, from, sizeof v);
    return v;
}

VEC_INLINE void dvec_store(double *to, dvec v)
{
    memcpy(to, &v, sizeof v);
}

/* Loads DOUBLE_LANES floats. */
VEC_INLINE dvec dvec_widen(const float *from)
{
#if VEC_BYTES == 64
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif VEC_BYTES == 32
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
    return (dvec){from[0], from[1]};
#endif
}

VEC_INLINE vec vec_all(float value)
{
    return value - (vec){};
}

VEC_INLINE ivec ivec_all(int32_t value)
{
    return value - (ivec){};
}

/* a * b + c, rounded once on every set but the x86-64 baseline. */
VEC_INLINE vec vec_fma(vec a, vec b, vec c)
{
#if VEC_BYTES == 64
    return _mm512_fmadd_ps(a, b, c);
#elif VEC_BYTES == 32
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

/* In each lane, a < b ? then : otherwise. */
VEC_INLINE ivec ivec_if_less(vec a, vec b, ivec then, ivec otherwise)
{
#if VEC_BYTES == 64
    return (ivec)_mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), (vec)otherwise, (vec)then);
#elif VEC_BYTES == 32
    return (ivec)_mm256_blendv_ps((vec)otherwise, (vec)then, (vec)(a < b));
#else
    ivec less = a < b;
    return (then & less) | (otherwise & ~less);
#endif
}

/* Bit i is set where lane i of a and b differ. */
VEC_INLINE unsigned ivec_unequal_bits(ivec a, ivec b)
{
#if VEC_BYTES == 64
    return _mm512_cmpneq_epi32_mask((__m512i)a, (__m512i)b);
#elif VEC_BYTES == 32
    return (unsigned)_mm256_movemask_ps((vec)(a != b));
#elif defined(__x86_64__)
    return (unsigned)_mm_movemask_ps((vec)(a != b));
#else
    ivec bits = (a != b) & (ivec){1, 2, 4, 8};
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

/* Bit i is set where a < b in lane i. */
VEC_INLINE unsigned vec_less_bits(vec a, vec b)
{
#if VEC_BYTES == 64
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
#elif VEC_BYTES == 32
    return (unsigned)_mm256_movemask_ps((vec)(a < b));
#else
    return ivec_unequal_bits(a < b, (ivec){});
#endif
}

/* The same for a <= b, where neither is NaN. */
VEC_INLINE unsigned vec_at_most_bits(vec a, vec b)
{
    return vec_less_bits(b, a) ^ ALL_LANES;
}

VEC_INLINE vec vec_max(vec a, vec b)
{
#if VEC_BYTES == 64
    return _mm512_max_ps(a, b);
#elif VEC_BYTES == 32
    return _mm256_max_ps(a, b);
#elif defined(__x86_64__)
    return _mm_max_ps(a, b);
#else
    return (vec)ivec_if_less(b, a, (ivec)a, (ivec)b);
#endif
}

VEC_INLINE vec vec_min(vec a, vec b)
{
#if VEC_BYTES == 64
    return _mm512_min_ps(a, b);
#elif VEC_BYTES == 32
    return _mm256_min_ps(a, b);
#elif defined(__x86_64__)
    return _mm_min_ps(a, b);
#else
    return (vec)ivec_if_less(a, b, (ivec)a, (ivec)b);
#endif
}

VEC_INLINE vec vec_sqrt(vec v)
{
#if VEC_BYTES == 64
    return _mm512_sqrt_ps(v);
#elif VEC_BYTES == 32
    return _mm256_sqrt_ps(v);
#elif defined(__x86_64__)
    return _mm_sqrt_ps(v);
#else
    return (vec){__builtin_sqrtf(v[0]), __builtin_sqrtf(v[1]), __builtin_sqrtf(v[2]), __builtin_sqrtf(v[3])};
#endif
}

/* Interleaves the lanes of a and b: their first halves into out[0], their second halves into out[1]. */
VEC_INLINE void vec_zip(vec a, vec b, vec *out)
{
#if VEC_BYTES == 64
    out[0] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    out[1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
#elif VEC_BYTES == 32
    out[0] = __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
    out[1] = __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
#else
    out[0] = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    out[1] = __builtin_shufflevector(a, b, 2, 6, 3, 7);
#endif
}

/* Swaps the rows and columns of a square, in log2(LANES) perfect shuffles. */
VEC_INLINE void vec_transpose(vec square[LANES])
{
    UNROLLED
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        vec shuffled[LANES];
        UNROLLED
        for (size_t i = 0; i < LANES / 2; i++)
            vec_zip(square[i], square[i + LANES / 2], &shuffled[2 * i]);
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            square[i] = shuffled[i];
    }
}

#endif
