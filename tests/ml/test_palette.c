/* From image files to indexed ones, and back through the reader. */
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>
#include <lcms2.h>

#include "ml/ml.h"
#include "ml/palette/image.h"
#include "support/documents.h"

enum { WIDTH = 48, HEIGHT = 32, PIXELS = WIDTH * HEIGHT };

static span png_of(const pixel *pixels, span profile)
{
    spng_ctx *png = spng_ctx_new(SPNG_CTX_ENCODER);
    spng_set_option(png, SPNG_ENCODE_TO_BUFFER, 1);
    spng_set_ihdr(png, &(struct spng_ihdr){WIDTH, HEIGHT, 8, .color_type = SPNG_COLOR_TYPE_TRUECOLOR_ALPHA});
    if (profile.size > 0)
        spng_set_iccp(png, &(struct spng_iccp){"test", profile.size, (char *)profile.data});
    ck_assert_int_eq(
        spng_encode_image(png, pixels, PIXELS * sizeof *pixels, SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE), 0);
    size_t size;
    const char *bytes = arena_adopt(test_arena, spng_get_png_buffer(png, &size, &(int){}), free);
    spng_ctx_free(png);
    return (span){bytes, size};
}

/* Black, with a white block in the top left corner. */
static span jpeg_turned(char orientation)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    unsigned char *bytes = nullptr, row[WIDTH] = {};
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_width = WIDTH;
    jpeg.image_height = HEIGHT;
    jpeg.input_components = 1;
    jpeg.in_color_space = JCS_GRAYSCALE;
    jpeg_set_defaults(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    char exif[] = "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0?\0\0\0\0\0\0";
    *(char *)memchr(exif, '?', sizeof exif) = orientation;
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, (const JOCTET *)exif, sizeof exif);
    for (size_t y = 0; y < HEIGHT; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){memset(row, y < 8 ? 255 : 0, 8)}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return (span){arena_adopt(test_arena, bytes, free), size};
}

static err_code try_quantizing(void *request, arena *a, err_info *err)
{
    buffer file = {};
    err_code code = ml_quantize_png(request, a, &file, err);
    buffer_destroy(&file);
    return code;
}

static image quantized(span file, size_t colors, bool dithers)
{
    buffer out = {};
    image back;
    ml_image_request request = {file, colors, dithers, .most_pixels = PIXELS};
    assert_ok(ml_quantize_png(&request, test_arena, &out, &test_error));
    size_t size = out.size;
    assert_ok(png_read((span){arena_copy(test_arena, out.data, size, 1), size}, PIXELS, test_arena, &back,
                       &test_error));
    buffer_destroy(&out);
    return back;
}

static const pixel *soft_disc()
{
    pixel *pixels = arena_array(test_arena, PIXELS, sizeof *pixels);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            double cover = fmax(0, fmin((15 - hypot(x - 24, y - 16)) / 3, 1));
            pixels[y * WIDTH + x] = (pixel){{(uint8_t)(5 * x), (uint8_t)(7 * y), 90, (uint8_t)(255 * cover)}};
        }
    }
    return pixels;
}

START_TEST(clear_pixels_stay_clear_and_opaque_ones_opaque)
{
    const pixel *disc = soft_disc();
    image back = quantized(png_of(disc, (span){}), (size_t)2 << (_i / 2 * 2), _i % 2);
    for (size_t i = 0; i < PIXELS; i++)
        if (disc[i].alpha == 0 || disc[i].alpha == 255)
            ck_assert_int_eq(back.pixels[i].alpha, disc[i].alpha);
}

START_TEST(few_colours_are_kept_exactly_at_every_depth)
{
    size_t colors = (size_t)1 << (1 << _i);
    pixel pixels[PIXELS];
    for (size_t i = 0; i < PIXELS; i++)
        pixels[i] = (pixel){{(uint8_t)(i * 7 % colors), 1, 2, (uint8_t)(1 + 254 * (i % 2))}};
    ck_assert_mem_eq(quantized(png_of(pixels, (span){}), colors, true).pixels, pixels, sizeof pixels);
}

static double worst_column_error(const pixel *wanted, image got)
{
    double worst = 0;
    for (size_t x = WIDTH / 4 + 1; x < 3 * WIDTH / 4 - 1; x++) {
        double sum = 0;
        for (size_t y = 0; y < HEIGHT; y++)
            sum += got.pixels[y * WIDTH + x].red - wanted[x].red;
        worst = fmax(worst, fabs(sum) / HEIGHT);
    }
    return worst;
}

START_TEST(a_ramp_gets_its_best_two_colours_and_dithering_keeps_its_means)
{
    pixel ramp[PIXELS];
    for (size_t i = 0; i < PIXELS; i++)
        ramp[i] = (pixel){{(uint8_t)(i % WIDTH * 4), 0, 0, 255}};
    image plain = quantized(png_of(ramp, (span){}), 2, false);
    ck_assert_int_le(abs(plain.pixels[0].red - 46) + abs(plain.pixels[WIDTH - 1].red - 142), 4);
    ck_assert_double_gt(worst_column_error(ramp, plain), 40);
    ck_assert_double_lt(worst_column_error(ramp, quantized(png_of(ramp, (span){}), 2, true)), 20);
}

START_TEST(a_jpeg_is_turned_as_it_is_to_be_shown)
{
    static const char *const white_corner[] = {"", "tl", "tr", "br", "bl", "tl", "tr", "br", "bl"};
    image back = quantized(jpeg_turned((char)_i), 2, false);
    ck_assert_uint_eq(back.width, _i >= 5 ? HEIGHT : WIDTH);
    size_t y = white_corner[_i][0] == 't' ? 0 : back.height - 1,
           x = white_corner[_i][1] == 'l' ? 0 : back.width - 1;
    ck_assert_int_gt(back.pixels[y * back.width + x].red, 200);
}

static span linear_profile()
{
    static const cmsCIExyY white = {0.3127, 0.329, 1};
    static const cmsCIExyYTRIPLE primaries = {{0.64, 0.33, 1}, {0.3, 0.6, 1}, {0.15, 0.06, 1}};
    cmsToneCurve *curve = cmsBuildGamma(nullptr, 1);
    cmsHPROFILE profile = cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){curve, curve, curve});
    cmsUInt32Number size = 4096;
    char *bytes = arena_array(test_arena, size, 1);
    ck_assert(cmsSaveProfileToMem(profile, bytes, &size));
    cmsCloseProfile(profile);
    cmsFreeToneCurve(curve);
    return (span){bytes, size};
}

START_TEST(a_profile_goes_with_the_png_and_into_the_listed_colours)
{
    pixel grey[PIXELS];
    for (size_t i = 0; i < PIXELS; i++)
        grey[i] = (pixel){{128, 128, 128, 255}};
    span profile = linear_profile();
    ml_image_request request = {png_of(grey, profile), 2, .most_pixels = PIXELS};
    ck_assert(span_equal(quantized(request.file, 2, false).space.profile, profile));
    table *colors;
    assert_ok(ml_quantize_colors(&request, test_arena, &colors, &test_error));
    ck_assert(span_equal(column_text(table_find(colors, "color"), 0), span_of("#bcbcbc")));
}

START_TEST(a_cut_or_oversized_file_is_refused)
{
    span file = _i ? jpeg_turned(1) : png_of(soft_disc(), (span){});
    for (size_t size = 0; size < file.size - 30; size += 7) {
        ml_image_request cut = {{file.data, size}, 8, .most_pixels = PIXELS};
        ck_assert_int_eq(try_quantizing(&cut, test_arena, &test_error), ERR_MALFORMED);
    }
    ml_image_request request = {file, 8, true, .most_pixels = PIXELS - 1};
    assert_fails(try_quantizing(&request, test_arena, &test_error), ERR_TOO_LARGE, "--max-image-pixels");
    request.most_pixels++;
    fail_each_allocation(try_quantizing, &request);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, clear_pixels_stay_clear_and_opaque_ones_opaque, 0, 8);
    tcase_add_loop_test(tests, few_colours_are_kept_exactly_at_every_depth, 0, 4);
    tcase_add_test(tests, a_ramp_gets_its_best_two_colours_and_dithering_keeps_its_means);
    tcase_add_loop_test(tests, a_jpeg_is_turned_as_it_is_to_be_shown, 1, 9);
    tcase_add_test(tests, a_profile_goes_with_the_png_and_into_the_listed_colours);
    tcase_add_loop_test(tests, a_cut_or_oversized_file_is_refused, 0, 2);
}
