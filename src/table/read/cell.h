/* What the text of one cell can mean. */
#ifndef TABLE_READ_CELL_H
#define TABLE_READ_CELL_H

#include "base/span.h"

/* Whether a trimmed cell stands for a missing value among numbers, booleans or dates. It may be empty. */
bool cell_is_missing(span cell);

/* "true" or "false", in any case. */
[[nodiscard]] bool cell_parse_boolean(span cell, int8_t *out);

/* ISO 8601: a date, then perhaps a time after a T or a space, then perhaps a zone. With no zone it is UTC.
 * Time is kept to the microsecond. */
[[nodiscard]] bool cell_parse_datetime(span cell, int64_t *out);

#endif
