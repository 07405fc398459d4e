/* The layout of a chunk. Counts and flags are varints; runs and reals are in packed.h and reals.h.
 *
 *   chunk   = CHUNK_MAGIC, version, rows, columns, then the hash_stable of all that in 8 bytes
 *   columns = count, then for each: name, type, flags, with FLAG_FORMAT a packed format and a caveat, cells
 *
 *   the cells of                   are
 *   integer, datetime, boolean     a run of the values
 *   float                          a run of the bit patterns
 *   number                         reals
 *   text, JSON                     entry count, run of their lengths, their bytes, and if coded a run of
 * codes list                           item count, run of the lists' lengths, columns (the one child) struct
 * columns
 *
 * Text is never compressed or split, so that a search of the stored bytes finds it. */
#ifndef TABLE_CODEC_CHUNK_H
#define TABLE_CODEC_CHUNK_H

#include "table/codec/reals.h"
#include "table/table.h"

#define CHUNK_MAGIC "KTAB"
enum { CHUNK_VERSION = 1 };
enum { FLAG_ID = 1, FLAG_OPTIONAL = 2, FLAG_CODED = 4, FLAG_FORMAT = 8, ALL_FLAGS = 15 };

/* A column of a chunk, still packed. Its runs lie within the chunk; their values are not yet checked. */
typedef struct stored_column stored_column;
struct stored_column {
    span name;
    column_type type;
    unsigned flags;
    column_format format;
    span caveat;
    size_t rows;
    packed values; /* Also the codes of text. */
    packed_reals reals;
    size_t entries; /* Of text; the items of a list. */
    packed lengths;
    span bytes;
    stored_column *children;
    size_t child_count;
};

static inline bool holds_text(column_type type)
{
    return type == COLUMN_TEXT || type == COLUMN_JSON;
}

[[nodiscard]] err_code chunk_verify(span chunk, err_info *err);

/* Describes a verified chunk as a struct whose children are its columns. The result points into the chunk. */
[[nodiscard]] err_code chunk_parse(span chunk, arena *a, stored_column *out, err_info *err);

/* Sets and gives ERR_CORRUPT. */
err_code chunk_damaged(err_info *err);

#endif
