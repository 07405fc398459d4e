/* Colour profiles, through Little CMS. Like a viewer, it ignores a profile that it cannot use. */
#include <lcms2.h>

#include "ml/palette/image.h"

/* A pixel whose first channel is read as grey. */
#define GREY_IN_PIXEL (COLORSPACE_SH(PT_GRAY) | CHANNELS_SH(1) | EXTRA_SH(3) | BYTES_SH(1))

/* In place. The fourth channel stays as it is. */
static bool convert(span profile, cmsUInt32Number layout, pixel *pixels, size_t count)
{
    cmsHPROFILE from =
        profile.size > 0 ? cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.size) : nullptr;
    if (!from)
        return false;
    cmsHPROFILE to = cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform =
        to ? cmsCreateTransform(from, layout, to, TYPE_RGBA_8, INTENT_PERCEPTUAL, 0) : nullptr;
    if (transform) {
        cmsDoTransform(transform, pixels, pixels, (cmsUInt32Number)count);
        cmsDeleteTransform(transform);
    }
    cmsCloseProfile(from);
    if (to)
        cmsCloseProfile(to);
    return transform != nullptr;
}

static bool is_for_rgb(span profile)
{
    size_t at = offsetof(cmsICCHeader, colorSpace);
    return profile.size >= sizeof(cmsICCHeader) && memcmp(profile.data + at, "RGB ", 4) == 0;
}

static void print_inks(image *picture)
{
    size_t count = picture->width * picture->height;
    bool is_converted = convert(picture->space.profile, TYPE_CMYK_8_REV, picture->pixels, count);
    for (pixel *p = picture->pixels; p < picture->pixels + count; p++) {
        for (size_t c = 0; !is_converted && c < 3; c++)
            p->channels[c] = (uint8_t)((p->channels[c] * p->channels[3] + UINT8_MAX / 2) / UINT8_MAX);
        p->alpha = UINT8_MAX;
    }
    picture->is_cmyk = false;
    picture->space = (color_space){};
}

void profile_to_rgb(image *picture)
{
    color_space *space = &picture->space;
    if (picture->is_cmyk)
        print_inks(picture);
    else if (is_for_rgb(space->profile))
        return;
    else if (convert(space->profile, GREY_IN_PIXEL, picture->pixels, picture->width * picture->height))
        *space = (color_space){};
    else
        space->profile = (span){};
}

void profile_to_srgb(const color_space *space, pixel *colors, size_t count)
{
    convert(space->profile, TYPE_RGBA_8, colors, count);
}
