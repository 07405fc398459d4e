#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/mem.h"
#include "base/text.h"

enum { LISTED_NAMES = 8 };

const char *err_name(err_code code)
{
#define ERR_NAME(code, name) name,
    static const char *const names[] = {ERR_CODES(ERR_NAME)};
#undef ERR_NAME
    return names[code];
}

__attribute__((format(printf, 3, 0))) static void describe(err_info *err, err_code code, const char *format,
                                                           va_list arguments)
{
    /* Built aside, since an argument may be the detail that this one replaces. */
    err_info described = {.code = code};
    vsnprintf(described.detail, sizeof described.detail, format, arguments);
    text_repair(described.detail);
    *err = described;
}

err_code err_set(err_info *err, err_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(err, code, format, arguments);
    va_end(arguments);
    return code;
}

err_code err_field(err_info *err, const char *field, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(err, ERR_INVALID, format, arguments);
    va_end(arguments);
    return err_at_field(err, field);
}

err_code err_column(err_info *err, const char *column, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(err, ERR_INVALID, format, arguments);
    va_end(arguments);
    return err_at_column(err, column);
}

err_code err_at_field(err_info *err, const char *field)
{
    snprintf(err->field, sizeof err->field, "%s", field);
    text_repair(err->field);
    return err->code;
}

err_code err_at_column(err_info *err, const char *column)
{
    snprintf(err->column, sizeof err->column, "%s", column);
    text_repair(err->column);
    return err->code;
}

err_code err_unknown(err_info *err, const char *field, const char *kind, const char *name,
                     const char *const *known, size_t known_count)
{
    const char *nearest = text_nearest(name, known, known_count);
    if (!nearest)
        return err_field(err, field, "There is no %s '%.80s'; none is taken here.", kind, name);

    /* The nearest name may not be near, so a short list is also given whole. */
    char all[LISTED_NAMES * 48] = "";
    for (size_t i = 0, used = 0; known_count > 1 && known_count <= LISTED_NAMES && i < known_count; i++)
        used += (size_t)snprintf(all + used, sizeof all - used, "%s%.24s%s", i == 0 ? " There are: " : ", ",
                                 known[i], i + 1 == known_count ? "." : "");
    return err_field(err, field, "There is no %s '%.80s'. Did you mean '%.80s'?%s", kind, name, nearest, all);
}

err_code err_system(err_info *err, const char *what)
{
    int cause = errno;
    char text[128];
    err_code code = cause == ENOSPC || cause == EDQUOT ? ERR_DISK_FULL : ERR_INTERNAL;
    return err_set(err, code, "Could not %s: %s.", what, strerror_r(cause, text, sizeof text));
}

void err_describe_nomem(err_info *err)
{
    err_set(err, ERR_NOMEM,
            "There is not enough memory for this: the server would need at least %zu MiB, and the limit is "
            "%zu. Use fewer rows or columns, or raise --memory-limit.",
            size_max(mem_last_wanted(), mem_limit()) / MIB(1) + 1, mem_limit() / MIB(1));
}
