/* The sentences that tell the user what was skipped or guessed. One thread adds to them at a time. */
#ifndef TABLE_READ_WARNINGS_H
#define TABLE_READ_WARNINGS_H

#include "base/json.h"

/* It needs only its arena, and allocates nothing until there is a warning. */
typedef struct {
    arena *arena;
    json_t *sentences;
} warning_list;

/* A failure is left in the arena. */
void warnings_add(warning_list *list, const char *format, ...) PRINTF_LIKE(2);

/* Puts them first in the description's "warnings". */
[[nodiscard]] err_code warnings_report(warning_list *list, json_t *description, err_info *err);

#endif
