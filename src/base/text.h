/* UTF-8 text. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buffer.h"

/* The length of the longest prefix that is valid UTF-8 and holds no NUL. */
size_t text_valid_prefix(span text);

/* Replaces each byte of `string` that is not valid UTF-8 with '?'. */
void text_repair(char *string);

/* Without the ASCII white space and no-break spaces at its ends. */
span text_trim(span text);

/* Whether `text` is the ASCII `word`, in any case. */
bool text_is(span text, const char *word);

/* Appends the form in which texts that differ only in case, outer spaces or Unicode form are equal. */
void text_fold(span text, buffer *out);

/* Appends `text` as a JSON string, with its quotes. */
void text_append_json(span text, buffer *out);

/* The value of the option with that name, or null. */
const char *option_find(const name_value *options, size_t count, const char *name);

/* A query option that is "true", "false" or, meaning true, empty. */
[[nodiscard]] err_code option_read_flag(name_value option, bool *out, err_info *err);

/* The candidate that the fewest edits turn `name` into, ignoring case; null if there are none. */
const char *text_nearest(const char *name, const char *const *candidates, size_t count);

#endif
