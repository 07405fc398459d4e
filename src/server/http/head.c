#include "server/http/head.h"

#include <strings.h>

#include "base/number.h"
#include "base/text.h"

typedef struct {
    request_head *head;
    span length, encoding;
    span conflicting, garbled; /* The names of headers at fault. */
} scan;

/* Inline, so that the length of `word` is a constant and most names are told apart by that alone. */
static inline bool is_named(span name, const char *word)
{
    return name.size == strlen(word) && strncasecmp(name.data, word, name.size) == 0;
}

static inline bool extends(span name, const char *word)
{
    return name.size > strlen(word) && strncasecmp(name.data, word, strlen(word)) == 0;
}

/* libmicrohttpd 0.9 keeps a space before the colon in the name, and joins a folded line to the name too. */
static bool is_garbled(span name)
{
    return extends(name, "content-length") || extends(name, "transfer-encoding");
}

static bool is_from_proxy(span name)
{
    return is_named(name, "forwarded") || extends(name, "x-forwarded-") || is_named(name, "x-real-ip") ||
           is_named(name, "via");
}

/* For a header that a request can have only one value for. */
static void keep_single(scan *s, span name, span value, span *slot)
{
    if (slot->data && !span_equal(*slot, value))
        s->conflicting = name;
    *slot = value;
}

static enum MHD_Result note_header(void *context, [[maybe_unused]] enum MHD_ValueKind kind, const char *key,
                                   size_t key_size, const char *text, size_t text_size)
{
    scan *s = context;
    span name = {key, key_size};
    span value = {text, text_size};
    if (is_named(name, "host"))
        keep_single(s, name, value, &s->head->host);
    else if (is_named(name, "content-length"))
        keep_single(s, name, value, &s->length);
    else if (is_named(name, "transfer-encoding"))
        keep_single(s, name, value, &s->encoding);
    else if (is_named(name, "authorization"))
        keep_single(s, name, value, &s->head->authorization);
    else if (is_named(name, "origin"))
        keep_single(s, name, value, &s->head->origin);
    else if (is_named(name, "sec-fetch-site"))
        keep_single(s, name, value, &s->head->fetch_site);
    else if (is_named(name, "x-request-id"))
        s->head->request_id = value;
    else if (is_named(name, "access-control-request-method"))
        s->head->is_preflight = true;
    else if (is_named(name, "expect"))
        s->head->awaits_continue = text_is(value, "100-continue");
    else if (is_from_proxy(name))
        s->head->proxy_header = key;
    else if (is_garbled(name))
        s->garbled = name;
    return MHD_YES;
}

err_code head_read(struct MHD_Connection *connection, request_head *out, err_info *err)
{
    *out = (request_head){};
    scan s = {.head = out};
    MHD_get_connection_values_n(connection, MHD_HEADER_KIND, note_header, &s);
    if (s.conflicting.data)
        return err_set(err, ERR_MALFORMED, "The header %.*s has two different values. Send it once.",
                       QUOTED(s.conflicting));
    if (s.garbled.data)
        return err_set(err, ERR_MALFORMED,
                       "The header '%.*s' is garbled. Send it on one line, with no space before the colon.",
                       QUOTED(s.garbled));
    if (s.encoding.data && s.length.data)
        return err_set(err, ERR_MALFORMED, "Send either Content-Length or Transfer-Encoding, not both.");
    if (s.encoding.data && !text_is(s.encoding, "chunked"))
        return err_set(err, ERR_MALFORMED, "Transfer-Encoding can only be 'chunked', not '%.*s'.",
                       QUOTED(s.encoding));

    int64_t size = 0;
    if (s.length.data && (!number_parse_integer(s.length, &size) || size < 0))
        return err_set(err, ERR_MALFORMED, "Content-Length must be a number of bytes, not '%.*s'.",
                       QUOTED(s.length));
    out->body_size = (size_t)size;
    return ERR_OK;
}
