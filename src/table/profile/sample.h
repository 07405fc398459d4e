/* An even sample of a stream of numbers: one, at a scrambled place, from each stride of them. So neither
 * sorted nor periodic input skews it. When it is full, the stride doubles. */
#ifndef TABLE_PROFILE_SAMPLE_H
#define TABLE_PROFILE_SAMPLE_H

#include "base/span.h"

typedef struct {
    double *values;
    size_t count, room; /* The room is even. */
    uint64_t stride;    /* A power of two. */
    uint64_t seen;
} sample;

/* Saves an empty sample the work of filling up and halving on its way to `length` numbers. */
void sample_expect(sample *s, uint64_t length);

/* Takes the next `length` numbers of the stream, for which the `count` values stand in equal parts. */
void sample_add(sample *s, const double *values, size_t count, uint64_t length);

#endif
