/* Images in and out. The pixels are left in their own colour space, whose description travels with them. */
#ifndef ML_PALETTE_IMAGE_H
#define ML_PALETTE_IMAGE_H

#include <spng.h>

#include "base/arena.h"
#include "base/buffer.h"

enum { MOST_COLORS = 256 };

/* Not premultiplied. */
typedef union {
    struct {
        uint8_t red, green, blue, alpha;
    };
    uint8_t channels[4];
    uint32_t bits;
} pixel;

/* With none of its parts it is sRGB. */
typedef struct {
    span profile; /* ICC. */
    bool has_srgb, has_gamma, has_primaries;
    uint8_t intent;
    uint32_t gamma;
    struct spng_chrm_int primaries;
} color_space;

typedef struct {
    size_t width, height;
    pixel *pixels;
    bool is_cmyk; /* The channels are inks, in which 255 is none, until profile_to_rgb. */
    color_space space;
    span exif; /* From its TIFF header on. */
} image;

typedef struct {
    size_t width, height;
    uint8_t *indexes;
    pixel colors[MOST_COLORS];
    size_t color_count;
} indexed_image;

/* For the readers: refuses more than `most_pixels`, and only then makes room for them. */
[[nodiscard]] err_code image_reserve(image *out, size_t width, size_t height, size_t most_pixels, arena *a,
                                     err_info *err);

/* A broken file is ERR_MALFORMED. */
[[nodiscard]] err_code png_read(span file, size_t most_pixels, arena *a, image *out, err_info *err);
[[nodiscard]] err_code jpeg_read(span file, size_t most_pixels, arena *a, image *out, err_info *err);

[[nodiscard]] err_code png_write(const indexed_image *picture, const color_space *space, arena *a,
                                 buffer *out, err_info *err);

/* Turns and mirrors the picture as its EXIF data says that it is to be shown. */
[[nodiscard]] err_code orientation_apply(span exif, indexed_image *picture, arena *a, err_info *err);

/* An indexed PNG can carry only an RGB profile, so this converts grey and CMYK pixels to sRGB. */
void profile_to_rgb(image *picture);

/* Converts colours of that space to sRGB. */
void profile_to_srgb(const color_space *space, pixel *colors, size_t count);

#endif
