/* Adds rows to a dataset's, or takes some out. The result shares every chunk that does not change. */
#ifndef SERVER_APP_SPLICE_H
#define SERVER_APP_SPLICE_H

#include "base/dictionary.h"
#include "store/store.h"

typedef struct {
    const stored_rows *old_rows, *new_rows;
    const table *schema;      /* Wide enough for both. */
    const column *replace_by; /* Old rows that share its value with a new one are dropped. Or null. */
    team *team;
} splice;

[[nodiscard]] err_code splice_into(const splice *parts, store_stage *stage, arena *a, size_t *dropped,
                                   err_info *err);

typedef struct {
    const stored_rows *rows;
    const table *schema;
    const column *key;
    const dictionary *values; /* The rows whose key is spelled as one of these go, */
    table *removed;           /* and are pushed here, */
    column *row_numbers;      /* with their numbers from 1. */
} excision;

[[nodiscard]] err_code splice_out(const excision *cut, store_stage *stage, err_info *err);

#endif
