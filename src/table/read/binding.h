/* Matches the names in a body to the columns of a schema. */
#ifndef TABLE_READ_BINDING_H
#define TABLE_READ_BINDING_H

#include "base/dictionary.h"
#include "table/read.h"

struct table_binding {
    const table *schema;
    span *names;
    dictionary *spellings; /* The exact names, and the folded ones. */
    size_t *columns;       /* For each spelling; NOT_FOUND where several columns fold to it. */
};

/* Gives the column that `name` stands for, or NOT_FOUND. `likely` is a column to try first. */
[[nodiscard]] err_code binding_find(const table_binding *b, span name, size_t likely, size_t *out,
                                    err_info *err);

#endif
