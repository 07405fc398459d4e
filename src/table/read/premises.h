/* What a request says of its columns before their cells are read: its options, its form and its base. */
#ifndef TABLE_READ_PREMISES_H
#define TABLE_READ_PREMISES_H

#include "table/read.h"
#include "table/read/evidence.h"
#include "table/read/layout.h"

typedef struct {
    premises common;
    const table_binding *chosen; /* The columns whose type the user chose, or null. */
    const table_binding *base;   /* The columns of the dataset that is appended to, or null. */
} premise_book;

[[nodiscard]] err_code premises_open(const read_request *request, const layout *l, arena *a,
                                     premise_book *out, err_info *err);

/* The base's column for a name in the text, or null. */
[[nodiscard]] err_code premises_find_base(const premise_book *book, span name, const column **out,
                                          err_info *err);

/* The evidence that a column starts with when its type is inferred. */
[[nodiscard]] err_code premises_start(const premise_book *book, span name, evidence *out, err_info *err);

/* The premises of a column that is read by a schema. */
premises premises_of_column(const premise_book *book, const column *schema);

#endif
