#include "server/app/app.h"
#include "server/routes/handlers.h"
#include "server/routes/reply.h"
#include "server/routes/request.h"

enum { DEFAULT_COLORS = 32, FEWEST_COLORS = 2, MOST_COLORS = 256 };

static err_code read_colors(const http_call *call, size_t *out, err_info *err)
{
    const char *text = http_option(call, "colors");
    int64_t colors = DEFAULT_COLORS;
    if (text &&
        (!number_parse_integer(span_of(text), &colors) || colors < FEWEST_COLORS || colors > MOST_COLORS))
        return err_field(err, "colors", "'colors' is a whole number from %d to %d, not '%.*s'.",
                         FEWEST_COLORS, MOST_COLORS, QUOTED(span_of(text)));
    *out = (size_t)colors;
    return ERR_OK;
}

static err_code reply_palette(http_call *call, const ml_image_request *request, arena *a, err_info *err)
{
    table *colors;
    TRY(ml_quantize_colors(request, a, &colors, err));
    buffer_append_string(&call->reply, "{\"rows\":[");
    table_write_rows(colors, 0, colors->rows, (write_options){.format = FORMAT_JSON}, &call->reply);
    buffer_printf(&call->reply, "],\"total\":%zu,\"next\":null}\n", colors->rows);
    return buffer_status(&call->reply, err);
}

err_code quantize_image(http_call *call, err_info *err)
{
    static const char *const formats[] = {"png", "json"};
    const config *settings = ((const app *)call->context)->config;
    const char *format = http_option(call, "format") ? http_option(call, "format") : "png";
    bool wants_png = strcmp(format, "png") == 0;
    if (!wants_png && strcmp(format, "json") != 0)
        return err_unknown(err, "format", "format", format, formats, COUNT_OF(formats));

    /* The pixels go before the reply does, however slow the client is. */
    arena *scratch = arena_child(call->arena);
    if (!scratch)
        return err_nomem(err);
    ml_image_request request = {.most_pixels = settings->max_image_pixels,
                                .team = team_in(scratch, settings->threads)};
    TRY(read_colors(call, &request.colors, err));
    TRY(request_flag(call, "dither", &request.dithers, err));
    TRY(request_file(call, scratch, &request.file, err));
    TRY(wants_png ? ml_quantize_png(&request, scratch, &call->reply, err)
                  : reply_palette(call, &request, scratch, err));
    call->content_type = wants_png ? "image/png" : "application/json";
    arena_free(scratch);
    return ERR_OK;
}
