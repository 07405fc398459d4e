/* What the head of a text says about the rest: its form, and where its rows start. */
#ifndef TABLE_READ_LAYOUT_H
#define TABLE_READ_LAYOUT_H

#include "table/read/csv_dialect.h"
#include "table/read/source.h"

typedef enum {
    FORM_CSV,
    FORM_JSON_ARRAY,   /* [{...}, {...}] */
    FORM_JSON_WRAPPED, /* {"rows": [{...}, {...}]}, or a FeatureCollection. */
    FORM_JSON_LINES,   /* Objects one after another, or just one. */
} text_form;

typedef struct {
    text_form form;
    bool has_features; /* The rows are GeoJSON Features. */
    size_t first_row;  /* An offset in the text; its size if there are no rows. */
    csv_dialect csv;
} layout;

/* Goes by the bytes alone. A text of nothing but white space is ERR_INVALID.
 * It shortens `text` by any footer. */
[[nodiscard]] err_code layout_detect(source *text, const read_limits *limits, const csv_context *context,
                                     arena *a, layout *out, err_info *err);

/* Reads what comes before the rows, and leaves the cursor at the first. */
[[nodiscard]] err_code json_read_opening(cursor *c, layout *out);

/* Reads what follows a row's object, up to the next row or the end of the text. */
[[nodiscard]] err_code json_read_separator(cursor *c, text_form form);

#endif
