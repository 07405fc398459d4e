/* The columns that the members of nested objects become: {"a": {"b": 1}} has the column a.b. */
#ifndef TABLE_READ_JSON_NAMES_H
#define TABLE_READ_JSON_NAMES_H

#include "table/read/json_rows.h"

/* The name of the member `key` of the object named `outer`. */
[[nodiscard]] err_code json_join_names(cursor *c, span outer, span key, span *out);

/* For a null in place of the object named `outer`: makes the schema's columns within it missing. */
void json_blank_members(json_reader *r, span outer, size_t row);

/* Whether `name` is that of a member, at any depth, of the object named `outer`. */
bool json_is_within(span name, span outer);

err_code json_refuse_repeat(const field *f, err_info *err);

#endif
