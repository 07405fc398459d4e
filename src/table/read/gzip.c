/* Unpacks gzip with ISA-L. Text that grows out of all proportion is first measured without being kept, so
 * that a bomb is refused before it has taken any disk or memory. */
#include <isa-l/igzip_lib.h>

#include "table/read/cursor.h"
#include "table/read/packing.h"

/* Tables shrink 3 to 30 times, and deflate can reach 1,000. */
enum { PLAUSIBLE_RATIO = 100, ALWAYS_PLAUSIBLE = MIB(4) };

/* ISA-L 2.30 forgets a header's fields between calls, so each member starts with this much in view. */
enum { HEADER_ROOM = KIB(128) };

typedef struct {
    const source *packed;
    const read_limits *limits;
    buffer scratch;
    size_t viewed; /* The packed bytes up to the end of the decoder's input. */

    spool *text;
    size_t size;     /* Of the text so far, kept or not. */
    size_t row_size; /* Of the latest pieces, in which no row ends. */
    bool is_measuring, is_measured;

    struct inflate_state decoder;
    uint8_t piece[PACKING_PIECE];
} unpacker;

static size_t consumed(const unpacker *u)
{
    return u->viewed - u->decoder.avail_in;
}

static err_code refill(unpacker *u, err_info *err)
{
    if (u->decoder.avail_in >= HEADER_ROOM || u->viewed == u->packed->size)
        return ERR_OK;
    span view;
    size_t offset = consumed(u);
    TRY(source_view(u->packed, offset, MIB(1), &u->scratch, &view, err));
    u->decoder.next_in = (uint8_t *)view.data;
    u->decoder.avail_in = (uint32_t)view.size;
    u->viewed = offset + view.size;
    return ERR_OK;
}

static bool may_end_a_row(span text)
{
    return memchr(text.data, '\n', text.size) || memchr(text.data, '}', text.size) ||
           memchr(text.data, '\r', text.size);
}

static err_code take_piece(unpacker *u, span piece, err_info *err)
{
    u->size += piece.size;
    u->row_size = may_end_a_row(piece) ? 0 : u->row_size + piece.size;
    TRY(packing_check_size(u->size, u->limits, err));
    TRY(check_row_size(u->limits, u->row_size, err));
    if (!u->is_measured && u->size > ALWAYS_PLAUSIBLE && u->size / PLAUSIBLE_RATIO > consumed(u))
        u->is_measuring = true;
    return u->is_measuring ? ERR_OK : spool_append(u->text, piece, err);
}

static err_code unpack_member(unpacker *u, err_info *err)
{
    struct inflate_state *decoder = &u->decoder;
    isal_inflate_reset(decoder);
    decoder->crc_flag = ISAL_GZIP;
    while (decoder->block_state != ISAL_BLOCK_FINISH) {
        TRY(refill(u, err));
        size_t before = consumed(u);
        decoder->next_out = u->piece;
        decoder->avail_out = sizeof u->piece;
        if (isal_inflate(decoder) != ISAL_DECOMP_OK)
            return err_set(err, ERR_MALFORMED, "The gzip data is damaged. Pack the file and send it again.");
        size_t size = sizeof u->piece - decoder->avail_out;
        if (size == 0 && consumed(u) == before && decoder->block_state != ISAL_BLOCK_FINISH)
            return err_set(err, ERR_MALFORMED,
                           "The gzip data is cut short. Send the whole file, as with curl -T FILE.");
        TRY(take_piece(u, (span){(const char *)u->piece, size}, err));
    }
    return ERR_OK;
}

/* Some writers fill their last block with zeros, which gzip itself accepts. */
static err_code skip_padding(unpacker *u, err_info *err)
{
    for (;; u->decoder.next_in++, u->decoder.avail_in--) {
        TRY(refill(u, err));
        if (u->decoder.avail_in == 0 || *u->decoder.next_in != 0)
            return ERR_OK;
    }
}

static err_code unpack_members(unpacker *u, err_info *err)
{
    isal_inflate_init(&u->decoder);
    u->viewed = u->size = u->row_size = 0;
    while (consumed(u) < u->packed->size) {
        TRY(unpack_member(u, err));
        TRY(skip_padding(u, err));
    }
    return ERR_OK;
}

static err_code unpack(unpacker *u, err_info *err)
{
    u->is_measuring = u->is_measured = false;
    TRY(unpack_members(u, err));
    if (!u->is_measuring)
        return ERR_OK;
    u->is_measuring = false;
    u->is_measured = true;
    spool_destroy(u->text);
    TRY(spool_expect(u->text, u->size, err));
    return unpack_members(u, err);
}

err_code gzip_unpack(const read_limits *limits, arena *a, source *s, err_info *err)
{
    spool *text = packing_new_spool(s, a);
    unpacker *u = arena_array(a, 1, sizeof *u);
    if (!text || !u)
        return err_nomem(err);
    u->packed = s;
    u->limits = limits;
    u->scratch = (buffer){};
    u->text = text;
    err_code rc = unpack(u, err);
    buffer_destroy(&u->scratch);
    *s = source_of(text);
    return rc;
}
