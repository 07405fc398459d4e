/* Splits JSON objects into cells, by key. */
#ifndef TABLE_READ_JSON_ROWS_H
#define TABLE_READ_JSON_ROWS_H

#include "table/read/fields.h"
#include "table/read/layout.h"

typedef struct member_lead member_lead;

/* What came before each value of an object in the latest rows. It points into the view. */
typedef struct {
    member_lead *items;
    size_t count, capacity;
} lead_list;

typedef struct {
    text_form form;
    bool has_features;
    field_set *fields;
    lead_list leads;
    bool has_read_row;
    bool is_flat; /* The schema is known to have no name with a dot. */
} json_reader;

/* Reads the object at the cursor into the cells at `row`. A member b of a member a goes to the field a.b. */
[[nodiscard]] err_code json_read_members(json_reader *r, cursor *c, size_t row);

/* Reads one object, and what parts it from the next, into the fields' cells at `row`, which must be clear. */
[[nodiscard]] err_code json_read_row(json_reader *r, cursor *c, size_t row);

/* The first place in [from, end) where a row may start, or `end`. Bytes from `floor` on are readable. */
const char *json_guess_row(text_form form, const char *floor, const char *from, const char *end);

#endif
