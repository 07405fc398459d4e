/* Borrowed bytes, and the other small vocabulary that every room shares. */
#ifndef BASE_SPAN_H
#define BASE_SPAN_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB(n) ((size_t)(n) << 10)
#define MIB(n) ((size_t)(n) << 20)
#define GIB(n) ((size_t)(n) << 30)
constexpr size_t NOT_FOUND = SIZE_MAX;
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Bytes that someone else owns. They need not end in a NUL. */
typedef struct {
    const char *data;
    size_t size;
} span;

/* A query option or a header. */
typedef struct {
    const char *name, *value;
} name_value;

static inline span span_of(const char *string)
{
    return (span){string, strlen(string)};
}

static inline bool span_equal(span a, span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* How many groups of `size` it takes to hold `count` things. */
static inline size_t size_groups(size_t count, size_t size)
{
    return (count + size - 1) / size;
}

#endif
