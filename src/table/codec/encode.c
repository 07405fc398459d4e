/* Writes chunks in the layout of chunk.h. */
#include "table/codec.h"

#include "base/dictionary.h"
#include "base/hash.h"
#include "table/codec/chunk.h"

constexpr size_t CHUNK_BYTES = MIB(1);

enum {
    LEAST_BYTES_PER_COLUMN = 1024, /* Or the columns' descriptions would fill a wide table's chunks. */
    TYPICAL_CELL_BYTES = 4,
    TRIAL_ROWS = 2048, /* Text that hardly repeats in so many rows is not worth hashing further. */
};

/* Sizing. */

static size_t text_bytes(const column *c, size_t first, size_t count)
{
    if (!c->codes)
        return c->offsets[first + count] - c->offsets[first];
    size_t bytes = 0, all_entries = c->offsets[c->entries];
    for (size_t row = first; row < first + count && bytes < all_entries; row++)
        bytes += column_text(c, row).size;
    return bytes;
}

static size_t estimate_bytes(column *const *columns, size_t column_count, size_t first, size_t count)
{
    size_t bytes = column_count * count * TYPICAL_CELL_BYTES;
    for (size_t i = 0; i < column_count; i++) {
        const column *c = columns[i];
        if (holds_text(c->type))
            bytes += text_bytes(c, first, count);
        else if (c->type == COLUMN_STRUCT)
            bytes += estimate_bytes(c->children, c->child_count, first, count);
        else if (c->type == COLUMN_LIST)
            bytes += estimate_bytes(c->children, c->child_count, c->offsets[first],
                                    c->offsets[first + count] - c->offsets[first]);
    }
    return bytes;
}

size_t table_chunk_rows(const table *t, size_t first)
{
    size_t budget = size_max(CHUNK_BYTES, t->column_count * LEAST_BYTES_PER_COLUMN);
    size_t count = size_min(t->rows - first, budget / TYPICAL_CELL_BYTES / size_max(t->column_count, 1));
    while (count > 1 && estimate_bytes(t->columns, t->column_count, first, count) > budget)
        count -= size_groups(count, 4);
    return count;
}

/* Encoding. */

typedef struct {
    buffer *out;
    buffer integers; /* Scratch space. */
    bool failed;     /* For want of scratch space. */
} encoder;

/* Valid until the next call. */
static int64_t *scratch_integers(encoder *e, size_t count)
{
    int64_t *integers = (int64_t *)buffer_reserve(&e->integers, count * sizeof *integers);
    e->failed |= !integers;
    return integers;
}

/* Numbers the distinct texts into `codes`. null if they repeat too little to gain by it, or on failure. */
static const dictionary *code_text(const column *c, size_t first, size_t count, arena *a, int64_t *codes)
{
    /* Where the column is coded already, each of its entries is hashed once. */
    bool remembers = c->codes && c->entries <= 8 * count;
    uint32_t *known_plus_one = arena_zeroed(a, remembers ? c->entries : 0, sizeof *known_plus_one);
    dictionary *distinct = dictionary_new(a, size_min(count, TRIAL_ROWS));
    if (!known_plus_one || !distinct)
        return nullptr;
    for (size_t i = 0; i < count; i++) {
        uint32_t *known = remembers ? &known_plus_one[c->codes[first + i]] : nullptr;
        size_t code = known && *known ? *known - 1 : dictionary_add(distinct, column_text(c, first + i));
        if (code >= count / 2 || (i < TRIAL_ROWS && code > TRIAL_ROWS - TRIAL_ROWS / 16))
            return nullptr;
        if (known)
            *known = (uint32_t)code + 1;
        codes[i] = (int64_t)code;
    }
    return count > 0 ? distinct : nullptr;
}

static void pack_coded_text(const dictionary *distinct, const int64_t *codes, size_t count, int64_t *lengths,
                            buffer *out)
{
    size_t entries = dictionary_count(distinct), bytes = 0;
    for (size_t i = 0; i < entries; i++) {
        lengths[i] = (int64_t)dictionary_key(distinct, i).size;
        bytes += lengths[i];
    }
    pack_varint(entries, out);
    pack_integers(lengths, entries, out);
    pack_varint(bytes, out);
    for (size_t i = 0; i < entries; i++)
        buffer_append(out, dictionary_key(distinct, i).data, lengths[i]);
    pack_integers(codes, count, out);
}

static void pack_plain_text(const column *c, size_t first, size_t count, int64_t *lengths, buffer *out)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        lengths[i] = (int64_t)column_text(c, first + i).size;
        bytes += lengths[i];
    }
    pack_varint(count, out);
    pack_integers(lengths, count, out);
    pack_varint(bytes, out);
    if (c->codes)
        for (size_t i = 0; i < count; i++)
            buffer_append(out, column_text(c, first + i).data, lengths[i]);
    else
        buffer_append(out, c->bytes + c->offsets[first], bytes);
}

static void pack_description(const column *c, bool coded, buffer *out)
{
    pack_bytes(span_of(c->name), out);
    pack_varint(c->type, out);
    unsigned format = column_format_pack(c->format);
    unsigned flags = (c->is_id ? FLAG_ID : 0) | (c->optional ? FLAG_OPTIONAL : 0) | (coded ? FLAG_CODED : 0);
    bool has_format = format != 0 || c->caveat;
    pack_varint(flags | (has_format ? FLAG_FORMAT : 0), out);
    if (has_format) {
        pack_varint(format, out);
        pack_bytes(span_of(c->caveat ? c->caveat : ""), out);
    }
}

static void encode_text(encoder *e, const column *c, size_t first, size_t count)
{
    int64_t *integers = scratch_integers(e, count + count / 2);
    arena *a = arena_new();
    if (integers && a) {
        const dictionary *distinct = code_text(c, first, count, a, integers);
        pack_description(c, distinct != nullptr, e->out);
        if (distinct)
            pack_coded_text(distinct, integers, count, integers + count, e->out);
        else
            pack_plain_text(c, first, count, integers, e->out);
    }
    e->failed |= !a || arena_failed(a);
    arena_free(a);
}

/* The cells of a boolean, float or list column as the integers that are stored for them. */
static void cells_as_integers(const column *c, size_t first, size_t count, int64_t *out)
{
    for (size_t i = 0; i < count; i++) {
        if (c->type == COLUMN_BOOLEAN) {
            out[i] = (int64_t)c->booleans[first + i];
        } else if (c->type == COLUMN_FLOAT) {
            uint32_t bits;
            memcpy(&bits, &c->floats[first + i], sizeof bits);
            out[i] = bits;
        } else {
            out[i] = (int64_t)(c->offsets[first + i + 1] - c->offsets[first + i]);
        }
    }
}

static void encode_values(encoder *e, const column *c, size_t first, size_t count)
{
    if (c->type == COLUMN_INTEGER || c->type == COLUMN_DATETIME) {
        pack_integers(c->integers + first, count, e->out);
        return;
    }
    int64_t *integers = scratch_integers(e, count);
    if (integers && c->type == COLUMN_NUMBER) {
        pack_reals(c->numbers + first, count, integers, e->out);
    } else if (integers) {
        cells_as_integers(c, first, count, integers);
        pack_integers(integers, count, e->out);
    }
}

static void encode_columns(encoder *e, column *const *columns, size_t column_count, size_t first,
                           size_t count)
{
    pack_varint(column_count, e->out);
    for (size_t i = 0; i < column_count; i++) {
        const column *c = columns[i];
        if (holds_text(c->type)) {
            encode_text(e, c, first, count);
            continue;
        }
        pack_description(c, false, e->out);
        if (c->type == COLUMN_STRUCT) {
            encode_columns(e, c->children, c->child_count, first, count);
        } else if (c->type == COLUMN_LIST) {
            size_t items = c->offsets[first + count] - c->offsets[first];
            pack_varint(items, e->out);
            encode_values(e, c, first, count);
            encode_columns(e, c->children, c->child_count, c->offsets[first], items);
        } else {
            encode_values(e, c, first, count);
        }
    }
}

err_code table_encode(const table *t, size_t first, size_t count, buffer *out, err_info *err)
{
    size_t start = out->size;
    encoder e = {.out = out};
    buffer_append_string(out, CHUNK_MAGIC);
    pack_varint(CHUNK_VERSION, out);
    pack_varint(count, out);
    encode_columns(&e, t->columns, t->column_count, first, count);
    buffer_destroy(&e.integers);

    char *end = buffer_reserve(out, sizeof(uint64_t));
    if (!end || e.failed)
        return err_nomem(err);
    word_store(hash_stable((span){out->data + start, out->size - start}), end);
    out->size += sizeof(uint64_t);
    return ERR_OK;
}
