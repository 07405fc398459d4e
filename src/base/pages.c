#include "base/pages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/instant.h"

enum { MOST_SPARES = 128 };

typedef struct {
    char *start;
    size_t size;
    double since;
} mapping;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static mapping spares[MOST_SPARES];
static size_t spare_count;
static atomic_size_t spare_bytes;

/* The kernel uses huge pages only where they are aligned, so map more and trim both ends. */
static void *map_aligned(size_t size)
{
    char *area = mmap(nullptr, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return nullptr;
    size_t lead = -(uintptr_t)area % HUGE_PAGE;
    if (lead > 0)
        munmap(area, lead);
    munmap(area + lead + size, HUGE_PAGE - lead);
    madvise(area + lead, size, MADV_HUGEPAGE);
    return area + lead;
}

static void keep(mapping m)
{
    pthread_mutex_lock(&lock);
    bool is_kept = spare_count < MOST_SPARES && m.size >= HUGE_PAGE;
    if (is_kept) {
        spares[spare_count++] = m;
        spare_bytes += m.size;
    }
    pthread_mutex_unlock(&lock);
    if (!is_kept)
        munmap(m.start, m.size);
}

/* Under the lock. */
static mapping remove_spare(size_t index)
{
    mapping removed = spares[index];
    spares[index] = spares[--spare_count];
    spare_bytes -= removed.size;
    return removed;
}

/* The smallest that is large enough, or else the largest. */
static mapping take_spare(size_t size)
{
    pthread_mutex_lock(&lock);
    size_t best = 0;
    for (size_t i = 1; i < spare_count; i++) {
        size_t own = spares[i].size, other = spares[best].size;
        if (other < size ? own > other : own >= size && own < other)
            best = i;
    }
    mapping taken = spare_count > 0 ? remove_spare(best) : (mapping){};
    pthread_mutex_unlock(&lock);
    return taken;
}

static void cut_down(mapping m, size_t size)
{
    size_t rest = size_min(size_groups(size, HUGE_PAGE) * HUGE_PAGE, m.size);
    if (rest > size)
        munmap(m.start + size, rest - size);
    if (rest < m.size)
        keep((mapping){m.start + rest, m.size - rest, m.since});
}

void *pages_resize(void *pages, size_t old_size, size_t size)
{
    if (size <= old_size) {
        cut_down((mapping){pages, old_size, monotonic_seconds()}, size);
        return pages;
    }
    void *moved = map_aligned(size);
    if (!moved)
        return nullptr;
#ifndef __SANITIZE_THREAD__ /* It does not follow mremap, and would see races on the reused addresses. */
    if (mremap(pages, old_size, size, MREMAP_MAYMOVE | MREMAP_FIXED, moved) != MAP_FAILED)
        return moved;
    return nullptr; /* The kernel may have unmapped `moved`, and another thread may have it by now. */
#else
    memcpy(moved, pages, old_size);
    munmap(pages, old_size);
    return moved;
#endif
}

void *pages_take(size_t size, bool zeroed)
{
    mapping spare = take_spare(size);
    if (!spare.start)
        return map_aligned(size);
    if (zeroed)
        memset(spare.start, 0, size_min(spare.size, size));
    void *pages = pages_resize(spare.start, spare.size, size);
    if (!pages)
        keep(spare);
    return pages;
}

void pages_give_back(void *pages, size_t size)
{
    keep((mapping){pages, size, monotonic_seconds()});
}

size_t pages_spare()
{
    return spare_bytes;
}

void pages_release(double seconds)
{
    mapping old[MOST_SPARES];
    size_t count = 0;
    pthread_mutex_lock(&lock);
    double latest = monotonic_seconds() - seconds;
    for (size_t i = spare_count; i-- > 0;)
        if (spares[i].since <= latest)
            old[count++] = remove_spare(i);
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < count; i++)
        munmap(old[i].start, old[i].size);
}
