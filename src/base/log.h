/* One line an event on standard error: the time, the level, the event and its fields. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include "base/span.h"

typedef enum { LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR } log_level;

/* A field is its text or, when that is null, its number. Text is quoted, so it cannot forge a line. */
typedef struct {
    const char *name, *text;
    double number;
} log_field;

/* Makes each line a JSON object. Call it before any thread starts. */
void log_use_json(bool is_json);

void log_event(log_level level, const char *event, const log_field *fields, size_t count);

#endif
