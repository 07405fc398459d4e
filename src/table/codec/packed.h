/* The two things that chunks are made of: varints, and runs of integers packed by frame of reference.
 *
 *   run = width, has_missing, base, step (varints), then `width` little-endian bytes a value
 *
 * Value i is base + step * stored[i] modulo 2^64, or base + step * i when the width is 0. Where a run has
 * missing values, they are stored as all ones. */
#ifndef TABLE_CODEC_PACKED_H
#define TABLE_CODEC_PACKED_H

#include <endian.h>

#include "base/buffer.h"

/* How many values to unpack at a time, so that they stay in the nearest cache. */
enum { PACKED_BLOCK = 256 };

typedef struct {
    const char *data; /* Followed by 8 readable bytes. */
    size_t width;
    uint64_t base, step;
    bool has_missing;
} packed;

/* Reads bytes that may be damaged. After the first fault, `failed` is set and all reads give nothing. */
typedef struct {
    span rest;
    bool failed;
} unpacker;

static inline uint64_t word_load(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static inline void word_store(uint64_t word, char *bytes)
{
    word = htole64(word);
    memcpy(bytes, &word, sizeof word);
}

void pack_varint(uint64_t value, buffer *out);

/* The size, then the bytes. */
void pack_bytes(span bytes, buffer *out);

/* The count is not stored. MISSING_INTEGER does not widen the run. */
void pack_integers(const int64_t *values, size_t count, buffer *out);

/* A value above `most` is a fault. */
uint64_t unpack_varint(unpacker *in, uint64_t most);
span unpack_bytes(unpacker *in);
packed unpack_run(unpacker *in, size_t count);

/* Values [first, first + count) of the run, with `missing` for the missing ones. */
void packed_read(const packed *run, size_t first, size_t count, int64_t missing, int64_t *out);

#endif
