/* Doubles, bit for bit. Most of those in a file were written with a few decimals, and are stored as the
 * integers value x 10^decimals, after ALP (Afroozeh, Kuffo and Boncz, 2023). The few that do not come back
 * exactly, such as -0, are patched in afterwards. Other columns are stored as their bit patterns.
 *
 *   reals = decimals, run of values, patch count, run of the patches' rows, run of their bits */
#ifndef TABLE_CODEC_REALS_H
#define TABLE_CODEC_REALS_H

#include "table/codec/packed.h"

typedef struct {
    size_t decimals;
    packed values;
    size_t patch_count;
    packed patch_rows, patch_bits;
} packed_reals;

/* `scratch` has room for `count` integers. */
void pack_reals(const double *values, size_t count, int64_t *scratch, buffer *out);
packed_reals unpack_reals(unpacker *in, size_t count);

/* Gives false if they are damaged. */
[[nodiscard]] bool packed_reals_read(const packed_reals *reals, size_t count, double *out);

#endif
