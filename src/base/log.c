#include "base/log.h"

#include <stdio.h>

#include "base/instant.h"
#include "base/number.h"
#include "base/text.h"

static bool writes_json;

void log_use_json(bool is_json)
{
    writes_json = is_json;
}

void log_event(log_level level, const char *event, const log_field *fields, size_t count)
{
    static const char *const level_names[] = {"info", "warning", "error"};
    char scratch[NUMBER_TEXT_MAX];
    buffer line = {};
    int time_size = (int)instant_format(instant_now() / 1000 * 1000, scratch);
    buffer_printf(&line, writes_json ? "{\"time\":\"%.*s\",\"level\":\"%s\",\"event\":\"%s\"" : "%.*s %s %s",
                  time_size, scratch, level_names[level], event);
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&line, writes_json ? ",\"%s\":" : " %s=", fields[i].name);
        if (fields[i].text)
            text_append_json(span_of(fields[i].text), &line);
        else
            buffer_append(&line, scratch, number_format_double(fields[i].number, scratch));
    }
    buffer_append_string(&line, writes_json ? "}\n" : "\n");

    if (line.failed)
        fprintf(stderr, writes_json ? "{\"level\":\"%s\",\"event\":\"%s\"}\n" : "%s %s\n", level_names[level],
                event);
    else
        fwrite(line.data, 1, line.size, stderr);
    buffer_destroy(&line);
}
