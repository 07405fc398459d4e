#include "table/profile/column_profile.h"

#include "base/hash.h"

enum {
    BATCH = 1024,          /* Values that are worked on together, in the nearest cache. */
    FULL_SKETCH_ROOM = 512 /* A table so wide that its tallies are smaller gets small sketches too. */
};

constexpr int64_t EXACT_IN_DOUBLE = INT64_C(1) << 53;

column_profile column_profile_empty(arena *a, size_t room)
{
    return (column_profile){.tally = {.arena = a, .room = room}};
}

/* Keys. */

static uint64_t number_key(double number)
{
    uint64_t key;
    number += 0.0; /* Makes -0 the same as 0. */
    memcpy(&key, &number, sizeof key);
    return key;
}

/* An integer hashes as the equal number does, so that a sketch outlives the widening of its column. */
static uint64_t hash_integer(int64_t integer)
{
    bool is_long = integer < -EXACT_IN_DOUBLE || integer > EXACT_IN_DOUBLE;
    return hash_mix(is_long ? (uint64_t)integer : number_key((double)integer));
}

/* The keys of the values that are present in up to a batch of rows, and their number. Not for text. */
static size_t gather_keys(const column *c, size_t first, uint64_t keys[BATCH])
{
    size_t end = size_min(c->rows, first + BATCH), count = 0;
    if (c->type == COLUMN_NUMBER) {
#pragma GCC unroll 4
        for (const double *value = c->numbers + first, *stop = c->numbers + end; value < stop; value++) {
            keys[count] = number_key(*value);
            count += !isnan(*value);
        }
    } else if (c->type == COLUMN_BOOLEAN) {
        for (const int8_t *value = c->booleans + first, *stop = c->booleans + end; value < stop; value++) {
            keys[count] = *value == 1;
            count += *value != MISSING_BOOLEAN;
        }
    } else {
        for (const int64_t *value = c->integers + first, *stop = c->integers + end; value < stop; value++) {
            keys[count] = (uint64_t)*value;
            count += *value != MISSING_INTEGER;
        }
    }
    return count;
}

static span spell_key(column_type type, uint64_t key, char scratch[NUMBER_TEXT_MAX])
{
    double number = key_number(type, key);
    int64_t integer = (int64_t)key;
    int8_t boolean = (int8_t)(key != 0);
    column cell = {.type = type, .rows = 1, .integers = &integer};
    if (type == COLUMN_NUMBER)
        cell.numbers = &number;
    else if (type == COLUMN_BOOLEAN)
        cell.booleans = &boolean;
    return column_spell(&cell, 0, scratch);
}

/* Sketching. */

/* Takes up to a batch of keys, each as often as its weight, or once if `weights` is null. */
static void sketch_keys(column_profile *p, const uint64_t *keys, const uint64_t *weights, size_t count)
{
    if (count == 0)
        return;
    distribution *d = p->distribution;
    int64_t least = d->least, greatest = d->greatest;
    double numbers[BATCH];
    uint64_t hashes[BATCH];
    if (p->type == COLUMN_NUMBER) {
        memcpy(numbers, keys, count * sizeof *keys);
        for (size_t i = 0; i < count; i++)
            hashes[i] = distinct_expect(&p->untallied, hash_mix(keys[i]));
    } else {
        for (size_t i = 0; i < count; i++) {
            int64_t integer = (int64_t)keys[i];
            least = integer < least ? integer : least;
            greatest = integer > greatest ? integer : greatest;
            numbers[i] = (double)integer;
            hashes[i] = distinct_expect(&p->untallied, hash_integer(integer));
        }
    }
    distinct_add_each(p->untallied, hashes, count);
    d->least = least;
    d->greatest = greatest;
    moments batch = moments_of(numbers, weights, count);
    moments_merge(&d->moments, &batch);
    grid_cover(&d->grid, d->moments.min, d->moments.max);
    grid_add(&d->grid, numbers, weights, count);
    if (!weights)
        sample_add(&d->sample, numbers, count, count);
    for (size_t i = 0; weights && i < count; i++)
        sample_add(&d->sample, &numbers[i], 1, weights[i]);
}

static void sketch_tally(column_profile *p, const tally *t, column_type type)
{
    uint64_t keys[BATCH], weights[BATCH];
    for (size_t first = 0; first < t->count; first += BATCH) {
        size_t count = size_min(BATCH, t->count - first);
        for (size_t i = 0; i < count; i++) {
            uint64_t key = t->entries[first + i].key;
            keys[i] = type == p->type ? key : number_key(key_number(type, key));
            weights[i] = t->entries[first + i].count;
        }
        sketch_keys(p, keys, weights, count);
    }
}

bool column_profile_sketch(column_profile *p)
{
    arena *a = p->tally.arena;
    if (arena_failed(a) || !column_profile_is_exact(p))
        return !arena_failed(a);
    size_t room = p->tally.room, size = room < FULL_SKETCH_ROOM ? DISTINCT_SIZE_MIN : DISTINCT_SIZE_MAX;
    p->untallied = (distinct_sketch){arena_zeroed(a, size, 1), size};
    if (p->type == COLUMN_TEXT)
        return !arena_failed(a);
    distribution *d = arena_array(a, 1, sizeof *d);
    double *values = arena_array(a, room, sizeof *values);
    if (!p->untallied.registers || !d || !values)
        return false;
    *d = (distribution){
        .least = INT64_MAX, .greatest = INT64_MIN, .sample = {.values = values, .room = room, .stride = 1}};
    grid_init(&d->grid, p->type == COLUMN_DATETIME, p->type == COLUMN_INTEGER);
    p->distribution = d;
    sketch_tally(p, &p->tally, p->type);
    p->tally = (tally){.arena = a, .room = room};
    return true;
}

/* Adding rows. */

static inline void count_text(column_profile *p, uint64_t hash, uint64_t count, span text)
{
    while (!tally_add(&p->tally, hash, count, text) && column_profile_sketch(p))
        tally_prune(&p->tally, &p->untallied);
}

static void add_as_text(column_profile *p, const column *c)
{
    char scratch[NUMBER_TEXT_MAX];
    for (size_t row = 0; row < c->rows; row++) {
        span text = c->type == COLUMN_TEXT ? column_text(c, row) : column_spell(c, row, scratch);
        if (text.size > 0) {
            count_text(p, hash_stable(text), 1, text);
            p->present++;
        }
    }
}

/* Whether the column is sure to overflow a tally, which is much quicker to see than to find out. */
static bool is_too_varied(const column *c, size_t room)
{
    enum { MARK_BITS = 15 };
    if (c->rows <= room)
        return false;
    bool is_marked[1 << MARK_BITS] = {};
    uint64_t keys[BATCH];
    size_t marks = 0;
    for (size_t first = 0; first < c->rows && marks <= room && marks >= first / 3; first += BATCH) {
        size_t count = gather_keys(c, first, keys);
        for (size_t i = 0; i < count; i++) {
            bool *mark = &is_marked[hash_mix(keys[i]) >> (64 - MARK_BITS)];
            marks += !*mark;
            *mark = true;
        }
    }
    return marks > room;
}

static void add_values(column_profile *p, const column *c)
{
    if (column_profile_is_exact(p) && is_too_varied(c, p->tally.room) && !column_profile_sketch(p))
        return;
    if (p->distribution)
        sample_expect(&p->distribution->sample, c->rows);
    uint64_t keys[BATCH];
    for (size_t first = 0; first < c->rows; first += BATCH) {
        size_t count = gather_keys(c, first, keys), tallied = 0;
        for (size_t i = 0; c->type != p->type && i < count; i++)
            keys[i] = number_key(key_number(c->type, keys[i]));
        p->present += count;
        if (column_profile_is_exact(p))
            tallied = tally_add_each(&p->tally, keys, count);
        if (tallied < count && column_profile_sketch(p))
            sketch_keys(p, keys + tallied, nullptr, count - tallied);
    }
}

void column_profile_add(column_profile *p, const column *c)
{
    if (column_is_empty(c))
        return;
    column_profile_widen(p, c->type);
    if (p->type == COLUMN_TEXT)
        add_as_text(p, c);
    else
        add_values(p, c);
}

/* Merging. */

static void merge_as_text(column_profile *p, const column_profile *more)
{
    char scratch[NUMBER_TEXT_MAX];
    for (size_t i = 0; i < more->tally.count; i++) {
        const tally_entry *entry = &more->tally.entries[i];
        if (more->type == COLUMN_TEXT) {
            count_text(p, entry->key, entry->count, tally_label(&more->tally, i));
        } else {
            span text = spell_key(more->type, entry->key, scratch);
            count_text(p, hash_stable(text), entry->count, text);
        }
    }
}

static void merge_tallied_values(column_profile *p, const column_profile *more)
{
    tally rest = more->tally;
    for (; rest.count > 0 && column_profile_is_exact(p); rest.entries++, rest.count--) {
        uint64_t key = rest.entries->key;
        if (more->type != p->type)
            key = number_key(key_number(more->type, key));
        if (!tally_add(&p->tally, key, rest.entries->count, (span){}))
            break;
    }
    if (rest.count > 0 && column_profile_sketch(p))
        sketch_tally(p, &rest, more->type);
}

static void merge_distributions(distribution *d, const distribution *more)
{
    d->least = more->least < d->least ? more->least : d->least;
    d->greatest = more->greatest > d->greatest ? more->greatest : d->greatest;
    moments_merge(&d->moments, &more->moments);
    grid_merge(&d->grid, &more->grid, d->moments.min, d->moments.max);
    sample_add(&d->sample, more->sample.values, more->sample.count, more->sample.seen);
}

/* The type of `p` holds that of `more`. */
static void absorb(column_profile *p, const column_profile *more)
{
    p->present += more->present;
    if (p->type == COLUMN_TEXT)
        merge_as_text(p, more);
    else
        merge_tallied_values(p, more);
    if (column_profile_is_exact(more) || !column_profile_sketch(p))
        return;
    distinct_merge(&p->untallied, &more->untallied);
    if (p->distribution)
        merge_distributions(p->distribution, more->distribution);
}

void column_profile_merge(column_profile *p, const column_profile *more)
{
    if (more->present == 0)
        return;
    column_profile_widen(p, more->type);
    absorb(p, more);
}

static bool is_numeric(column_type type)
{
    return type == COLUMN_INTEGER || type == COLUMN_NUMBER;
}

void column_profile_widen(column_profile *p, column_type type)
{
    if (p->present > 0 && p->type != type)
        type = is_numeric(p->type) && is_numeric(type) ? COLUMN_NUMBER : COLUMN_TEXT;
    if (p->present > 0 && p->type == type)
        return;
    column_profile narrow = *p;
    *p = column_profile_empty(narrow.tally.arena, narrow.tally.room);
    p->type = type;
    p->tally.has_labels = type == COLUMN_TEXT;
    absorb(p, &narrow);
}
