#include "ml/palette/histogram.h"

#include "base/random.h"

/* Few enough that a bin's sums cannot overflow. */
enum { MOST_SAMPLED = 1 << 20, EXACT_SLOTS = 8 * MOST_COLORS };

/* The key's bin, or the empty one where it belongs. The size is a power of two. */
static color_bin *find_bin(color_bin *bins, size_t size, uint32_t key)
{
    size_t at = (key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (size - 1);
    while (bins[at].count > 0 && bins[at].key != key)
        at = (at + 1) & (size - 1);
    return &bins[at];
}

bool histogram_index_exactly(const image *picture, size_t most, indexed_image *out)
{
    color_bin seen[EXACT_SLOTS] = {}; /* A count is the colour's index plus one. */
    out->color_count = 0;
    for (size_t i = 0; i < picture->width * picture->height; i++) {
        pixel color = picture->pixels[i].alpha > 0 ? picture->pixels[i] : (pixel){};
        color_bin *bin = find_bin(seen, EXACT_SLOTS, color.bits);
        if (bin->count == 0) {
            if (out->color_count == most)
                return false;
            out->colors[out->color_count++] = color;
            *bin = (color_bin){.key = color.bits, .count = (uint32_t)out->color_count};
        }
        out->indexes[i] = (uint8_t)(bin->count - 1);
    }
    return true;
}

static uint32_t key_of(pixel color, unsigned dropped_bits)
{
    pixel key = {.bits = color.bits & (uint8_t)(UINT8_MAX << dropped_bits) * UINT32_C(0x01010101)};
    key.alpha |= color.alpha == UINT8_MAX;
    return key.bits;
}

typedef struct {
    const image *picture;
    color_bin *bins;
    size_t size, most;
    size_t stride; /* One visible pixel is drawn from each so many. */
} counting;

/* Gives false as soon as too many bins are used. */
static bool count_colors(const counting *job, unsigned dropped_bits)
{
    const pixel *pixels = job->picture->pixels;
    rng random = rng_new(0, 0);
    size_t used = 0, to_skip = 0;
    memset(job->bins, 0, job->size * sizeof *job->bins);
    for (size_t i = 0; i < job->picture->width * job->picture->height; i++) {
        if (pixels[i].alpha == 0 || to_skip-- > 0)
            continue;
        to_skip = job->stride > 1 ? rng_below(&random, 2 * job->stride - 1) : 0;
        uint32_t key = key_of(pixels[i], dropped_bits);
        color_bin *bin = find_bin(job->bins, job->size, key);
        used += bin->count++ == 0;
        if (used > job->most)
            return false;
        bin->key = key;
        for (size_t c = 0; c < 4; c++)
            bin->sums[c] += pixels[i].channels[c];
    }
    return true;
}

err_code histogram_gather(const image *picture, size_t most, arena *a, histogram *out, err_info *err)
{
    size_t visible = 0, size = 1;
    for (size_t i = 0; i < picture->width * picture->height; i++)
        visible += picture->pixels[i].alpha > 0;
    while (size < most + most / 2)
        size *= 2;
    counting job = {picture, arena_array(a, size, sizeof(color_bin)), size, most,
                    size_groups(visible, MOST_SAMPLED)};
    if (!job.bins)
        return err_nomem(err);
    unsigned dropped_bits = 0;
    while (!count_colors(&job, dropped_bits))
        dropped_bits++;
    *out = (histogram){job.bins, 0};
    for (size_t i = 0; i < size; i++)
        if (job.bins[i].count > 0)
            job.bins[out->count++] = job.bins[i];
    return ERR_OK;
}
