/* Errors as RFC 9457 problems. A failed job stores one, so this is not part of the HTTP room. */
#ifndef SERVER_PROBLEM_H
#define SERVER_PROBLEM_H

#include "base/json.h"

unsigned problem_status(err_code code);

/* {"status", "title", "code", "detail"}, and "field", "column", "line" and "row" where they apply.
 * The caller owns it; null when out of memory. */
json_t *problem_new(const err_info *err);

#endif
