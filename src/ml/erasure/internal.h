/* The steps of ml_erase. */
#ifndef ML_ERASURE_INTERNAL_H
#define ML_ERASURE_INTERNAL_H

#include "ml/erasure/erasing.h"

static inline bool is_table_of_rows(const named_table *t)
{
    return t->name[0] != '_' && strcmp(t->table->columns[0]->name, "id") == 0;
}

/* Whether `names`, a name or a list of them as a spec may spell them, has that column's. */
bool erasure_names_column(const json_t *names, const char *column_name);

/* Drops the people from the public table of rows and from the projection. */
[[nodiscard]] err_code erasure_drop_people(ml_erasing *e, const ml_erasure *request, ml_erased *out,
                                           err_info *err);

[[nodiscard]] err_code erasure_find_secrets(ml_erasing *e, const ml_erasure *request, err_info *err);
void erasure_blot_secrets(ml_erasing *e);

#endif
