/* Finds the file in a multipart/form-data body (RFC 7578). */
#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "table/read/packing.h"

enum { LONGEST_BOUNDARY = 200, LONGEST_HEADERS = KIB(16) };

typedef struct {
    const source *body;
    buffer scratch;
    span delimiter; /* A line end, two dashes and the boundary. */
    source file;
    size_t file_count;
} form;

bool is_multipart(const char *content_type)
{
    return content_type && strncasecmp(content_type, "multipart/", strlen("multipart/")) == 0;
}

/* Cuts `rest` at its first `separator` outside quotes, and gives what came before. */
static span take_until(span *rest, char separator)
{
    size_t size = 0;
    for (bool is_quoted = false; size < rest->size && (is_quoted || rest->data[size] != separator); size++)
        is_quoted ^= rest->data[size] == '"';
    span taken = {rest->data, size};
    size_t skipped = size_min(size + 1, rest->size);
    *rest = (span){rest->data + skipped, rest->size - skipped};
    return text_trim(taken);
}

/* The value of a header's parameter without its quotes, or nothing. */
static span parameter(span header, const char *name)
{
    while (header.size > 0) {
        span value = take_until(&header, ';');
        if (!text_is(take_until(&value, '='), name))
            continue;
        value = text_trim(value);
        return value.size >= 2 && value.data[0] == '"' ? (span){value.data + 1, value.size - 2} : value;
    }
    return (span){};
}

/* A browser sends a file input that was left empty as a part with an empty file name. */
static bool names_a_file(span headers)
{
    while (headers.size > 0) {
        span line = take_until(&headers, '\n');
        if (text_is(take_until(&line, ':'), "content-disposition"))
            return parameter(line, "filename").size > 0 || parameter(line, "filename*").size > 0;
    }
    return false;
}

static err_code refuse_broken(err_info *err)
{
    return err_set(err, ERR_MALFORMED,
                   "The multipart body is cut short, or its boundary is not the one in Content-Type.");
}

/* Moves `offset` to the next delimiter. */
static err_code find_delimiter(form *f, size_t *offset, err_info *err)
{
    for (;; *offset += PACKING_PIECE) {
        span view;
        TRY(source_view(f->body, *offset, PACKING_PIECE + f->delimiter.size, &f->scratch, &view, err));
        const char *found = memmem(view.data, view.size, f->delimiter.data, f->delimiter.size);
        if (found) {
            *offset += (size_t)(found - view.data);
            return ERR_OK;
        }
        if (view.size <= PACKING_PIECE)
            return refuse_broken(err);
    }
}

/* Reads the part whose first bytes are `view`, and moves `offset` from them past the next delimiter. */
static err_code read_part(form *f, span view, size_t *offset, err_info *err)
{
    const char *gap = memmem(view.data, view.size, "\r\n\r\n", 4);
    if (!gap)
        return refuse_broken(err);
    span headers = {view.data, (size_t)(gap - view.data)};
    bool is_file = names_a_file(headers);

    /* An empty part may share the blank line's end with the delimiter. */
    size_t start = *offset + headers.size + 4, end = start - 2;
    TRY(find_delimiter(f, &end, err));
    *offset = end + f->delimiter.size;
    if (is_file) {
        f->file = (source){f->body->bytes, f->body->first + start, size_max(end, start) - start};
        f->file_count++;
    }
    return ERR_OK;
}

/* The first delimiter has no line end before it, unless it follows a preamble. */
static err_code skip_opening(form *f, size_t *offset, err_info *err)
{
    span view, opening = {f->delimiter.data + 2, f->delimiter.size - 2};
    TRY(source_view(f->body, 0, opening.size, &f->scratch, &view, err));
    if (span_equal(view, opening)) {
        *offset = opening.size;
        return ERR_OK;
    }
    TRY(find_delimiter(f, offset, err));
    *offset += f->delimiter.size;
    return ERR_OK;
}

static err_code read_parts(form *f, err_info *err)
{
    enum { MOST_PARTS = 1000 };
    size_t offset = 0;
    TRY(skip_opening(f, &offset, err));
    for (size_t parts = 0; parts <= MOST_PARTS; parts++) {
        span view;
        TRY(source_view(f->body, offset, LONGEST_HEADERS, &f->scratch, &view, err));
        if (view.size >= 2 && memcmp(view.data, "--", 2) == 0)
            return ERR_OK;
        TRY(read_part(f, view, &offset, err));
    }
    return err_set(err, ERR_TOO_LARGE, "The form has more than %d fields. Send the file alone.", MOST_PARTS);
}

err_code multipart_find_file(const char *content_type, source *s, err_info *err)
{
    span boundary = parameter(span_of(content_type), "boundary");
    if (boundary.size == 0 || boundary.size > LONGEST_BOUNDARY)
        return err_set(err, ERR_MALFORMED,
                       "The multipart Content-Type has no usable boundary. Let the client set that header.");
    char delimiter[LONGEST_BOUNDARY + sizeof "\r\n--"];
    snprintf(delimiter, sizeof delimiter, "\r\n--%.*s", (int)boundary.size, boundary.data);

    form f = {.body = s, .delimiter = span_of(delimiter)};
    err_code rc = read_parts(&f, err);
    buffer_destroy(&f.scratch);
    TRY(rc);
    if (f.file_count != 1)
        return err_set(err, ERR_INVALID,
                       "The form has %zu files. Send exactly one, as with curl -F file=@FILE.", f.file_count);
    *s = f.file;
    return ERR_OK;
}
