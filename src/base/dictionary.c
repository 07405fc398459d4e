#include "base/dictionary.h"

#include "base/hash.h"

/* Open addressing, at most half full. */
typedef struct {
    uint32_t hash;
    uint32_t number_plus_one; /* 0 in a free slot. */
} slot;

struct dictionary {
    arena *arena;
    slot *slots;
    size_t slot_count, count;
    size_t *offsets; /* Of the keys in `bytes`; it has room for slot_count / 2 of them. */
    char *bytes;
    size_t byte_capacity;
};

dictionary *dictionary_new(arena *a, size_t expected)
{
    size_t slot_count = 16;
    while (slot_count < 2 * expected)
        slot_count *= 2;
    dictionary *d = arena_array(a, 1, sizeof *d);
    slot *slots = arena_zeroed(a, slot_count, sizeof *slots);
    size_t *offsets = arena_array(a, slot_count / 2 + 1, sizeof *offsets);
    char *bytes = arena_array(a, slot_count * 4, 1);
    if (!d || !slots || !offsets || !bytes)
        return nullptr;
    offsets[0] = 0;
    *d = (dictionary){a, slots, slot_count, 0, offsets, bytes, slot_count * 4};
    return d;
}

size_t dictionary_count(const dictionary *d)
{
    return d->count;
}

span dictionary_key(const dictionary *d, size_t number)
{
    return (span){d->bytes + d->offsets[number], d->offsets[number + 1] - d->offsets[number]};
}

/* The slot that holds the key, or the free one where it belongs. */
static slot *probe(const dictionary *d, span key, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        slot *s = &d->slots[at & (d->slot_count - 1)];
        if (s->number_plus_one == 0 ||
            (s->hash == hash && span_equal(dictionary_key(d, s->number_plus_one - 1), key)))
            return s;
    }
}

size_t dictionary_find(const dictionary *d, span key)
{
    uint32_t found = probe(d, key, (uint32_t)hash_keyed(key))->number_plus_one;
    return found ? found - 1 : NOT_FOUND;
}

static bool grow_slots(dictionary *d)
{
    size_t slot_count = 2 * d->slot_count;
    slot *slots = arena_zeroed(d->arena, slot_count, sizeof *slots);
    size_t *offsets = nullptr;
    if (slots)
        offsets =
            arena_resize(d->arena, d->offsets, d->slot_count / 2 + 1, slot_count / 2 + 1, sizeof *offsets);
    if (!offsets)
        return false;
    for (size_t i = 0; i < d->slot_count; i++) {
        if (d->slots[i].number_plus_one == 0)
            continue;
        size_t at = d->slots[i].hash & (slot_count - 1);
        while (slots[at].number_plus_one != 0)
            at = (at + 1) & (slot_count - 1);
        slots[at] = d->slots[i];
    }
    d->slots = slots;
    d->slot_count = slot_count;
    d->offsets = offsets;
    return true;
}

static bool store_key(dictionary *d, span key)
{
    size_t start = d->offsets[d->count], end = start + key.size;
    if (end > d->byte_capacity) {
        char *bytes = arena_resize(d->arena, d->bytes, d->byte_capacity, 2 * end, 1);
        if (!bytes)
            return false;
        d->bytes = bytes;
        d->byte_capacity = 2 * end;
    }
    if (key.size > 0)
        memcpy(d->bytes + start, key.data, key.size);
    d->offsets[++d->count] = end;
    return true;
}

size_t dictionary_add(dictionary *d, span key)
{
    uint32_t hash = (uint32_t)hash_keyed(key);
    slot *s = probe(d, key, hash);
    if (s->number_plus_one != 0)
        return s->number_plus_one - 1;
    if (2 * d->count == d->slot_count) {
        if (!grow_slots(d))
            return NOT_FOUND;
        s = probe(d, key, hash);
    }
    if (!store_key(d, key))
        return NOT_FOUND;
    *s = (slot){hash, (uint32_t)d->count};
    return d->count - 1;
}
