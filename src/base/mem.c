#include "base/mem.h"

#include <stdatomic.h>
#include <stdckdint.h>
#include <stdlib.h>

#include "base/pages.h"

constexpr size_t LARGE_BLOCK = KIB(512);
constexpr size_t SMALL_BLOCKS_SHARE = 16;
constexpr size_t LARGEST_BLOCK = SIZE_MAX / 4;

/* AddressSanitizer guards only what malloc gives. */
#ifdef __SANITIZE_ADDRESS__
constexpr size_t SMALLEST_MAPPED = LARGEST_BLOCK;
#else
constexpr size_t SMALLEST_MAPPED = HUGE_PAGE;
#endif

/* Stands before each block. */
typedef struct {
    alignas(16) size_t total; /* With this header; whole pages if the block is mapped. */
} header;

static atomic_size_t in_use, countdown, last_wanted;
static atomic_size_t limit = SIZE_MAX;
static thread_local bool does_bulk_work;
static struct {
    bool (*reclaim)(void *context, size_t bytes);
    void *context;
} reclaimer;

void mem_set_limit(size_t bytes)
{
    limit = bytes;
}

size_t mem_limit()
{
    return limit;
}

size_t mem_in_use()
{
    return in_use;
}

void mem_set_bulk_work(bool is_bulk)
{
    does_bulk_work = is_bulk;
}

size_t mem_last_wanted()
{
    return last_wanted;
}

void mem_set_reclaimer(bool (*reclaim)(void *context, size_t bytes), void *context)
{
    reclaimer.reclaim = reclaim;
    reclaimer.context = context;
}

void mem_fail_nth(size_t nth)
{
    countdown = nth;
}

bool mem_failure_pending()
{
    return countdown > 0;
}

bool mem_failure_due()
{
    size_t left = atomic_load_explicit(&countdown, memory_order_relaxed);
    while (left > 0)
        if (atomic_compare_exchange_weak(&countdown, &left, left - 1))
            return left == 1;
    return false;
}

/* Bytes that do not fit are never counted, even for a moment: that would fail other threads' allocations.
 * `total` is what is held with them, or would be. */
static bool count_within(size_t ceiling, size_t bytes, size_t *total)
{
    for (size_t held = in_use; (*total = held + bytes) <= ceiling;)
        if (atomic_compare_exchange_weak(&in_use, &held, *total))
            return true;
    return false;
}

static bool charge(size_t bytes)
{
    size_t headroom = bytes >= LARGE_BLOCK || does_bulk_work ? limit / SMALL_BLOCKS_SHARE : 0;
    size_t ceiling = limit - headroom, total;
    while (!count_within(ceiling, bytes, &total)) {
        bool has_freed = reclaimer.reclaim && reclaimer.reclaim(reclaimer.context, total - ceiling);
        if (!has_freed && in_use + bytes > ceiling) {
            last_wanted = total + headroom;
            return false;
        }
    }
    if (total + pages_spare() > limit)
        pages_release(0);
    return true;
}

static bool is_mapped(size_t total)
{
    return total >= SMALLEST_MAPPED;
}

/* 0 if the block is too large to exist. */
static size_t total_size(size_t count, size_t size)
{
    size_t bytes;
    if (ckd_mul(&bytes, count, size) || bytes >= LARGEST_BLOCK - HUGE_PAGE)
        return 0;
    size_t total = bytes + sizeof(header);
    return is_mapped(total) ? size_groups(total, PAGE) * PAGE : total;
}

static void *allocate(size_t total, bool zeroed)
{
    if (total == 0 || mem_failure_due() || !charge(total))
        return nullptr;
    header *block;
    if (is_mapped(total))
        block = pages_take(total, zeroed);
    else
        block = zeroed ? calloc(1, total) : malloc(total);
    if (!block) {
        in_use -= total;
        return nullptr;
    }
    block->total = total;
    return block + 1;
}

void *mem_array(size_t count, size_t size)
{
    return allocate(total_size(count, size), false);
}

void *mem_zeroed(size_t count, size_t size)
{
    return allocate(total_size(count, size), true);
}

/* For a block that stays on its side of SMALLEST_MAPPED. */
static void *reallocate(header *old, size_t total)
{
    size_t old_total = old->total;
    size_t growth = total > old_total ? total - old_total : 0;
    if (mem_failure_due() || (growth > 0 && !charge(growth)))
        return nullptr;
    header *moved = is_mapped(total) ? pages_resize(old, old_total, total) : realloc(old, total);
    if (!moved) {
        in_use -= growth;
        return nullptr;
    }
    in_use -= old_total + growth - total;
    moved->total = total;
    return moved + 1;
}

void *mem_resize(void *block, size_t count, size_t size)
{
    size_t total = total_size(count, size);
    if (!block || total == 0)
        return allocate(total, false);
    header *old = (header *)block - 1;
    if (is_mapped(old->total) == is_mapped(total))
        return reallocate(old, total);

    void *moved = allocate(total, false);
    if (moved) {
        memcpy(moved, block, size_min(old->total, total) - sizeof(header));
        mem_free(block);
    }
    return moved;
}

size_t mem_size(const void *block)
{
    return ((const header *)block - 1)->total;
}

void mem_free(void *block)
{
    if (!block)
        return;
    header *start = (header *)block - 1;
    in_use -= start->total;
    if (is_mapped(start->total))
        pages_give_back(start, start->total);
    else
        free(start);
}
