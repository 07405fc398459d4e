/* A request's body: written once in pieces, then read in any order. It stays in memory while all spools
 * together hold little, and otherwise moves to a file with no name. */
#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H

#include "base/buffer.h"

/* Readers may load this many bytes past the end of a view, so that they can scan a vector at a time. */
enum { SPOOL_PADDING = 64 };

/* A zeroed spool is empty, ready, and never leaves memory. */
typedef struct {
    const char *directory; /* Where the file goes. Borrowed. */
    size_t size;
    buffer memory;
    size_t allowance; /* Its part of the memory that all spools share. */
    bool on_disk;
    int file;
} spool;

void spool_destroy(spool *s);

/* Says how large the spool will grow, which saves moving it on the way. */
[[nodiscard]] err_code spool_expect(spool *s, size_t size, err_info *err);
[[nodiscard]] err_code spool_append(spool *s, span bytes, err_info *err);

/* Up to `size` bytes from `offset`, in place or read into `scratch`, followed by SPOOL_PADDING readable
 * bytes of any value. Threads may call it at once, each with its own scratch. */
[[nodiscard]] err_code spool_view(const spool *s, size_t offset, size_t size, buffer *scratch, span *out,
                                  err_info *err);

#endif
