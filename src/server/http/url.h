/* Percent-decoding. A path is split first and decoded after, so that an id may hold a slash. */
#ifndef SERVER_HTTP_URL_H
#define SERVER_HTTP_URL_H

#include "base/arena.h"

enum { URL_MAX_SEGMENTS = 12 };

typedef struct {
    span segments[URL_MAX_SEGMENTS]; /* Each is followed by a NUL. "/" has one, which is empty. */
    size_t count;                    /* 0 for what no route can match: too deep, or not a path at all. */
} url_path;

/* Both give valid UTF-8 with no NUL, in the arena, or else ERR_MALFORMED. */
[[nodiscard]] err_code url_decode(span encoded, arena *a, span *out, err_info *err);
[[nodiscard]] err_code url_split_path(const char *path, arena *a, url_path *out, err_info *err);

#endif
