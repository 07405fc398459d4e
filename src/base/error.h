/* Errors are returned as a code, with the words for the user in an err_info. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/span.h"

/* Each code with its stable name on the wire. */
#define ERR_CODES(X)                             \
    X(ERR_OK, "ok")                              \
    X(ERR_MALFORMED, "malformed")                \
    X(ERR_UNAUTHORIZED, "unauthorized")          \
    X(ERR_FORBIDDEN, "forbidden")                \
    X(ERR_NOT_FOUND, "not_found")                \
    X(ERR_METHOD, "method_not_allowed")          \
    X(ERR_CONFLICT, "conflict")                  \
    X(ERR_TOO_LARGE, "too_large")                \
    X(ERR_UNSUPPORTED, "unsupported_media_type") \
    X(ERR_INVALID, "invalid")                    \
    X(ERR_CANCELED, "canceled")                  \
    X(ERR_NOMEM, "out_of_memory")                \
    X(ERR_UNAVAILABLE, "unavailable")            \
    X(ERR_DISK_FULL, "disk_full")                \
    X(ERR_CORRUPT, "corrupt")                    \
    X(ERR_INTERNAL, "internal")

#define ERR_ENUMERATOR(code, name) code,
typedef enum { ERR_CODES(ERR_ENUMERATOR) } err_code;
#undef ERR_ENUMERATOR

/* All text in it is valid UTF-8, whatever was formatted into it. */
typedef struct {
    err_code code;
    char detail[640]; /* Sentences that name the cause and the cure. */
    char field[128];  /* The request's field or option at fault, or "". */
    char column[128]; /* The data's column at fault, or "". */
    size_t line, row; /* From 1; 0 when they do not apply. */
} err_info;

/* Returns from the caller if `call` fails. For functions whose memory belongs to an arena. */
#define TRY(call)                   \
    do {                            \
        err_code try_code = (call); \
        if (try_code != ERR_OK)     \
            return try_code;        \
    } while (0)

/* Spreads a user's text over the two arguments of "%.*s", cut to a length that suits a message. */
#define QUOTED(text) (int)size_min((text).size, 80), (text).data

const char *err_name(err_code code);

/* Describes an error, clearing any earlier one, and returns `code`. */
err_code err_set(err_info *err, err_code code, const char *format, ...) PRINTF_LIKE(3);

/* An ERR_INVALID about one field of a request, or one column of the data. */
err_code err_field(err_info *err, const char *field, const char *format, ...) PRINTF_LIKE(3);
err_code err_column(err_info *err, const char *column, const char *format, ...) PRINTF_LIKE(3);

/* Name the place of an error that is already set, and return its code. */
err_code err_at_field(err_info *err, const char *field);
err_code err_at_column(err_info *err, const char *column);

/* An ERR_INVALID for a `name` that is no known `kind` ("option", "column"), with the nearest known one. */
err_code err_unknown(err_info *err, const char *field, const char *kind, const char *name,
                     const char *const *known, size_t known_count);

/* ERR_DISK_FULL or ERR_INTERNAL from errno, for a failure to do `what` ("write the upload"). */
err_code err_system(err_info *err, const char *what);

void err_describe_nomem(err_info *err);

/* For an allocation that failed. Inline, so that static analysis sees that it never gives ERR_OK. */
static inline err_code err_nomem(err_info *err)
{
    err_describe_nomem(err);
    return ERR_NOMEM;
}

#endif
