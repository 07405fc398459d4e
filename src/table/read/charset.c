/* Turns text in the charset that the user named into UTF-8. */
#include <errno.h>
#include <iconv.h>

#include "table/read/packing.h"

typedef struct {
    const char *charset;
    const read_limits *limits;
    iconv_t converter;
    buffer scratch;
    char *piece;
    spool *text;
} decoder;

static err_code refuse_bytes(const decoder *d, err_info *err)
{
    source so_far = source_of(d->text);
    err_set(err, ERR_MALFORMED, "The bytes are not %.80s text. Set charset to the one that the file is in.",
            d->charset);
    return source_locate(&so_far, so_far.size, 0, err);
}

/* The last round has no input, which makes iconv give up a letter that it held back for an accent. */
static err_code decode(decoder *d, const source *s, err_info *err)
{
    for (size_t offset = 0;;) {
        span view;
        TRY(source_view(s, offset, PACKING_PIECE / 4, &d->scratch, &view, err));
        char *in = (char *)view.data, *out = d->piece;
        size_t left = view.size, room = PACKING_PIECE;
        bool stopped = iconv(d->converter, view.size > 0 ? &in : nullptr, &left, &out, &room) == (size_t)-1;
        span piece = {d->piece, PACKING_PIECE - room};
        TRY(packing_check_size(d->text->size + piece.size, d->limits, err));
        TRY(spool_append(d->text, piece, err));
        if (view.size == 0)
            return ERR_OK;
        /* A character that the view cut in two is whole in the next round. A bad one stops it at once. */
        if (stopped && left == view.size)
            return refuse_bytes(d, err);
        offset += view.size - left;
    }
}

static err_code refuse_name(const char *charset, err_info *err)
{
    return err_field(err, "charset", "'%.80s' is no known charset. Try windows-1252, utf-16 or shift_jis.",
                     charset);
}

err_code charset_decode(const char *charset, const read_limits *limits, arena *a, source *s, err_info *err)
{
    decoder d = {.charset = charset,
                 .limits = limits,
                 .piece = arena_array(a, PACKING_PIECE, 1),
                 .text = packing_new_spool(s, a)};
    TRY(arena_status(a, err));

    /* To iconv, no name means the locale's charset, and a slash starts options that drop characters. */
    if (charset[0] == '\0' || strchr(charset, '/'))
        return refuse_name(charset, err);
    d.converter = iconv_open("UTF-8", charset);
    if ((intptr_t)d.converter == -1)
        return errno == EINVAL ? refuse_name(charset, err) : err_system(err, "load the charset");
    err_code rc = decode(&d, s, err);
    iconv_close(d.converter);
    buffer_destroy(&d.scratch);
    *s = source_of(d.text);
    return rc;
}
