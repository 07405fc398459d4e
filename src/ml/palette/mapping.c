/* Gives each pixel its nearest colour, or dithers. */
#include "ml/kmeans/kmeans.h"
#include "ml/palette/palette.h"
#include "ml/palette/points.h"

enum { PIXELS_PER_BLOCK = 1024, PIXELS_PER_SLICE = 65536, DITHERED_ROWS = 128 };

/* Passing on all of the error makes streaks where the palette cannot follow. */
constexpr float PASSED_ERROR = 0.9F;

typedef struct {
    const image *picture;
    matrix colors;
    const center_set *nearest;
    uint8_t *indexes;
    bool dithers;
} mapping;

static err_code map_pixels(const mapping *job, size_t begin, size_t end, arena *a, err_info *err)
{
    matrix block = matrix_new(a, PIXELS_PER_BLOCK, job->colors.cols);
    uint32_t labels[PIXELS_PER_BLOCK];
    float distances[PIXELS_PER_BLOCK];
    TRY(arena_status(a, err));
    for (size_t first = begin; first < end; first += PIXELS_PER_BLOCK) {
        const pixel *pixels = job->picture->pixels + first;
        block.rows = size_min(PIXELS_PER_BLOCK, end - first);
        for (size_t i = 0; i < block.rows; i++)
            place_pixel(pixels[i], block.cols, matrix_row(block, i));
        TRY(centers_assign(job->nearest, block, nullptr, a, labels, distances, err));
        for (size_t i = 0; i < block.rows; i++)
            job->indexes[first + i] = pixels[i].alpha > 0 ? (uint8_t)labels[i] : 0;
    }
    return ERR_OK;
}

/* Floyd and Steinberg's error diffusion. Each row runs two pixels behind the one above, whose errors it then
 * has, so the pixels of one step are independent and are matched together. The errors that wait for a row's
 * next few pixels are kept in a ring. */
enum { RING = 4 };

typedef struct {
    const mapping *job;
    size_t first, width; /* The stripe's first pixel, and the image's width. */
    size_t channels;
    float errors[DITHERED_ROWS + 1][RING][4];
} stripe;

static void place_with_error(stripe *s, size_t y, size_t x, float *out)
{
    float *error = s->errors[y][x % RING];
    place_pixel(s->job->picture->pixels[s->first + y * s->width + x], s->job->colors.cols, out);
    for (size_t c = 0; c < s->channels; c++) {
        float wanted = out[c] + error[c];
        out[c] = wanted < 0 ? 0 : wanted;
        out[c] = wanted > UINT8_MAX ? UINT8_MAX : out[c];
        error[c] = 0;
    }
}

static void settle_pixel(stripe *s, size_t y, size_t x, const float *wanted, uint32_t label)
{
    size_t at = s->first + y * s->width + x;
    bool is_clear = s->job->picture->pixels[at].alpha == 0;
    s->job->indexes[at] = is_clear ? 0 : (uint8_t)label;
    for (size_t c = 0; !is_clear && c < s->channels; c++) {
        float sixteenth = (wanted[c] - matrix_row(s->job->colors, label)[c]) * (PASSED_ERROR / 16);
        s->errors[y][(x + 1) % RING][c] += 7 * sixteenth;
        s->errors[y + 1][(x - 1) % RING][c] += x > 0 ? 3 * sixteenth : 0;
        s->errors[y + 1][x % RING][c] += 5 * sixteenth;
        s->errors[y + 1][(x + 1) % RING][c] += sixteenth;
    }
}

static err_code dither_pixels(const mapping *job, size_t begin, size_t end, arena *a, err_info *err)
{
    stripe s = {job, begin, job->picture->width, .channels = size_min(job->colors.cols, 4)};
    size_t rows = (end - begin) / s.width;
    matrix front = matrix_new(a, rows, job->colors.cols);
    uint32_t labels[DITHERED_ROWS];
    float distances[DITHERED_ROWS];
    TRY(arena_status(a, err));
    for (size_t step = 0; step < s.width + 2 * (rows - 1); step++) {
        size_t top = step < s.width ? 0 : (step - s.width) / 2 + 1;
        front.rows = size_min(step / 2 + 1, rows) - top;
        for (size_t i = 0; i < front.rows; i++)
            place_with_error(&s, top + i, step - 2 * (top + i), matrix_row(front, i));
        arena *scratch = arena_child(a);
        TRY(scratch ? centers_assign(job->nearest, front, nullptr, scratch, labels, distances, err)
                    : err_nomem(err));
        arena_free(scratch);
        for (size_t i = 0; i < front.rows; i++)
            settle_pixel(&s, top + i, step - 2 * (top + i), matrix_row(front, i), labels[i]);
    }
    return ERR_OK;
}

static err_code map_slice(void *context, slice s, err_info *err)
{
    const mapping *job = context;
    arena *a = arena_new();
    err_code code =
        a ? (job->dithers ? dither_pixels : map_pixels)(job, s.begin, s.end, a, err) : err_nomem(err);
    arena_free(a);
    return code;
}

err_code palette_map(const image *picture, size_t width, bool dithers, team *t, arena *a,
                     indexed_image *palette, err_info *err)
{
    mapping job = {picture, matrix_new(a, palette->color_count, width), .indexes = palette->indexes,
                   .dithers = dithers};
    for (size_t i = 0; job.colors.values && i < palette->color_count; i++) {
        place_pixel(palette->colors[i], job.colors.cols, matrix_row(job.colors, i));
        if (palette->colors[i].alpha < UINT8_MAX)
            matrix_row(job.colors, i)[MARK] = 0;
    }
    job.nearest = job.colors.values ? centers_prepare(a, job.colors) : nullptr;
    if (!job.nearest)
        return err_nomem(err);
    size_t grain = job.dithers ? DITHERED_ROWS * palette->width : PIXELS_PER_SLICE;
    return parallel_try(t, palette->width * palette->height, grain, map_slice, &job, err);
}
