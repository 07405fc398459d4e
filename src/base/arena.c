#include "base/arena.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"

enum { FIRST_SLAB = 7936, NEXT_SLAB = 65536, CACHE_LINE = 64 };

/* Smaller arrays are cut from a slab. AddressSanitizer sees an overrun only if each has its own block. */
#ifdef __SANITIZE_ADDRESS__
constexpr size_t SMALLEST_BLOCK = 1;
#else
constexpr size_t SMALLEST_BLOCK = KIB(16);
#endif

/* Stands right before the items of a large array or a slab. */
typedef struct block {
    struct block *previous, *next;
    void *allocation;
} block;

typedef struct cleanup {
    struct cleanup *next;
    void *object;
    void (*release)(void *);
} cleanup;

struct arena {
    char *free_start, *free_end;
    block blocks; /* The head of a ring. */
    cleanup *cleanups;
    cleanup *in_parent;
    bool failed;
    alignas(16) char first_slab[FIRST_SLAB];
};

arena *arena_new()
{
    arena *a = mem_array(1, sizeof *a);
    if (!a)
        return nullptr;
    memset(a, 0, offsetof(arena, first_slab));
    a->free_start = a->first_slab;
    a->free_end = a->first_slab + FIRST_SLAB;
    a->blocks.previous = a->blocks.next = &a->blocks;
    return a;
}

void arena_free(arena *a)
{
    if (!a)
        return;
    if (a->in_parent)
        a->in_parent->object = nullptr;
    for (const cleanup *c = a->cleanups; c; c = c->next)
        if (c->object)
            c->release(c->object);
    for (block *b = a->blocks.next; b != &a->blocks;) {
        void *allocation = b->allocation;
        b = b->next;
        mem_free(allocation);
    }
    mem_free(a);
}

static void release_child(void *child)
{
    arena_free(child);
}

arena *arena_child(arena *parent)
{
    arena *child = arena_adopt(parent, arena_new(), release_child);
    if (child)
        child->in_parent = parent->cleanups;
    return child;
}

void *arena_fail(arena *a)
{
    a->failed = true;
    return nullptr;
}

static char *align_up(char *address, size_t alignment)
{
    return address + (-(uintptr_t)address & (alignment - 1));
}

enum { BLOCK_OVERHEAD = sizeof(block) + CACHE_LINE };

static char *items_of(void *allocation)
{
    return align_up((char *)allocation + sizeof(block), CACHE_LINE);
}

static void *link_block(void *allocation, block *previous, block *next)
{
    block *b = (block *)items_of(allocation) - 1;
    *b = (block){previous, next, allocation};
    previous->next = next->previous = b;
    return b + 1;
}

static void *new_block(arena *a, size_t bytes, bool zeroed)
{
    void *allocation = (zeroed ? mem_zeroed : mem_array)(bytes + BLOCK_OVERHEAD, 1);
    return allocation ? link_block(allocation, &a->blocks, a->blocks.next) : arena_fail(a);
}

static void *cut_from_slab(arena *a, size_t bytes)
{
    char *start = align_up(a->free_start, bytes >= 256 ? CACHE_LINE : 16);
    if (start + bytes > a->free_end) {
        start = new_block(a, NEXT_SLAB, false);
        if (!start)
            return nullptr;
        a->free_end = start + NEXT_SLAB;
    }
    a->free_start = start + bytes;
    return start;
}

static bool byte_count(size_t count, size_t size, size_t *bytes)
{
    return !ckd_mul(bytes, count, size) && *bytes < SIZE_MAX / 2;
}

static void *allocate(arena *a, size_t count, size_t size, bool zeroed)
{
    size_t bytes;
    if (!byte_count(count, size, &bytes))
        return arena_fail(a);
    if (bytes >= SMALLEST_BLOCK)
        return new_block(a, bytes, zeroed);
    void *items = mem_failure_due() ? arena_fail(a) : cut_from_slab(a, bytes);
    return items && zeroed ? memset(items, 0, bytes) : items;
}

void *arena_array(arena *a, size_t count, size_t size)
{
    return allocate(a, count, size, false);
}

void *arena_zeroed(arena *a, size_t count, size_t size)
{
    return allocate(a, count, size, true);
}

void *arena_copy(arena *a, const void *items, size_t count, size_t size)
{
    void *copy = arena_array(a, count, size);
    return copy && count > 0 ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(arena *a, span text)
{
    char *string = arena_array(a, text.size + 1, 1);
    if (!string)
        return nullptr;
    if (text.size > 0)
        memcpy(string, text.data, text.size);
    string[text.size] = '\0';
    return string;
}

char *arena_printf(arena *a, const char *format, ...)
{
    char *printed;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&printed, format, arguments);
    va_end(arguments);
    if (size < 0)
        return arena_fail(a);
    char *string = arena_string(a, (span){printed, (size_t)size});
    free(printed);
    return string;
}

static void *resize_block(arena *a, void *items, size_t kept, size_t bytes)
{
    block old = ((block *)items)[-1];
    ptrdiff_t old_offset = (char *)items - (char *)old.allocation;
    char *allocation = mem_resize(old.allocation, bytes + BLOCK_OVERHEAD, 1);
    if (!allocation)
        return arena_fail(a);
    if (items_of(allocation) != allocation + old_offset)
        memmove(items_of(allocation), allocation + old_offset, kept);
    return link_block(allocation, old.previous, old.next);
}

void *arena_resize(arena *a, void *items, size_t old_count, size_t new_count, size_t size)
{
    size_t bytes;
    if (!byte_count(new_count, size, &bytes))
        return arena_fail(a);
    size_t kept = items ? size_min(old_count, new_count) * size : 0;
    if (items && old_count * size >= SMALLEST_BLOCK)
        return resize_block(a, items, kept, bytes);
    void *moved = arena_array(a, new_count, size);
    return moved && kept > 0 ? memcpy(moved, items, kept) : moved;
}

void *arena_adopt(arena *a, void *object, void (*release)(void *))
{
    if (!object)
        return arena_fail(a);
    cleanup *c = arena_array(a, 1, sizeof *c);
    if (!c) {
        release(object);
        return nullptr;
    }
    *c = (cleanup){a->cleanups, object, release};
    a->cleanups = c;
    return object;
}

size_t arena_size(const arena *a)
{
    size_t size = sizeof *a;
    for (const block *b = a->blocks.next; b != &a->blocks; b = b->next)
        size += mem_size(b->allocation);
    for (const cleanup *c = a->cleanups; c; c = c->next)
        if (c->object && c->release == release_child)
            size += arena_size(c->object);
    return size;
}

bool arena_failed(const arena *a)
{
    return a->failed;
}

err_code arena_status(const arena *a, err_info *err)
{
    return a->failed ? err_nomem(err) : ERR_OK;
}
