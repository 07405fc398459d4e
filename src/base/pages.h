/* Large blocks, straight from the kernel in huge pages. Clearing new pages can take half of a job's time, so
 * those that are given back are kept for a moment and used again. Sizes are multiples of PAGE. */
#ifndef BASE_PAGES_H
#define BASE_PAGES_H

#include "base/span.h"

constexpr size_t PAGE = KIB(4);
constexpr size_t HUGE_PAGE = MIB(2);

/* Both give null on failure. */
[[nodiscard]] void *pages_take(size_t size, bool zeroed);
[[nodiscard]] void *pages_resize(void *pages, size_t old_size, size_t size);

void pages_give_back(void *pages, size_t size);

/* The bytes that are being kept. */
size_t pages_spare();

/* Returns to the kernel what has been kept for at least that long. */
void pages_release(double seconds);

#endif
