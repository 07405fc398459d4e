/* What a dataset's description says about the values of its columns. A profile takes bounded memory, grows
 * by rows or by other profiles, and can be stored, so that an append need not read the old rows.
 * The same calls in the same order give the same profile. After an error it is fit only to be freed. */
#ifndef TABLE_PROFILE_PROFILE_H
#define TABLE_PROFILE_PROFILE_H

#include "base/json.h"
#include "table/table.h"

typedef struct profile profile;

/* The profile of no rows. It lives and grows in `a`, and borrows nothing. null when out of memory. */
[[nodiscard]] profile *profile_new(arena *a);

/* Each matches columns by name. Where types differ, integers widen to numbers and anything else to text.
 * The columns of `rows` are integer, number, boolean, text or datetime. */
[[nodiscard]] err_code profile_add(profile *p, const table *rows, err_info *err);
[[nodiscard]] err_code profile_merge(profile *p, const profile *more, err_info *err);

/* The description's "columns", in `a`, for a dataset with that schema and so many rows. */
[[nodiscard]] err_code profile_describe(const profile *p, const table *schema, size_t rows, arena *a,
                                        json_t **out, err_info *err);

/* The profile as bytes in `a`, and back. Any damage is ERR_CORRUPT. */
[[nodiscard]] err_code profile_save(const profile *p, arena *a, span *out, err_info *err);
[[nodiscard]] err_code profile_load(span saved, arena *a, profile **out, err_info *err);

#endif
