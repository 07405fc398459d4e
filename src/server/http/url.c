#include "server/http/url.h"

#include <ctype.h>

#include "base/text.h"

static bool starts_with_escape(const char *text, size_t size)
{
    return size >= 3 && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
}

static int hex_value(char digit)
{
    return digit <= '9' ? digit - '0' : tolower((unsigned char)digit) - 'a' + 10;
}

err_code url_decode(span encoded, arena *a, span *out, err_info *err)
{
    char *text = arena_array(a, encoded.size + 1, 1);
    if (!text)
        return err_nomem(err);
    size_t size = 0;
    for (size_t i = 0; i < encoded.size; i++) {
        const char *next = encoded.data + i;
        if (*next != '%') {
            text[size++] = *next;
            continue;
        }
        if (!starts_with_escape(next, encoded.size - i))
            return err_set(err, ERR_MALFORMED,
                           "'%.*s' in the URL has a %% that two hex digits do not follow. "
                           "Write a percent sign as %%25.",
                           QUOTED(encoded));
        text[size++] = (char)(hex_value(next[1]) * 16 + hex_value(next[2]));
        i += 2;
    }
    text[size] = '\0';
    *out = (span){text, size};
    if (text_valid_prefix(*out) < size)
        return err_set(err, ERR_MALFORMED, "'%.*s' in the URL must be percent-encoded UTF-8, with no %%00.",
                       QUOTED(encoded));
    return ERR_OK;
}

err_code url_split_path(const char *path, arena *a, url_path *out, err_info *err)
{
    size_t count = 0;
    while (*path == '/' && count < URL_MAX_SEGMENTS) {
        const char *start = path + 1;
        path = strchrnul(start, '/');
        TRY(url_decode((span){start, (size_t)(path - start)}, a, &out->segments[count++], err));
    }
    out->count = *path ? 0 : count;
    return ERR_OK;
}
