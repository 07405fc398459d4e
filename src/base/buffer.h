/* Bytes that grow. A zeroed buffer is empty and ready. A failure to grow sticks and makes later
 * appends do nothing, so a writer checks once, with buffer_status. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/error.h"

typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} buffer;

void buffer_destroy(buffer *b);
[[nodiscard]] err_code buffer_status(const buffer *b, err_info *err);
void buffer_printf(buffer *b, const char *format, ...) PRINTF_LIKE(2);

/* The slow half of buffer_reserve. */
char *buffer_grow(buffer *b, size_t extra);

/* Room for `extra` bytes at the end, or null. The caller writes there and adds to `size`. */
static inline char *buffer_reserve(buffer *b, size_t extra)
{
    return b->capacity - b->size > extra ? b->data + b->size : buffer_grow(b, extra);
}

static inline void buffer_append(buffer *b, const void *bytes, size_t size)
{
    char *end = buffer_reserve(b, size);
    if (end && size > 0) {
        memcpy(end, bytes, size);
        b->size += size;
    }
}

static inline void buffer_append_char(buffer *b, char c)
{
    buffer_append(b, &c, 1);
}

static inline void buffer_append_string(buffer *b, const char *string)
{
    buffer_append(b, string, strlen(string));
}

static inline span buffer_span(const buffer *b)
{
    return (span){b->data, b->size};
}

#endif
