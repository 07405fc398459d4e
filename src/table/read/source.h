/* The text of a body, apart from how it was packed. All later steps read through this. */
#ifndef TABLE_READ_SOURCE_H
#define TABLE_READ_SOURCE_H

#include "table/read.h"

typedef struct {
    const spool *bytes;
    size_t first; /* Where the text starts in `bytes`: after a form's headers or a byte order mark. */
    size_t size;  /* Of the text, in which all offsets count. */
} source;

static inline source source_of(const spool *bytes)
{
    return (source){.bytes = bytes, .size = bytes->size};
}

/* Takes off gzip, a multipart form and a charset. Plain text is borrowed; any other lives in `a`. */
[[nodiscard]] err_code source_open(const read_request *request, arena *a, source *out, err_info *err);

/* As spool_view, padding included. */
[[nodiscard]] err_code source_view(const source *s, size_t offset, size_t size, buffer *scratch, span *out,
                                   err_info *err);

/* The start of a row, and its line. The text starts at offset 0, on line 1. */
typedef struct {
    size_t offset, line;
} source_place;

/* Moves `place` forward to `offset`, counting the lines between. */
[[nodiscard]] err_code source_advance(const source *s, size_t offset, source_place *place, err_info *err);

/* Adds to an error the line that holds `offset` and the `row` (from 1, or 0 for none), and gives its code.
 * Lines are counted only here, so that a good body pays nothing for them. */
err_code source_locate(const source *s, size_t offset, size_t row, err_info *err);

#endif
