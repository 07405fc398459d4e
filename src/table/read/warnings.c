#include "table/read/warnings.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void warnings_add(warning_list *list, const char *format, ...)
{
    char sentence[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    text_repair(sentence);

    if (!list->sentences)
        list->sentences = json_in(list->arena, json_array());
    if (json_array_append_new(list->sentences, json_string(sentence)) != 0)
        arena_fail(list->arena);
}

err_code warnings_report(warning_list *list, json_t *description, err_info *err)
{
    if (list->sentences &&
        (json_array_extend(list->sentences, json_object_get(description, "warnings")) != 0 ||
         json_object_set(description, "warnings", list->sentences) != 0))
        return err_nomem(err);
    return arena_status(list->arena, err);
}
