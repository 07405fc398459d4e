#include "table/profile/distinct.h"

#include <math.h>

void distinct_add_each(distinct_sketch s, const uint64_t *hashes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        distinct_add(&s, hashes[i]);
}

/* Of a fixed length, which the compiler turns into vector instructions. */
static void keep_larger(uint8_t *restrict kept, const uint8_t *restrict more)
{
    for (size_t i = 0; i < DISTINCT_SIZE_MIN; i++)
        kept[i] = more[i] > kept[i] ? more[i] : kept[i];
}

void distinct_merge(distinct_sketch *s, const distinct_sketch *more)
{
    size_t size = size_min(s->size, more->size);
    for (size_t at = size; at < s->size; at += DISTINCT_SIZE_MIN)
        keep_larger(s->registers + at % size, s->registers + at);
    for (size_t at = 0; at < more->size; at += DISTINCT_SIZE_MIN)
        keep_larger(s->registers + at % size, more->registers + at);
    s->size = size;
}

/* What the empty registers add to the harmonic sum, given their share. */
static double empty_term(double share)
{
    double sum = share, power = share;
    for (int k = 0; k < 32; k++) {
        power *= power;
        sum += ldexp(power, k);
    }
    return sum;
}

/* The estimator of Ertl (2017), which is unbiased for few hashes as for many. */
double distinct_estimate(const distinct_sketch *s)
{
    size_t with_rank[UINT8_MAX + 1] = {};
    for (size_t i = 0; i < s->size; i++)
        with_rank[s->registers[i]]++;
    double size = (double)s->size, sum = 0;
    for (size_t rank = UINT8_MAX; rank > 0; rank--)
        sum = (sum + (double)with_rank[rank]) / 2;
    sum += size * empty_term((double)with_rank[0] / size);
    return size * size / (2 * M_LN2 * sum);
}
