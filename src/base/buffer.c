#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/mem.h"

enum { FIRST_CAPACITY = 992 };

void buffer_destroy(buffer *b)
{
    mem_free(b->data);
    *b = (buffer){};
}

err_code buffer_status(const buffer *b, err_info *err)
{
    return b->failed ? err_nomem(err) : ERR_OK;
}

char *buffer_grow(buffer *b, size_t extra)
{
    size_t capacity = size_max(b->size + extra + 1, size_max(2 * b->capacity, FIRST_CAPACITY));
    char *data = b->failed || extra > SIZE_MAX / 2 ? nullptr : mem_resize(b->data, capacity, 1);
    if (!data) {
        b->failed = true;
        b->capacity = b->size; /* So that smaller appends fail too. */
        return nullptr;
    }
    b->data = data;
    b->capacity = capacity;
    return data + b->size;
}

void buffer_printf(buffer *b, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);

    char *end = buffer_reserve(b, length + 1);
    if (!end)
        return;
    va_start(arguments, format);
    vsnprintf(end, length + 1, format, arguments);
    va_end(arguments);
    b->size += length;
}
