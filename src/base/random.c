#include "base/random.h"

#include <math.h>

double rng_normal(rng *r)
{
    double radius = sqrt(-2 * log(1 - rng_uniform(r)));
    return radius * cos(2 * M_PI * rng_uniform(r));
}

/* Halves the range again and again, drawing how many of the sample fall in each half. That takes
 * count x log(count) steps whatever the population, and no memory. */
static void sample_range(rng *r, size_t first, size_t size, size_t count, uint32_t *out)
{
    if (count == 0)
        return;
    if (count == 1) {
        *out = (uint32_t)(first + rng_below(r, size));
        return;
    }
    if (size <= 16 * count) { /* Dense enough to ask each number in turn. */
        for (size_t i = 0, taken = 0; taken < count; i++) {
            out[taken] = (uint32_t)(first + i);
            taken += rng_below(r, size - i) < count - taken;
        }
        return;
    }
    size_t half = size / 2, in_half = 0;
    for (size_t drawn = 0; drawn < count; drawn++)
        in_half += rng_below(r, size - drawn) < half - in_half;
    sample_range(r, first, half, in_half, out);
    sample_range(r, first + half, size - half, count - in_half, out + in_half);
}

void rng_sample(rng *r, size_t population, size_t count, uint32_t *out)
{
    sample_range(r, 0, population, count, out);
}
