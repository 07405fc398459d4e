#include "table/profile/tally.h"

#include "base/hash.h"

enum { FIRST_CAPACITY = 16 };

static void index_entries(tally *t)
{
    memset(t->slots, 0, t->capacity * TALLY_SLOTS_PER_ENTRY * sizeof *t->slots);
    for (size_t i = 0; i < t->count; i++)
        *tally_probe(t, t->entries[i].key) = (uint16_t)(i + 1);
}

static bool grow(tally *t)
{
    size_t old = t->capacity, capacity = size_min(t->room, old > 0 ? 4 * old : FIRST_CAPACITY);
    tally_entry *entries = arena_resize(t->arena, t->entries, old, capacity, sizeof *entries);
    if (!entries)
        return false;
    t->entries = entries;
    if (t->has_labels) {
        label *labels = arena_resize(t->arena, t->labels, old, capacity, sizeof *labels);
        if (!labels)
            return false;
        t->labels = labels;
    }
    uint16_t *slots = arena_array(t->arena, capacity * TALLY_SLOTS_PER_ENTRY, sizeof *slots);
    if (!slots)
        return false;
    t->slots = slots;
    t->capacity = capacity;
    t->multiplier = hash_keyed(span_of("tally")) | 1; /* Secret, so that no input can be made to collide. */
    index_entries(t);
    return true;
}

/* A text that is too long is cut between characters, and ends in an ellipsis. */
static void write_label(span text, label *out)
{
    static const char ellipsis[] = {'\xe2', '\x80', '\xa6'};
    size_t kept = text.size;
    if (kept > LABEL_BYTES) {
        kept = LABEL_BYTES - sizeof ellipsis;
        while (kept > 0 && (text.data[kept] & 0xc0) == 0x80)
            kept--;
        memcpy(out->bytes + kept, ellipsis, sizeof ellipsis);
    }
    memmove(out->bytes, text.data, kept);
    out->size = (uint8_t)(kept < text.size ? kept + sizeof ellipsis : kept);
}

bool tally_insert(tally *t, uint64_t key, uint64_t count, span text)
{
    if (t->count == t->room || (t->count == t->capacity && !grow(t)))
        return false;
    if (t->has_labels)
        write_label(text, &t->labels[t->count]);
    t->entries[t->count] = (tally_entry){key, count, t->missed};
    *tally_probe(t, key) = (uint16_t)(t->count + 1);
    t->count++;
    return true;
}

size_t tally_add_each(tally *t, const uint64_t *keys, size_t count)
{
    size_t taken = 0;
    while (taken < count && tally_add(t, keys[taken], 1, (span){"", 0}))
        taken++;
    return taken;
}

static size_t count_above(const tally *t, uint64_t bar)
{
    size_t above = 0;
    for (size_t i = 0; i < t->count; i++)
        above += t->entries[i].count + t->entries[i].missed > bar;
    return above;
}

void tally_prune(tally *t, distinct_sketch *pruned)
{
    uint64_t rise = 1;
    while (count_above(t, t->missed + rise) > t->room / 2)
        rise *= 2;
    t->missed += rise;
    size_t kept = 0;
    for (size_t i = 0; i < t->count; i++) {
        tally_entry entry = t->entries[i];
        if (entry.count + entry.missed <= t->missed) {
            distinct_add(pruned, entry.key);
            continue;
        }
        if (t->has_labels)
            t->labels[kept] = t->labels[i];
        t->entries[kept++] = entry;
    }
    t->count = kept;
    index_entries(t);
}
