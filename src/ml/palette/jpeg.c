/* JPEG, through libjpeg-turbo, whose errors must not return and so jump back here. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jerror.h>
#include <jpeglib.h>

#include "base/mem.h"
#include "ml/palette/image.h"

/* Each scan of a progressive file costs a pass over the image. Encoders write about ten. */
enum { MOST_SCANS = 100, LONGEST_MARKER = 0xFFFF };

typedef struct {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    err_info *err;
} decoder;

static void give_up(j_common_ptr jpeg)
{
    decoder *d = (decoder *)jpeg;
    char message[JMSG_LENGTH_MAX];
    d->errors.format_message(jpeg, message);
    if (d->errors.msg_code == JERR_OUT_OF_MEMORY || d->errors.msg_code == JERR_NO_BACKING_STORE)
        err_describe_nomem(d->err);
    else
        err_set(d->err, ERR_MALFORMED, "The JPEG is broken or cut short: %s.", message);
    longjmp(d->escape, 1);
}

/* After most warnings the library would make up the missing pixels. */
static void heed_warning(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                       code == JWRN_BOGUS_ICC || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !is_harmless)
        give_up(jpeg);
}

static void count_scans(j_common_ptr jpeg)
{
    decoder *d = (decoder *)jpeg;
    if (d->jpeg.input_scan_number > MOST_SCANS) {
        err_set(d->err, ERR_MALFORMED, "The JPEG has more than %d scans. Save it again.", MOST_SCANS);
        longjmp(d->escape, 1);
    }
}

static void read_description(j_decompress_ptr jpeg, arena *a, image *out)
{
    static const char exif[] = "Exif\0";
    for (jpeg_saved_marker_ptr m = jpeg->marker_list; m && !out->exif.data; m = m->next) {
        if (m->data_length > sizeof exif && memcmp(m->data, exif, sizeof exif) == 0) {
            size_t size = m->data_length - sizeof exif;
            out->exif = (span){arena_copy(a, m->data + sizeof exif, size, 1), size};
        }
    }
    JOCTET *profile;
    unsigned size;
    if (jpeg_read_icc_profile(jpeg, &profile, &size))
        out->space.profile = (span){arena_adopt(a, profile, free), size};
}

static err_code decode(decoder *d, span file, size_t most_pixels, arena *a, image *out)
{
    j_decompress_ptr jpeg = &d->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &d->progress;
    jpeg_mem_src(jpeg, (const unsigned char *)file.data, file.size);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, LONGEST_MARKER);
    jpeg_save_markers(jpeg, JPEG_APP0 + 2, LONGEST_MARKER);
    jpeg_read_header(jpeg, TRUE);
    TRY(image_reserve(out, jpeg->image_width, jpeg->image_height, most_pixels, a, d->err));
    read_description(jpeg, a, out);

    /* A progressive file needs all of its coefficients in the library's own memory. */
    size_t left = mem_limit() - size_min(mem_in_use(), mem_limit() - 1);
    jpeg->mem->max_memory_to_use = (long)size_min(left, GIB(1024));
    out->is_cmyk = jpeg->out_color_space == JCS_CMYK;
    jpeg->out_color_space = out->is_cmyk ? JCS_CMYK : JCS_EXT_RGBA;
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = out->pixels[jpeg->output_scanline * out->width].channels;
        jpeg_read_scanlines(jpeg, &row, 1);
    }
    return arena_status(a, d->err);
}

static err_code decode_or_escape(decoder *d, span file, size_t most_pixels, arena *a, image *out)
{
    if (setjmp(d->escape))
        return d->err->code;
    return decode(d, file, most_pixels, a, out);
}

err_code jpeg_read(span file, size_t most_pixels, arena *a, image *out, err_info *err)
{
    decoder d = {.progress.progress_monitor = count_scans, .err = err};
    d.jpeg.err = jpeg_std_error(&d.errors);
    d.errors.error_exit = give_up;
    d.errors.emit_message = heed_warning;
    err_code code = decode_or_escape(&d, file, most_pixels, a, out);
    jpeg_destroy_decompress(&d.jpeg);
    return code;
}
