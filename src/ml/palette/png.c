/* PNG, through libspng. */
#include <errno.h>

#include "base/mem.h"
#include "ml/palette/image.h"

constexpr size_t LARGEST_CHUNK = MIB(16); /* Once inflated. */

enum { ZLIB_LEVEL = 6 };

/* libspng takes a failure inside zlib for a broken stream, so errno has to tell them apart. */
static void *reallocate(void *block, size_t size)
{
    void *moved = mem_resize(block, size, 1);
    if (!moved)
        errno = ENOMEM;
    return moved;
}

static void *allocate(size_t size)
{
    return reallocate(nullptr, size);
}

static void release_context(void *context)
{
    spng_ctx_free(context);
}

static spng_ctx *context_in(arena *a, int flags)
{
    struct spng_alloc allocator = {allocate, reallocate, mem_zeroed, mem_free};
    return arena_adopt(a, spng_ctx_new2(&allocator, flags), release_context);
}

static err_code check_read(int result, err_info *err)
{
    if (result == SPNG_OK)
        return ERR_OK;
    if (result == SPNG_EMEM || errno == ENOMEM)
        return err_nomem(err);
    return err_set(err, ERR_MALFORMED, "The PNG is broken or cut short: %s.", spng_strerror(result));
}

/* The spans belong to the context. */
static void read_description(spng_ctx *png, image *out)
{
    color_space *space = &out->space;
    struct spng_iccp profile;
    struct spng_exif exif;
    if (spng_get_iccp(png, &profile) == SPNG_OK)
        space->profile = (span){profile.profile, profile.profile_len};
    if (spng_get_exif(png, &exif) == SPNG_OK)
        out->exif = (span){exif.data, exif.length};
    space->has_srgb = spng_get_srgb(png, &space->intent) == SPNG_OK;
    space->has_gamma = spng_get_gama_int(png, &space->gamma) == SPNG_OK;
    space->has_primaries = spng_get_chrm_int(png, &space->primaries) == SPNG_OK;
}

err_code png_read(span file, size_t most_pixels, arena *a, image *out, err_info *err)
{
    spng_ctx *png = context_in(a, 0);
    if (!png)
        return err_nomem(err);
    struct spng_ihdr header;
    errno = 0;
    TRY(check_read(spng_set_png_buffer(png, file.data, file.size), err));
    TRY(check_read(spng_set_chunk_limits(png, LARGEST_CHUNK, 2 * LARGEST_CHUNK), err));
    TRY(check_read(spng_get_ihdr(png, &header), err));
    TRY(image_reserve(out, header.width, header.height, most_pixels, a, err));
    size_t size = out->width * out->height * sizeof(pixel);
    TRY(check_read(spng_decode_image(png, out->pixels, size, SPNG_FMT_RGBA8, SPNG_DECODE_TRNS), err));
    read_description(png, out);
    return errno == ENOMEM ? err_nomem(err) : ERR_OK; /* A profile may have been left out. */
}

/* These give libspng's results, of which any but 0 is a failure. */

static int append_bytes([[maybe_unused]] spng_ctx *png, void *out, void *bytes, size_t size)
{
    buffer_append(out, bytes, size);
    return ((buffer *)out)->failed ? SPNG_IO_ERROR : SPNG_OK;
}

static int set_palette(spng_ctx *png, const indexed_image *picture)
{
    struct spng_plte palette = {.n_entries = (uint32_t)picture->color_count};
    struct spng_trns alphas = {};
    for (uint32_t i = 0; i < palette.n_entries; i++) {
        pixel color = picture->colors[i];
        palette.entries[i] = (struct spng_plte_entry){color.red, color.green, color.blue, 0};
        alphas.type3_alpha[i] = color.alpha;
        if (color.alpha < UINT8_MAX)
            alphas.n_type3_entries = i + 1;
    }
    return spng_set_plte(png, &palette) || (alphas.n_type3_entries > 0 && spng_set_trns(png, &alphas));
}

static int set_space(spng_ctx *png, color_space space)
{
    struct spng_iccp profile = {"ICC profile", space.profile.size, (char *)space.profile.data};
    if (space.profile.size > 0)
        return spng_set_iccp(png, &profile);
    return (space.has_srgb && spng_set_srgb(png, space.intent)) ||
           (space.has_gamma && spng_set_gama_int(png, space.gamma)) ||
           (space.has_primaries && spng_set_chrm_int(png, &space.primaries));
}

static span pack_rows(const indexed_image *picture, size_t depth, arena *a)
{
    size_t row_size = size_groups(picture->width * depth, 8), size = row_size * picture->height;
    if (depth == 8)
        return (span){(const char *)picture->indexes, size};
    uint8_t *packed = arena_zeroed(a, size, 1);
    for (size_t y = 0; packed && y < picture->height; y++) {
        const uint8_t *indexes = picture->indexes + y * picture->width;
        for (size_t x = 0, bit = 0; x < picture->width; x++, bit += depth)
            packed[y * row_size + bit / 8] |= (uint8_t)(indexes[x] << (8 - depth - bit % 8));
    }
    return (span){(const char *)packed, size};
}

err_code png_write(const indexed_image *picture, const color_space *space, arena *a, buffer *out,
                   err_info *err)
{
    uint8_t depth = 1;
    while (picture->color_count > (size_t)1 << depth)
        depth *= 2;
    struct spng_ihdr header = {.width = (uint32_t)picture->width,
                               .height = (uint32_t)picture->height,
                               .bit_depth = depth,
                               .color_type = SPNG_COLOR_TYPE_INDEXED};
    span rows = pack_rows(picture, depth, a);
    spng_ctx *png = context_in(a, SPNG_CTX_ENCODER);
    TRY(arena_status(a, err));

    /* All that goes in was checked on reading, so only memory can fail. */
    bool failed = spng_set_png_stream(png, append_bytes, out) ||
                  spng_set_option(png, SPNG_IMG_COMPRESSION_LEVEL, ZLIB_LEVEL) ||
                  spng_set_ihdr(png, &header) || set_palette(png, picture) || set_space(png, *space) ||
                  spng_encode_image(png, rows.data, rows.size, SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
    return failed ? err_nomem(err) : ERR_OK;
}
