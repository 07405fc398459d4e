#include "table/profile/sample.h"

#include "base/hash.h"

static uint64_t next_place(const sample *s)
{
    uint64_t start = s->count * s->stride;
    return start + (hash_mix(start + s->stride) & (s->stride - 1));
}

static void halve(sample *s)
{
    s->count /= 2;
    s->stride *= 2;
    for (size_t i = 0; i < s->count; i++)
        s->values[i] = s->values[2 * i + (hash_mix(i * s->stride + 1) & 1)];
}

void sample_expect(sample *s, uint64_t length)
{
    while (s->seen == 0 && s->stride * s->room < length)
        s->stride *= 2;
}

void sample_add(sample *s, const double *values, size_t count, uint64_t length)
{
    uint64_t start = s->seen;
    s->seen += length;
    double values_per_place = (double)count / (double)length;
    for (uint64_t place = next_place(s); count > 0 && place < s->seen; place = next_place(s)) {
        if (s->count == s->room) {
            halve(s);
            continue;
        }
        double offset = place > start ? (double)(int64_t)(place - start) : 0;
        s->values[s->count++] = values[size_min((size_t)(int64_t)(offset * values_per_place), count - 1)];
    }
}
