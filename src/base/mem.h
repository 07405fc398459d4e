/* The one allocator: checked for overflow, counted against a limit, and able to fail on request.
 * Large blocks come from huge pages, since page faults would otherwise outweigh most of our work.
 * Most code uses an arena or a buffer and does not call this. */
#ifndef BASE_MEM_H
#define BASE_MEM_H

#include "base/span.h"

/* Each gives null on failure. A size of zero is allowed. Blocks are aligned to 16 bytes. */
[[nodiscard]] void *mem_array(size_t count, size_t size);
[[nodiscard]] void *mem_zeroed(size_t count, size_t size);

/* As realloc: `block` may be null, and stays valid on failure. */
[[nodiscard]] void *mem_resize(void *block, size_t count, size_t size);
void mem_free(void *block);

/* What a block counts for against the limit. */
size_t mem_size(const void *block);

/* Allocations fail once the process would hold more than `bytes` of them. There is no limit at first.
 * Large blocks fail a little sooner, so that work which cannot fit leaves room for small requests. */
void mem_set_limit(size_t bytes);
size_t mem_limit();
size_t mem_in_use();

/* While set, this thread's small blocks fail as soon as large ones do, since a job may take thousands. */
void mem_set_bulk_work(bool is_bulk);

/* What the process would have held had the latest refused allocation succeeded. */
size_t mem_last_wanted();

/* Has `reclaim` called, on the thread that is short, to free at least `bytes` before an allocation fails.
 * It says whether it freed any. Set it, or unset it with null, while no other thread allocates. */
void mem_set_reclaimer(bool (*reclaim)(void *context, size_t bytes), void *context);

/* For tests: makes the nth allocation from now fail, counting from 1; 0 disarms. */
void mem_fail_nth(size_t nth);

/* Whether the failure that mem_fail_nth armed is still to come. */
bool mem_failure_pending();

/* Counts one allocation and says whether it is the one to fail: for allocators built on this one. */
bool mem_failure_due();

#endif
