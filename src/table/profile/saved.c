/* A profile as stored bytes, in the terms of codec/packed.h. A word is 8 little-endian bytes.
 *
 *   profile      = "KPRO", version, count, columns, checksum (a word)
 *   column       = name, type, room, present, tally, registers (none while exact), [distribution]
 *   tally        = missed, count, then for each entry: key (a word), count, missed, and for text its label
 *   distribution = min, max, mean, spread, least, greatest (words), grid, sample
 *   grid         = level - GRID_LEVEL_MIN, first (a word), bins, counts
 *   sample       = log2(stride), count, values (words)
 *
 * Labels are stored as they are, so that a search of the bytes finds them. */
#include "base/hash.h"
#include "base/mem.h"
#include "base/text.h"
#include "table/codec/packed.h"
#include "table/profile/column_profile.h"

#define MAGIC "KPRO"
enum { MAGIC_BYTES = sizeof MAGIC - 1, VERSION = 1, WORD_BYTES = 8, STRIDE_BITS_MAX = 48 };

/* Saving. */

/* `value` points to any type of 8 bytes. */
static void pack_word(const void *value, buffer *out)
{
    uint64_t word;
    char bytes[WORD_BYTES];
    memcpy(&word, value, sizeof word);
    word_store(word, bytes);
    buffer_append(out, bytes, sizeof bytes);
}

static void pack_tally(const tally *t, buffer *out)
{
    pack_varint(t->missed, out);
    pack_varint(t->count, out);
    for (size_t i = 0; i < t->count; i++) {
        pack_word(&t->entries[i].key, out);
        pack_varint(t->entries[i].count, out);
        pack_varint(t->entries[i].missed, out);
        if (t->has_labels)
            pack_bytes(tally_label(t, i), out);
    }
}

static void pack_distribution(const distribution *d, buffer *out)
{
    pack_word(&d->moments.min, out);
    pack_word(&d->moments.max, out);
    pack_word(&d->moments.mean, out);
    pack_word(&d->moments.spread, out);
    pack_word(&d->least, out);
    pack_word(&d->greatest, out);
    pack_varint((uint64_t)(d->grid.level - GRID_LEVEL_MIN), out);
    pack_word(&d->grid.first, out);
    pack_varint(d->grid.bins, out);
    for (size_t i = 0; i < d->grid.bins; i++)
        pack_varint(d->grid.counts[i], out);
    pack_varint(__builtin_ctzll(d->sample.stride), out);
    pack_varint(d->sample.count, out);
    for (size_t i = 0; i < d->sample.count; i++)
        pack_word(&d->sample.values[i], out);
}

static void pack_column(span name, const column_profile *p, buffer *out)
{
    pack_bytes(name, out);
    pack_varint(p->type, out);
    pack_varint(p->tally.room, out);
    pack_varint(p->present, out);
    pack_tally(&p->tally, out);
    pack_bytes((span){(const char *)p->untallied.registers, p->untallied.size}, out);
    if (p->distribution)
        pack_distribution(p->distribution, out);
}

err_code profile_save(const profile *p, arena *a, span *out, err_info *err)
{
    buffer bytes = {};
    buffer_append_string(&bytes, MAGIC);
    pack_varint(VERSION, &bytes);
    pack_varint(dictionary_count(p->names), &bytes);
    for (size_t i = 0; i < dictionary_count(p->names); i++)
        pack_column(dictionary_key(p->names, i), &p->columns[i], &bytes);
    uint64_t checksum = hash_stable(buffer_span(&bytes));
    pack_word(&checksum, &bytes);
    *out = buffer_span(&bytes);
    return arena_adopt(a, bytes.data, mem_free) && !bytes.failed ? ERR_OK : err_nomem(err);
}

/* Loading. */

static void unpack_word(unpacker *in, void *value)
{
    in->failed |= in->rest.size < WORD_BYTES;
    uint64_t word = 0;
    if (!in->failed) {
        word = word_load(in->rest.data);
        in->rest = (span){in->rest.data + WORD_BYTES, in->rest.size - WORD_BYTES};
    }
    memcpy(value, &word, sizeof word);
}

static void unpack_tally(unpacker *in, column_profile *p)
{
    tally *t = &p->tally;
    uint64_t missed = unpack_varint(in, p->present);
    size_t count = unpack_varint(in, t->room);
    for (size_t i = 0; i < count && !in->failed; i++) {
        uint64_t key;
        unpack_word(in, &key);
        uint64_t times = unpack_varint(in, p->present);
        t->missed = unpack_varint(in, missed); /* Which the new entry takes over. */
        span text = t->has_labels ? unpack_bytes(in) : (span){};
        in->failed |= times == 0 || text_valid_prefix(text) < text.size ||
                      !isfinite(key_number(p->type, key)) || !tally_add(t, key, times, text);
    }
    t->missed = missed;
}

static void unpack_distribution(unpacker *in, uint64_t present, distribution *d)
{
    d->moments.count = d->sample.seen = present;
    unpack_word(in, &d->moments.min);
    unpack_word(in, &d->moments.max);
    unpack_word(in, &d->moments.mean);
    unpack_word(in, &d->moments.spread);
    unpack_word(in, &d->least);
    unpack_word(in, &d->greatest);
    d->grid.level = (int)unpack_varint(in, GRID_LEVEL_MAX - GRID_LEVEL_MIN) + GRID_LEVEL_MIN;
    unpack_word(in, &d->grid.first);
    d->grid.bins = unpack_varint(in, GRID_BINS);
    for (size_t i = 0; i < d->grid.bins; i++)
        d->grid.counts[i] = unpack_varint(in, present);
    d->sample.stride = UINT64_C(1) << unpack_varint(in, STRIDE_BITS_MAX);
    d->sample.count = unpack_varint(in, d->sample.room);
    for (size_t i = 0; i < d->sample.count; i++)
        unpack_word(in, &d->sample.values[i]);
    in->failed |= !grid_restore(&d->grid) || !(d->grid.edges[0] <= d->moments.min) ||
                  !(d->moments.min <= d->moments.max) || !(d->moments.max < d->grid.edges[d->grid.bins]);
}

static void unpack_sketches(unpacker *in, column_profile *p)
{
    span registers = unpack_bytes(in);
    if (registers.size == 0)
        return;
    in->failed |= registers.size != DISTINCT_SIZE_MIN && registers.size != DISTINCT_SIZE_MAX;
    in->failed = in->failed || !column_profile_sketch(p) || registers.size > p->untallied.size;
    if (in->failed)
        return;
    p->untallied.size = registers.size;
    memcpy(p->untallied.registers, registers.data, registers.size);
    if (p->distribution)
        unpack_distribution(in, p->present, p->distribution);
}

static void unpack_column(unpacker *in, profile *whole)
{
    span name = unpack_bytes(in);
    column_type type = (column_type)unpack_varint(in, COLUMN_DATETIME);
    size_t room = unpack_varint(in, TALLY_ROOM_MAX);
    in->failed |= room < TALLY_ROOM_MIN || (room & (room - 1)) != 0;
    column_profile *p = in->failed ? nullptr : profile_find_or_add(whole, name, room);
    if (!p) {
        in->failed = true;
        return;
    }
    column_profile_widen(p, type);
    p->present = unpack_varint(in, INT64_MAX);
    unpack_tally(in, p);
    unpack_sketches(in, p);
}

static err_code refuse_damage(err_info *err)
{
    return err_set(err, ERR_CORRUPT, "A dataset's stored profile is damaged. Upload the dataset again.");
}

err_code profile_load(span saved, arena *a, profile **out, err_info *err)
{
    if (saved.size < MAGIC_BYTES + WORD_BYTES || memcmp(saved.data, MAGIC, MAGIC_BYTES) != 0)
        return refuse_damage(err);
    span checked = {saved.data, saved.size - WORD_BYTES};
    if (hash_stable(checked) != word_load(checked.data + checked.size))
        return refuse_damage(err);
    unpacker in = {.rest = {checked.data + MAGIC_BYTES, checked.size - MAGIC_BYTES}};
    if (unpack_varint(&in, UINT64_MAX) != VERSION)
        return err_set(err, ERR_CORRUPT, "A dataset's profile was stored by a newer Kindred. Use that one.");
    *out = profile_new(a);
    if (!*out)
        return err_nomem(err);
    for (size_t left = unpack_varint(&in, in.rest.size); left > 0 && !in.failed; left--)
        unpack_column(&in, *out);
    TRY(arena_status(a, err));
    return in.failed || in.rest.size > 0 ? refuse_damage(err) : ERR_OK;
}
