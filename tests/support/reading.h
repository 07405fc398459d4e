/* Runs the table readers on text in memory, and spells their results so that tests can compare strings. */
#ifndef TESTS_SUPPORT_READING_H
#define TESTS_SUPPORT_READING_H

#include "table/read.h"

/* Zeroed: generous limits, one thread and the default blocks. */
typedef struct {
    read_options options;
    read_limits limits;
    const char *content_type;
    const table *base;
    size_t threads, block_bytes;
    bool is_on_disk;
    size_t sink_room; /* If not 0, the sink is full after this many chunks. */
} read_setup;

typedef struct {
    table_summary summary;
    table *rows; /* Decoded from the chunks that the sink was left with. */
    size_t chunks, restarts;
} uploaded;

[[nodiscard]] err_code upload_text(span text, read_setup setup, arena *a, uploaded *out, err_info *err);
[[nodiscard]] err_code read_text(span text, const table *schema, read_setup setup, arena *a, table **out,
                                 err_info *err);

/* As "a:integer|b:text\n1|x\n2|\n", in the test's arena. */
const char *spell_table(const table *t);

#endif
