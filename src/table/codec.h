/* Tables as stored bytes. A chunk holds a run of rows, describes its own columns and has a checksum. */
#ifndef TABLE_CODEC_H
#define TABLE_CODEC_H

#include "base/buffer.h"
#include "base/team.h"
#include "table/table.h"

/* How many of the rows from `first` make a chunk of a good size. */
size_t table_chunk_rows(const table *t, size_t first);

/* Appends one chunk. With a count of 0 it is the schema. Threads may encode one table at once. */
[[nodiscard]] err_code table_encode(const table *t, size_t first, size_t count, buffer *out, err_info *err);

/* One chunk as a table of its own columns. Any damage is ERR_CORRUPT. */
[[nodiscard]] err_code table_decode(span chunk, arena *a, table **out, err_info *err);

/* Joins chunks into one table of `rows` rows with the columns of `schema`, matched by name. Other columns
 * are skipped, absent ones are missing, and a narrower type is widened (integer to number, any to text). */
typedef struct table_decoder table_decoder;
[[nodiscard]] table_decoder *table_decoder_new(arena *a, const table *schema, size_t rows);

/* Takes the next chunks, in order, and keeps no pointer into them. */
[[nodiscard]] err_code table_decoder_add(table_decoder *d, const span *chunks, size_t count, team *t,
                                         err_info *err);
[[nodiscard]] err_code table_decoder_finish(table_decoder *d, table **out, err_info *err);

#endif
