/* Text and JSON for tests. All memory is the test arena's. */
#ifndef TESTS_SUPPORT_DOCUMENTS_H
#define TESTS_SUPPORT_DOCUMENTS_H

#include "base/json.h"
#include "support/suite.h"

#define textf(...) arena_printf(test_arena, __VA_ARGS__)

/* With each ' turned into ", so that JSON can be read in C source. */
const char *quoted(const char *text);

/* Ends the buffer, and gives its bytes as a string. */
const char *text_of_buffer(buffer *b);
const char *text_of_file(const char *path);

/* What a shell command prints. It must succeed. */
const char *text_of_command(const char *command);

/* The value at a path such as "rows.0.id", which must exist and have that type. */
json_t *value_at(const json_t *document, const char *path);
const char *text_at(const json_t *document, const char *path);
double number_at(const json_t *document, const char *path);

/* Asserts that `actual` matches `pattern`, which is JSON in single quotes. Objects may have more members than
 * the pattern names; arrays match item by item, and numbers by value. */
#define assert_has(actual, pattern) check_has(actual, pattern, __FILE__, __LINE__)
void check_has(const json_t *actual, const char *pattern, const char *file, int line);

#define assert_contains(text, words) check_contains(text, words, __FILE__, __LINE__)
void check_contains(const char *text, const char *words, const char *file, int line);

#endif
