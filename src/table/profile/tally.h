/* Counts 64-bit keys, up to a fixed number of different ones, in the order in which they first come. */
#ifndef TABLE_PROFILE_TALLY_H
#define TABLE_PROFILE_TALLY_H

#include "base/arena.h"
#include "table/profile/distinct.h"

enum { TALLY_ROOM_MIN = 128, TALLY_ROOM_MAX = 4096, LABEL_BYTES = 79 };

/* The start of a text, whose hash is the key. */
typedef struct {
    uint8_t size;
    char bytes[LABEL_BYTES];
} label;

typedef struct {
    uint64_t key, count;
    uint64_t missed; /* How often it may have come, and been pruned, before it was counted. */
} tally_entry;

/* Ready when zeroed but for the first three fields. */
typedef struct {
    arena *arena;
    size_t room; /* A power of two. */
    bool has_labels;

    size_t count, capacity;
    tally_entry *entries;
    label *labels;
    uint64_t missed; /* How often a key with no entry may have come. */

    uint16_t *slots; /* Open addressing: an entry's number plus one, or 0. */
    uint64_t multiplier;
} tally;

/* Slots are mostly free, since a probe that goes on is a branch that the processor did not expect. */
enum { TALLY_SLOTS_PER_ENTRY = 8 };

/* The slot of the key, or the free one where it belongs. The capacity must not be 0. */
static inline uint16_t *tally_probe(const tally *t, uint64_t key)
{
    size_t mask = t->capacity * TALLY_SLOTS_PER_ENTRY - 1;
    for (size_t at = ((key ^ (key >> 32)) * t->multiplier) >> 48;; at++) {
        uint16_t *slot = &t->slots[at & mask];
        if (*slot == 0 || t->entries[*slot - 1].key == key)
            return slot;
    }
}

/* The slow half of tally_add. */
bool tally_insert(tally *t, uint64_t key, uint64_t count, span text);

/* `text` labels a new key. False if there is no room for one, or no memory, which the arena remembers. */
static inline bool tally_add(tally *t, uint64_t key, uint64_t count, span text)
{
    size_t found = t->capacity > 0 ? *tally_probe(t, key) : 0;
    if (found == 0)
        return tally_insert(t, key, count, text);
    t->entries[found - 1].count += count;
    return true;
}

/* Counts unlabelled keys once each, and gives the number that it took before one found no room. */
size_t tally_add_each(tally *t, const uint64_t *keys, size_t count);

static inline span tally_label(const tally *t, size_t entry)
{
    return t->has_labels ? (span){t->labels[entry].bytes, t->labels[entry].size} : (span){};
}

/* Frees half the room or more by moving the rarest keys to `pruned`. This is lossy counting (Manku and
 * Motwani, 2002): whatever the order, a count falls short by no more than `missed`. */
void tally_prune(tally *t, distinct_sketch *pruned);

#endif
