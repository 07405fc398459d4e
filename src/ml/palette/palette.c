/* The palette is the centres of k-means on the histogram. Clear pixels have the first colour, which is no
 * centre. */
#include "ml/palette/palette.h"

#include <math.h>

#include "ml/kmeans/kmeans.h"
#include "ml/palette/histogram.h"
#include "ml/palette/points.h"

enum { BINS_BASE = 12288, BINS_PER_COLOR = 128, MOST_PASSES = 30 };

/* With more colours than this, a long search gains too little. */
enum { MOST_SEARCHED = 64 };

static pixel color_at(const float *point, size_t width)
{
    float alpha = width == FULL_WIDTH ? point[ALPHA] : UINT8_MAX;
    bool is_opaque = width == OPAQUE_WIDTH || point[MARK] > 0.75F * OPAQUE_MARK;
    pixel color = {.alpha = is_opaque ? UINT8_MAX : (uint8_t)fmaxf(1, fminf(rintf(alpha), UINT8_MAX))};
    for (size_t c = 0; c < OPAQUE_WIDTH; c++)
        color.channels[c] = (uint8_t)fmaxf(0, fminf(rintf(point[c] * UINT8_MAX / alpha), UINT8_MAX));
    return color;
}

static err_code add_centers(const image *picture, size_t k, size_t width, team *t, arena *a,
                            indexed_image *out, err_info *err)
{
    histogram counted;
    TRY(histogram_gather(picture, BINS_BASE + BINS_PER_COLOR * k, a, &counted, err));
    matrix x = matrix_new(a, counted.count, width);
    float *weights = arena_array(a, counted.count, sizeof *weights);
    if (!x.values || !weights)
        return err_nomem(err);
    for (size_t i = 0; i < counted.count; i++) {
        float mean[4];
        for (size_t c = 0; c < 4; c++)
            mean[c] = (float)((double)counted.bins[i].sums[c] / counted.bins[i].count);
        place_color(mean, width, matrix_row(x, i));
        weights[i] = (float)counted.bins[i].count;
    }
    kmeans_result found;
    kmeans_options options = {
        .k = k, .max_iter = MOST_PASSES, .is_trial = k > MOST_SEARCHED, .weights = weights};
    TRY(kmeans_fit(x, options, t, a, &found, err));
    for (size_t i = 0; i < found.centers.rows; i++)
        out->colors[out->color_count++] = color_at(matrix_row(found.centers, i), width);
    return ERR_OK;
}

err_code palette_index(const image *picture, size_t most_colors, bool dithers, team *t, arena *a,
                       indexed_image *out, err_info *err)
{
    size_t count = picture->width * picture->height;
    *out = (indexed_image){picture->width, picture->height, .indexes = arena_array(a, count, 1)};
    if (!out->indexes)
        return err_nomem(err);
    if (histogram_index_exactly(picture, most_colors, out))
        return ERR_OK;

    uint8_t least_alpha = UINT8_MAX;
    for (size_t i = 0; i < count; i++)
        least_alpha = picture->pixels[i].alpha < least_alpha ? picture->pixels[i].alpha : least_alpha;
    size_t width = least_alpha == UINT8_MAX ? OPAQUE_WIDTH : FULL_WIDTH;
    out->colors[0] = (pixel){};
    out->color_count = least_alpha == 0;
    TRY(add_centers(picture, most_colors - out->color_count, width, t, a, out, err));
    return palette_map(picture, width, dithers, t, a, out, err);
}
