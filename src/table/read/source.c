#include "table/read/source.h"

#include "table/read/packing.h"

enum { HEAD_BYTES = 128 };

/* A source with its first bytes, while its layers come off. */
typedef struct {
    source *source;
    span head;
    buffer scratch;
} opening;

static err_code view_head(opening *o, err_info *err)
{
    return source_view(o->source, 0, HEAD_BYTES, &o->scratch, &o->head, err);
}

static err_code unpack_if_gzip(opening *o, const read_limits *limits, arena *a, err_info *err)
{
    TRY(view_head(o, err));
    if (!is_gzip(o->head))
        return ERR_OK;
    TRY(gzip_unpack(limits, a, o->source, err));
    return view_head(o, err);
}

static void skip_byte_order_mark(opening *o)
{
    span mark = span_of("\xef\xbb\xbf");
    if (o->head.size >= mark.size && memcmp(o->head.data, mark.data, mark.size) == 0) {
        o->source->first += mark.size;
        o->source->size -= mark.size;
    }
}

static err_code remove_layers(opening *o, const read_request *request, arena *a, err_info *err)
{
    const char *charset = request->options.charset;
    TRY(unpack_if_gzip(o, &request->limits, a, err));
    if (is_multipart(request->content_type)) {
        TRY(multipart_find_file(request->content_type, o->source, err));
        TRY(unpack_if_gzip(o, &request->limits, a, err));
    }
    TRY(refuse_binary(o->head, charset != nullptr, err));
    if (charset) {
        TRY(charset_decode(charset, &request->limits, a, o->source, err));
        TRY(view_head(o, err));
    }
    skip_byte_order_mark(o);
    return ERR_OK;
}

err_code source_open(const read_request *request, arena *a, source *out, err_info *err)
{
    *out = source_of(request->body);
    opening o = {.source = out};
    err_code rc = remove_layers(&o, request, a, err);
    buffer_destroy(&o.scratch);
    return rc;
}

bool read_request_is_plain(const read_request *request)
{
    const spool *body = request->body;
    return !body->on_disk && !is_gzip(buffer_span(&body->memory)) && !is_multipart(request->content_type) &&
           !request->options.charset;
}

err_code source_view(const source *s, size_t offset, size_t size, buffer *scratch, span *out, err_info *err)
{
    return spool_view(s->bytes, s->first + offset, size_min(size, s->size - offset), scratch, out, err);
}

err_code source_advance(const source *s, size_t offset, source_place *place, err_info *err)
{
    buffer scratch = {};
    size_t line = place->line;
    char previous = 0;
    err_code rc = ERR_OK;
    for (size_t done = place->offset; done < offset && rc == ERR_OK; done += MIB(1)) {
        span text = {};
        rc = source_view(s, done, size_min(MIB(1), offset - done), &scratch, &text, err);
        for (size_t i = 0; rc == ERR_OK && i < text.size; i++) {
            line += text.data[i] == '\r' || (text.data[i] == '\n' && previous != '\r');
            previous = text.data[i];
        }
    }
    buffer_destroy(&scratch);
    *place = (source_place){offset, line};
    return rc;
}

/* From 1, or 0 if the text cannot be read. */
static size_t line_at(const source *s, size_t offset)
{
    source_place place = {.line = 1};
    err_info ignored;
    return source_advance(s, offset, &place, &ignored) == ERR_OK ? place.line : 0;
}

err_code source_locate(const source *s, size_t offset, size_t row, err_info *err)
{
    err_info plain = *err;
    size_t line = line_at(s, offset);
    if (line == 0)
        return err->code;
    if (row > 0)
        err_set(err, plain.code, "Row %zu, on line %zu: %s", row, line, plain.detail);
    else
        err_set(err, plain.code, "Line %zu: %s", line, plain.detail);
    err->line = line;
    err->row = row;
    return err_at_column(err, plain.column);
}
