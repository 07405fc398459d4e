/* The files that are compiled into the binary: the console, its examples and the API's description. */
#include "base/embedded.h"
#include "base/text.h"
#include "server/routes/handlers.h"

/* Images may come from elsewhere only so that a user can give the map a tile server. */
static const char POLICY[] = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                             "img-src 'self' blob: data: https:; base-uri 'none'; form-action 'none'; "
                             "frame-ancestors 'none'";

/* A file with any other ending is not served. */
static const name_value media_types[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".csv", "text/csv; charset=utf-8"},
    {".yaml", "application/yaml"},
    {".png", "image/png"},
    {".svg", "image/svg+xml"},
};

static const embedded_file *find_file(const char *name)
{
    for (const embedded_file *file = embedded_files; file->path; file++)
        if (strcmp(strrchr(file->path, '/') + 1, name) == 0)
            return file;
    return nullptr;
}

static err_code reply_file(http_call *call, const char *name, err_info *err)
{
    const embedded_file *file = find_file(name);
    call->content_type = file ? option_find(media_types, COUNT_OF(media_types), strrchr(name, '.')) : nullptr;
    if (!call->content_type)
        return err_set(err, ERR_NOT_FOUND, "The console has no file '%.*s'.", QUOTED(span_of(name)));
    http_add_header(call, "Content-Security-Policy", POLICY);
    http_add_header(call, "Cache-Control", "no-cache");
    buffer_append(&call->reply, file->content.data, file->content.size);
    return buffer_status(&call->reply, err);
}

err_code get_console(http_call *call, err_info *err)
{
    return reply_file(call, "index.html", err);
}

err_code get_console_file(http_call *call, err_info *err)
{
    return reply_file(call, call->captures[0], err);
}

err_code get_openapi(http_call *call, err_info *err)
{
    return reply_file(call, "openapi.yaml", err);
}
