/* An arena owns everything that one request, job or model allocates, and frees it in one call.
 * Code that works in an arena can therefore return at any error. One thread uses it at a time. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/error.h"

typedef struct arena arena;

[[nodiscard]] arena *arena_new();
void arena_free(arena *a);

/* Scratch space: an arena that may be freed early with arena_free, and otherwise goes with its parent. */
[[nodiscard]] arena *arena_child(arena *parent);

/* Each gives null on failure. Arrays of 256 bytes or more start on a cache line. */
[[nodiscard]] void *arena_array(arena *a, size_t count, size_t size);
[[nodiscard]] void *arena_zeroed(arena *a, size_t count, size_t size);
[[nodiscard]] void *arena_copy(arena *a, const void *items, size_t count, size_t size);
[[nodiscard]] char *arena_string(arena *a, span text);
[[nodiscard]] char *arena_printf(arena *a, const char *format, ...) PRINTF_LIKE(2);

/* Resizes an array of this arena (or null) that has `old_count` items. It stays valid on failure. */
[[nodiscard]] void *arena_resize(arena *a, void *items, size_t old_count, size_t new_count, size_t size);

/* Hands `object` to the arena, which calls `release` on it at its end, latest first. Gives the object
 * back, or null if it was null or could not be recorded; it is then already released. */
void *arena_adopt(arena *a, void *object, void (*release)(void *));

/* The bytes that it holds, with those of its children. */
size_t arena_size(const arena *a);

/* A failure sticks, so that a run of small steps needs one check at its end. */
bool arena_failed(const arena *a);
[[nodiscard]] err_code arena_status(const arena *a, err_info *err);

/* Records that memory which was meant for the arena could not be had, and gives null. */
void *arena_fail(arena *a);

#endif
