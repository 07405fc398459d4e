/* From an image file to an indexed PNG, or to the table of its colours. */
#include <stdio.h>

#include "ml/ml.h"
#include "ml/palette/palette.h"

err_code image_reserve(image *out, size_t width, size_t height, size_t most_pixels, arena *a, err_info *err)
{
    if (width * height > most_pixels)
        return err_set(err, ERR_TOO_LARGE,
                       "The image has %zu x %zu pixels, and %zu are the most. Scale it down, or raise "
                       "--max-image-pixels.",
                       width, height, most_pixels);
    *out = (image){width, height, .pixels = arena_array(a, width * height, sizeof(pixel))};
    return arena_status(a, err);
}

static bool starts_with(span file, const char *signature)
{
    return file.size >= strlen(signature) && memcmp(file.data, signature, strlen(signature)) == 0;
}

static err_code read_image(const ml_image_request *request, arena *a, image *out, err_info *err)
{
    if (starts_with(request->file, "\x89PNG"))
        return png_read(request->file, request->most_pixels, a, out, err);
    if (starts_with(request->file, "\xff\xd8"))
        return jpeg_read(request->file, request->most_pixels, a, out, err);
    return err_set(
        err, ERR_MALFORMED,
        "The body is not a PNG or a JPEG. Send the file's bytes, as with curl --data-binary @photo.jpg.");
}

static err_code quantize(const ml_image_request *request, arena *a, color_space *space, indexed_image *out,
                         err_info *err)
{
    image picture = {};
    TRY(read_image(request, a, &picture, err));
    profile_to_rgb(&picture);
    *space = picture.space;
    TRY(palette_index(&picture, request->colors, request->dithers, request->team, a, out, err));
    return orientation_apply(picture.exif, out, a, err);
}

err_code ml_quantize_png(const ml_image_request *request, arena *a, buffer *out, err_info *err)
{
    color_space space;
    indexed_image indexed;
    TRY(quantize(request, a, &space, &indexed, err));
    return png_write(&indexed, &space, a, out, err);
}

static size_t commonest(const size_t counts[MOST_COLORS])
{
    size_t best = 0;
    for (size_t i = 1; i < MOST_COLORS; i++)
        best = counts[i] > counts[best] ? i : best;
    return best;
}

err_code ml_quantize_colors(const ml_image_request *request, arena *a, table **out, err_info *err)
{
    static const column_spec columns[] = {{"color", COLUMN_TEXT},    {"red", COLUMN_INTEGER},
                                          {"green", COLUMN_INTEGER}, {"blue", COLUMN_INTEGER},
                                          {"alpha", COLUMN_INTEGER}, {"share", COLUMN_NUMBER}};
    color_space space;
    indexed_image indexed;
    TRY(quantize(request, a, &space, &indexed, err));
    profile_to_srgb(&space, indexed.colors, indexed.color_count);
    size_t counts[MOST_COLORS] = {}, pixels = indexed.width * indexed.height;
    for (size_t i = 0; i < pixels; i++)
        counts[indexed.indexes[i]]++;

    *out = table_of(a, columns, COUNT_OF(columns));
    for (size_t i = commonest(counts); counts[i] > 0; i = commonest(counts)) {
        pixel p = indexed.colors[i];
        char css[sizeof "#rrggbb"];
        snprintf(css, sizeof css, "#%02x%02x%02x", p.red, p.green, p.blue);
        table_push_row(*out, (table_value[]){{.text = css},
                                             {p.red},
                                             {p.green},
                                             {p.blue},
                                             {p.alpha},
                                             {.number = (double)counts[i] / (double)pixels}});
        counts[i] = 0;
    }
    return arena_status(a, err);
}
