/* Integers that only rise are searched in place. Anything else gets a hash table with open addressing,
 * at most half full, whose slots hold a row number and, in the bits that it leaves free, part of the hash. */
#include "table/index.h"

#include "base/hash.h"

enum { PREFETCH_ROWS = 32 };

struct column_index {
    const column *column;
    uint32_t *slots; /* null for rising integers. A free slot is 0. */
    size_t slot_count;
    uint32_t row_mask; /* The bits of a slot that hold the row plus one. */
    size_t first_repeat;
};

/* The bytes that are hashed and compared; none where the cell is missing. */
static inline span key_of(const column *c, size_t row)
{
    if (c->type != COLUMN_INTEGER)
        return column_text(c, row);
    return (span){(const char *)&c->integers[row], c->integers[row] == MISSING_INTEGER ? 0 : sizeof(int64_t)};
}

static inline size_t home_of(const column_index *index, uint64_t hash)
{
    return (hash >> 32) * index->slot_count >> 32;
}

static inline uint32_t tag_of(const column_index *index, uint64_t hash)
{
    return (uint32_t)hash & ~index->row_mask;
}

/* The slot that holds the key, or the free one where it belongs. */
static inline uint32_t *probe(const column_index *index, span key, uint64_t hash)
{
    for (size_t at = home_of(index, hash);; at = at + 1 == index->slot_count ? 0 : at + 1) {
        uint32_t slot = index->slots[at];
        if (slot == 0 || (tag_of(index, slot) == tag_of(index, hash) &&
                          span_equal(key_of(index->column, (slot & index->row_mask) - 1), key)))
            return &index->slots[at];
    }
}

static void insert_rows(column_index *index, size_t first, size_t count)
{
    uint64_t hashes[PREFETCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_keyed(key_of(index->column, first + i));
        __builtin_prefetch(&index->slots[home_of(index, hashes[i])], 1);
    }
    for (size_t i = 0; i < count; i++) {
        span key = key_of(index->column, first + i);
        if (key.size == 0)
            continue;
        uint32_t *slot = probe(index, key, hashes[i]);
        if (*slot == 0)
            *slot = tag_of(index, hashes[i]) | (uint32_t)(first + i + 1);
        else
            index->first_repeat = size_min(index->first_repeat, first + i);
    }
}

/* Whether the column is integers that never fall and are never missing, and if so where they first repeat. */
static bool is_rising(const column *c, size_t *first_repeat)
{
    if (c->type != COLUMN_INTEGER || (c->rows > 0 && c->integers[0] == MISSING_INTEGER))
        return false;
    size_t repeat = NOT_FOUND;
    for (size_t row = 1; row < c->rows; row++) {
        if (c->integers[row] > c->integers[row - 1])
            continue;
        if (c->integers[row] < c->integers[row - 1])
            return false;
        repeat = size_min(repeat, row);
    }
    *first_repeat = repeat;
    return true;
}

column_index *column_index_new(arena *a, const column *c)
{
    column_index *index = c->rows <= INT32_MAX ? arena_array(a, 1, sizeof *index) : arena_fail(a);
    if (!index)
        return nullptr;
    *index = (column_index){.column = c, .first_repeat = NOT_FOUND};
    if (is_rising(c, &index->first_repeat))
        return index;

    index->slot_count = 2 * c->rows + 1;
    index->slots = arena_zeroed(a, index->slot_count, sizeof *index->slots);
    if (!index->slots)
        return nullptr;
    while (index->row_mask < c->rows)
        index->row_mask = 2 * index->row_mask + 1;
    for (size_t first = 0; first < c->rows; first += PREFETCH_ROWS)
        insert_rows(index, first, size_min(PREFETCH_ROWS, c->rows - first));
    return index;
}

static size_t find_hashed(const column_index *index, span key)
{
    uint32_t slot = *probe(index, key, hash_keyed(key));
    return slot == 0 ? NOT_FOUND : (slot & index->row_mask) - 1;
}

static size_t find_rising(const column *c, int64_t value)
{
    if (c->rows == 0)
        return NOT_FOUND;
    const int64_t *values = c->integers;
    size_t guess = (uint64_t)value - (uint64_t)values[0]; /* Right for a sequence such as 1, 2, 3. */
    if (guess < c->rows && values[guess] == value && (guess == 0 || values[guess - 1] < value))
        return guess;
    size_t low = 0, high = c->rows - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return values[low] == value ? low : NOT_FOUND;
}

size_t column_index_find(const column_index *index, span id)
{
    if (index->column->type != COLUMN_INTEGER)
        return find_hashed(index, id);
    int64_t value;
    if (!number_parse_canonical(id, &value))
        return NOT_FOUND;
    if (index->slots)
        return find_hashed(index, (span){(const char *)&value, sizeof value});
    return find_rising(index->column, value);
}

size_t column_index_first_repeat(const column_index *index)
{
    return index->first_repeat;
}
