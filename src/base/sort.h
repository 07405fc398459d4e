#ifndef BASE_SORT_H
#define BASE_SORT_H

#include "base/arena.h"

/* The positions of `keys`, from the lowest key up; equal keys keep their order. There is no NaN among them.
 * A radix sort, linear in the count. null when out of memory. */
[[nodiscard]] uint32_t *sort_order(const float *keys, size_t count, arena *a);

/* The same for whole numbers. Small ones take fewer passes. */
[[nodiscard]] uint32_t *sort_order_whole(const uint32_t *keys, size_t count, arena *a);

#endif
