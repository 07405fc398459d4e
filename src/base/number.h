/* Numbers to and from text: exact, fast and free of the locale. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/span.h"

/* The room that a number_format function may write to. None of them adds a NUL. */
enum { NUMBER_TEXT_MAX = 48 };

/* Each gives the length written. Reals are finite and get the shortest text that reads back the same,
 * in JSON's syntax, with no ".0" after a whole number. */
size_t number_format_integer(int64_t value, char *out);
size_t number_format_double(double value, char *out);
size_t number_format_float(float value, char *out);

/* The double nearest to digits x 10^exponent: infinity when that is too large. */
double number_from_decimal(uint64_t digits, int exponent);

/* The whole of `text` must be [+-]digits, within range. */
[[nodiscard]] bool number_parse_integer(span text, int64_t *out);

/* The same, but only as number_format_integer spells it: as ids, 042 and +42 are not 42. */
[[nodiscard]] bool number_parse_canonical(span text, int64_t *out);

/* The whole of `text` must be [+-]digits[.digits][e[+-]digits], with a finite value. The digits on one
 * side of the point may be absent. */
[[nodiscard]] bool number_parse_double(span text, double *out);

#endif
