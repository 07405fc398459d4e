#include "table/codec/chunk.h"

#include "base/hash.h"

enum {
    MAGIC_SIZE = sizeof CHUNK_MAGIC - 1,
    CHECKSUM_SIZE = sizeof(uint64_t),
    SMALLEST_COLUMN = 4, /* In bytes. */
    DEEPEST_NESTING = 32,
};

err_code chunk_damaged(err_info *err)
{
    return err_set(err, ERR_CORRUPT, "Stored rows are damaged. Restore a backup, or upload or train again.");
}

err_code chunk_verify(span chunk, err_info *err)
{
    if (chunk.size < MAGIC_SIZE + CHECKSUM_SIZE || memcmp(chunk.data, CHUNK_MAGIC, MAGIC_SIZE) != 0)
        return chunk_damaged(err);
    span covered = {chunk.data, chunk.size - CHECKSUM_SIZE};
    return hash_stable(covered) == word_load(covered.data + covered.size) ? ERR_OK : chunk_damaged(err);
}

static void parse_children(unpacker *in, size_t rows, int depth, arena *a, stored_column *parent);

static void parse_text(unpacker *in, stored_column *c)
{
    c->entries = unpack_varint(in, c->rows);
    c->lengths = unpack_run(in, c->entries);
    c->bytes = unpack_bytes(in);
    if (c->flags & FLAG_CODED)
        c->values = unpack_run(in, c->rows);
    else
        in->failed |= c->entries != c->rows;
}

static void parse_column(unpacker *in, size_t rows, int depth, arena *a, stored_column *c)
{
    *c = (stored_column){.name = unpack_bytes(in), .rows = rows};
    c->type = (column_type)unpack_varint(in, COLUMN_STRUCT);
    c->flags = (unsigned)unpack_varint(in, holds_text(c->type) ? ALL_FLAGS : ALL_FLAGS & ~FLAG_CODED);
    if (c->flags & FLAG_FORMAT) {
        in->failed |= !column_format_unpack(unpack_varint(in, UINT32_MAX), &c->format);
        c->caveat = unpack_bytes(in);
    }
    if (holds_text(c->type)) {
        parse_text(in, c);
    } else if (c->type == COLUMN_NUMBER) {
        c->reals = unpack_reals(in, rows);
    } else if (c->type == COLUMN_STRUCT) {
        parse_children(in, rows, depth + 1, a, c);
    } else if (c->type == COLUMN_LIST) {
        c->entries = unpack_varint(in, UINT32_MAX);
        c->lengths = unpack_run(in, rows);
        parse_children(in, c->entries, depth + 1, a, c);
        in->failed |= c->child_count > 1 || (c->child_count == 0 && c->entries > 0);
    } else {
        c->values = unpack_run(in, rows);
    }
}

static void parse_children(unpacker *in, size_t rows, int depth, arena *a, stored_column *parent)
{
    parent->child_count = unpack_varint(in, in->rest.size / SMALLEST_COLUMN);
    parent->children = arena_array(a, parent->child_count, sizeof *parent->children);
    in->failed |= !parent->children || depth > DEEPEST_NESTING;
    for (size_t i = 0; i < parent->child_count && !in->failed; i++)
        parse_column(in, rows, depth, a, &parent->children[i]);
}

err_code chunk_parse(span chunk, arena *a, stored_column *out, err_info *err)
{
    unpacker in = {.rest = {chunk.data + MAGIC_SIZE, chunk.size - MAGIC_SIZE - CHECKSUM_SIZE}};
    if (unpack_varint(&in, UINT64_MAX) != CHUNK_VERSION)
        return err_set(err, ERR_CORRUPT,
                       "Stored rows are in a format that this release does not know. "
                       "Open them with the release that wrote them.");
    *out = (stored_column){.type = COLUMN_STRUCT, .rows = unpack_varint(&in, UINT32_MAX)};
    parse_children(&in, out->rows, 0, a, out);
    TRY(arena_status(a, err));
    return in.failed || in.rest.size > 0 ? chunk_damaged(err) : ERR_OK;
}
