#include <libexif/exif-data.h>

#include "ml/palette/image.h"

/* For each EXIF orientation: whether rows become columns, and from which edges the stored pixels are read. */
static const struct {
    bool transposes, from_right, from_bottom;
} turns[] = {
    [2] = {false, true, false}, [3] = {false, true, true}, [4] = {false, false, true},
    [5] = {true, false, false}, [6] = {true, false, true}, [7] = {true, true, true},
    [8] = {true, true, false},
};

/* 0 if there is none. libexif wants the data as a JPEG holds it. */
static size_t read_orientation(span exif, arena *a)
{
    static const char label[] = "Exif\0";
    unsigned char *labelled = arena_array(a, sizeof label + exif.size, 1);
    if (!labelled)
        return 0;
    memcpy(labelled, label, sizeof label);
    memcpy(labelled + sizeof label, exif.data, exif.size);
    ExifData *data = exif_data_new_from_data(labelled, (unsigned)(sizeof label + exif.size));
    if (!data)
        return 0;
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    bool is_sound = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2;
    size_t orientation = is_sound ? exif_get_short(entry->data, exif_data_get_byte_order(data)) : 0;
    exif_data_unref(data);
    return orientation;
}

err_code orientation_apply(span exif, indexed_image *picture, arena *a, err_info *err)
{
    size_t orientation = exif.size > 0 ? read_orientation(exif, a) : 0;
    if (orientation < 2 || orientation >= COUNT_OF(turns))
        return arena_status(a, err);
    size_t width = picture->width, height = picture->height;
    const uint8_t *stored = picture->indexes;
    bool transposes = turns[orientation].transposes;
    picture->indexes = arena_array(a, width, height);
    picture->width = transposes ? height : width;
    picture->height = transposes ? width : height;
    if (!picture->indexes)
        return err_nomem(err);
    for (size_t y = 0; y < height; y++) {
        size_t down = turns[orientation].from_bottom ? height - 1 - y : y;
        for (size_t x = 0; x < width; x++) {
            size_t across = turns[orientation].from_right ? width - 1 - x : x;
            picture->indexes[transposes ? across * height + down : down * width + across] =
                stored[y * width + x];
        }
    }
    return ERR_OK;
}
