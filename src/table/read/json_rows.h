/* Splits JSON objects into cells, by key. */
#ifndef TABLE_READ_JSON_ROWS_H
#define TABLE_READ_JSON_ROWS_H

#include "table/read/fields.h"
#include "table/read/layout.h"

typedef struct member_lead member_lead;

typedef struct {
    text_form form;
    field_set *fields;
    member_lead *leads; /* What came before each value of the latest rows. It points into the view. */
    size_t lead_count, lead_capacity;
    bool has_read_row;
} json_reader;

/* Reads one object, and what parts it from the next, into the fields' cells at `row`, which must be clear. */
MUST_CHECK err_code json_read_row(json_reader *r, cursor *c, size_t row);

/* The first place in [from, end) where a row may start, or `end`. Bytes from `floor` on are readable. */
const char *json_guess_row(text_form form, const char *floor, const char *from, const char *end);

#endif
