/* What the text of one cell can mean. No function here takes an empty cell, which is a missing value. */
#ifndef TABLE_READ_CELL_H
#define TABLE_READ_CELL_H

#include "base/span.h"

typedef enum {
    CELL_INTEGER,
    CELL_LONG_INTEGER, /* It fits 64 bits, but a double might change it. */
    CELL_DECIMAL,
    CELL_CODE, /* Digits whose spelling a number would lose: 0042, +4930123456, or too many. */
    CELL_BOOLEAN,
    CELL_DATETIME,
    CELL_TEXT,
} cell_kind;

cell_kind cell_classify(span cell);

/* Also takes a whole number that was saved as 17850.0. */
MUST_CHECK bool cell_parse_integer(span cell, int64_t *out);

/* "true" or "false", in any case. */
MUST_CHECK bool cell_parse_boolean(span cell, int8_t *out);

/* ISO 8601: a date, then perhaps a time after a T or a space, then perhaps a zone. With no zone it is UTC.
 * Time is kept to the microsecond. */
MUST_CHECK bool cell_parse_datetime(span cell, int64_t *out);

#endif
