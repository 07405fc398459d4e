/* What jansson lacks. It serves specs, reports and errors; rows go through src/table. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <jansson.h>

#include "base/arena.h"
#include "base/buffer.h"

/* Hands the caller's reference to the arena, as arena_adopt does. */
json_t *json_in(arena *a, json_t *value);

/* A number, or null where JSON has none (NaN, infinity). */
json_t *json_number_or_null(double value);

/* Each adds to a container and gives it back, taking over both references. On failure, or given the null of
 * an earlier one, it releases both and gives null, so a run of them needs one check at its end. */
[[nodiscard]] json_t *json_with(json_t *object, const char *key, json_t *value);
[[nodiscard]] json_t *json_with_item(json_t *array, json_t *item);

/* RFC 3339 text. */
json_t *json_instant(int64_t instant);

/* Parses one document into the arena. Repeated keys are ERR_MALFORMED, like any syntax error. */
[[nodiscard]] err_code json_parse(span text, arena *a, json_t **out, err_info *err);

/* Appends compact JSON, with reals at their shortest: jansson would print 0.1 with 17 digits. */
void json_write(const json_t *value, buffer *out);

/* The same as a string in the arena, or null. */
[[nodiscard]] char *json_text(arena *a, const json_t *value);

/* Refuses the first key of `object` that is not `known`, as err_unknown does. */
[[nodiscard]] err_code json_check_keys(const json_t *object, const char *kind, const char *const *known,
                                       size_t known_count, err_info *err);

#endif
