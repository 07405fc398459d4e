#include "table/read/source.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

err_code source_open(const spool *body, source *out, err_info *err)
{
    span mark = span_of(byte_order_mark), head;
    *out = (source){.bytes = body, .size = body->size};
    if (body->size < mark.size)
        return ERR_OK;

    buffer scratch = {0};
    err_code rc = spool_view(body, 0, mark.size, &scratch, &head, err);
    if (rc == ERR_OK && span_equal(head, mark)) {
        out->first = mark.size;
        out->size -= mark.size;
    }
    buffer_destroy(&scratch);
    return rc;
}

err_code source_view(const source *s, size_t offset, size_t size, buffer *scratch, span *out, err_info *err)
{
    return spool_view(s->bytes, s->first + offset, size_min(size, s->size - offset), scratch, out, err);
}

/* From 1, or 0 if the text cannot be read. */
static size_t line_at(const source *s, size_t offset)
{
    buffer scratch = {0};
    size_t line = 1;
    char previous = 0;
    for (size_t done = 0; done < offset; done += MIB(1)) {
        span text;
        err_info ignored;
        if (source_view(s, done, size_min(MIB(1), offset - done), &scratch, &text, &ignored) != ERR_OK) {
            line = 0;
            break;
        }
        for (size_t i = 0; i < text.size; i++) {
            line += text.data[i] == '\r' || (text.data[i] == '\n' && previous != '\r');
            previous = text.data[i];
        }
    }
    buffer_destroy(&scratch);
    return line;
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
