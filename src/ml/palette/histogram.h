/* An image's colours, counted. All clear pixels are one colour, whatever lies under them. */
#ifndef ML_PALETTE_HISTOGRAM_H
#define ML_PALETTE_HISTOGRAM_H

#include "ml/palette/image.h"

/* If the image has at most `most` colours, makes them the palette and sets every index. */
bool histogram_index_exactly(const image *picture, size_t most, indexed_image *out);

typedef struct {
    uint32_t key, count;
    uint32_t sums[4];
} color_bin;

typedef struct {
    color_bin *bins;
    size_t count;
} histogram;

/* Gathers the visible pixels, or an even sample of a great many, in the finest bins of which at most `most`
 * are used. No bin mixes opaque pixels with others. */
[[nodiscard]] err_code histogram_gather(const image *picture, size_t most, arena *a, histogram *out,
                                        err_info *err);

#endif
