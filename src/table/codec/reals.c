#include "table/codec/reals.h"

#include "table/table.h"

static const double scales[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

enum {
    BIT_PATTERNS = COUNT_OF(scales), /* In place of the decimals. */
    SAMPLES = 64,
    GROUP = 32, /* Loops of a fixed length are vectorised at -O2. */
    FRACTION_BITS = 52,
};

/* Adding this rounds to a whole number and leaves it in the low bits, so the sum's bits are what is stored.
 * Unlike a cast to or from 64-bit integers, that is a vector operation on every processor. */
constexpr double ROUNDER = 0x1.8p52;

static inline int64_t bits_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double from_bits(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline int64_t scale_up(double value, double scale)
{
    return bits_of(value * scale + ROUNDER);
}

static inline double scale_down(int64_t scaled, double scale)
{
    return (from_bits(scaled) - ROUNDER) / scale;
}

/* Zero if the value is in the rounder's range and comes back the same. */
static inline uint64_t misfit(double value, double scale)
{
    int64_t scaled = scale_up(value, scale);
    uint64_t out_of_range = (uint64_t)(scaled ^ bits_of(ROUNDER)) >> FRACTION_BITS;
    return out_of_range | (uint64_t)(bits_of(scale_down(scaled, scale)) ^ bits_of(value));
}

static bool needs_patch(double value, double scale)
{
    return bits_of(value) != bits_of(NAN) && misfit(value, scale) != 0;
}

/* The fewest that suit nearly all of a sample, or BIT_PATTERNS. */
static size_t choose_decimals(const double *values, size_t count)
{
    size_t stride = count / SAMPLES | 1, allowed = size_min(count, SAMPLES) / SAMPLES;
    for (size_t decimals = 0; decimals < BIT_PATTERNS; decimals++) {
        size_t patches = 0;
        for (size_t i = 0; i < count && patches <= allowed; i += stride)
            patches += needs_patch(values[i], scales[decimals]);
        if (patches <= allowed)
            return decimals;
    }
    return BIT_PATTERNS;
}

static bool scale_group(const double *restrict values, double scale, int64_t *restrict out)
{
    uint64_t misfits = 0;
    for (size_t i = 0; i < GROUP; i++) {
        out[i] = scale_up(values[i], scale);
        misfits |= misfit(values[i], scale);
    }
    return misfits == 0;
}

/* Values that do not fit become missing. Notes the rows of those that are not, as int64_t. */
static void scale_values(const double *values, size_t count, double scale, int64_t *out, buffer *patches)
{
    for (size_t first = 0; first < count; first += GROUP) {
        if (count - first >= GROUP && scale_group(values + first, scale, out + first))
            continue;
        for (size_t i = first; i < size_min(first + GROUP, count); i++) {
            out[i] = misfit(values[i], scale) ? MISSING_INTEGER : scale_up(values[i], scale);
            if (needs_patch(values[i], scale))
                buffer_append(patches, &(int64_t){(int64_t)i}, sizeof(int64_t));
        }
    }
}

static void pack_patches(const double *values, int64_t *rows, size_t count, buffer *out)
{
    pack_varint(count, out);
    pack_integers(rows, count, out);
    for (size_t i = 0; i < count; i++)
        rows[i] = bits_of(values[rows[i]]);
    pack_integers(rows, count, out);
}

void pack_reals(const double *values, size_t count, int64_t *scratch, buffer *out)
{
    buffer patches = {};
    size_t decimals = choose_decimals(values, count);
    if (decimals != BIT_PATTERNS)
        scale_values(values, count, scales[decimals], scratch, &patches);
    size_t patch_count = patches.size / sizeof(int64_t);
    if (decimals == BIT_PATTERNS || patch_count > count / 4 || patches.failed) {
        decimals = BIT_PATTERNS;
        patch_count = 0;
        memcpy(scratch, values, count * sizeof *values);
    }
    pack_varint(decimals, out);
    pack_integers(scratch, count, out);
    pack_patches(values, (int64_t *)patches.data, patch_count, out);
    buffer_destroy(&patches);
}

packed_reals unpack_reals(unpacker *in, size_t count)
{
    packed_reals reals;
    reals.decimals = unpack_varint(in, BIT_PATTERNS);
    reals.values = unpack_run(in, count);
    reals.patch_count = unpack_varint(in, count);
    reals.patch_rows = unpack_run(in, reals.patch_count);
    reals.patch_bits = unpack_run(in, reals.patch_count);
    return reals;
}

static void unscale_values(const int64_t *restrict scaled, size_t count, double scale, double *restrict out)
{
    size_t first = 0;
    for (; first + GROUP <= count; first += GROUP)
        for (size_t i = 0; i < GROUP; i++)
            out[first + i] = scale_down(scaled[first + i], scale);
    for (; first < count; first++)
        out[first] = scale_down(scaled[first], scale);
}

bool packed_reals_read(const packed_reals *reals, size_t count, double *out)
{
    int64_t block[PACKED_BLOCK];
    for (size_t first = 0; first < count; first += PACKED_BLOCK) {
        size_t size = size_min(PACKED_BLOCK, count - first);
        if (reals->decimals == BIT_PATTERNS) {
            packed_read(&reals->values, first, size, MISSING_INTEGER, block);
            memcpy(out + first, block, size * sizeof *out);
        } else {
            packed_read(&reals->values, first, size, bits_of(NAN), block); /* NaN survives the scaling. */
            unscale_values(block, size, scales[reals->decimals], out + first);
        }
    }
    for (size_t i = 0; i < reals->patch_count; i++) {
        int64_t row, bits;
        packed_read(&reals->patch_rows, i, 1, MISSING_INTEGER, &row);
        packed_read(&reals->patch_bits, i, 1, MISSING_INTEGER, &bits);
        if ((uint64_t)row >= count)
            return false;
        out[row] = from_bits(bits);
    }
    return true;
}
