/* A colour as a point: red, green and blue. In an image that is not all opaque these are premultiplied, and
 * alpha follows, and then a mark that holds opaque pixels to opaque colours. */
#ifndef ML_PALETTE_POINTS_H
#define ML_PALETTE_POINTS_H

#include "ml/palette/image.h"

enum { ALPHA = 3, MARK, OPAQUE_WIDTH = 3, FULL_WIDTH = 5 };

/* Far beyond any distance between colours. A pixel that is not opaque has half, and so favours
 * neither kind. */
constexpr float OPAQUE_MARK = 2048.0F;

static inline void place_color(const float channels[4], size_t width, float *out)
{
    float cover = width == FULL_WIDTH ? channels[ALPHA] / UINT8_MAX : 1;
    for (size_t c = 0; c < OPAQUE_WIDTH; c++)
        out[c] = channels[c] * cover;
    if (width == FULL_WIDTH) {
        out[ALPHA] = channels[ALPHA];
        out[MARK] = channels[ALPHA] == UINT8_MAX ? OPAQUE_MARK : OPAQUE_MARK / 2;
    }
}

static inline void place_pixel(pixel p, size_t width, float *out)
{
    place_color((float[]){p.red, p.green, p.blue, p.alpha}, width, out);
}

#endif
