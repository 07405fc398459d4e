#include "base/hash.h"
#include "table/read/source.h"

constexpr size_t PIECE_BYTES = MIB(1);

static err_code hash_text(const read_request *request, arena *a, buffer *scratch, uint64_t *out,
                          err_info *err)
{
    source text;
    TRY(source_open(request, a, &text, err));
    *out = 0;
    for (size_t offset = 0; offset < text.size; offset += PIECE_BYTES) {
        span piece;
        TRY(source_view(&text, offset, PIECE_BYTES, scratch, &piece, err));
        *out = hash_mix(*out) ^ hash_stable(piece);
    }
    return ERR_OK;
}

err_code table_digest(const read_request *request, uint64_t *out, err_info *err)
{
    arena *a = arena_new();
    buffer scratch = {};
    err_code code = a ? hash_text(request, a, &scratch, out, err) : err_nomem(err);
    buffer_destroy(&scratch);
    arena_free(a);
    return code;
}
