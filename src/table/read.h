/* Turns a body of CSV, JSON or NDJSON into a table: an upload by inferring types, a prediction by a schema.
 */
#ifndef TABLE_READ_H
#define TABLE_READ_H

#include "base/json.h"
#include "base/spool.h"
#include "base/team.h"
#include "table/table.h"

/* Past any of these a read is ERR_TOO_LARGE, with the name of the setting. */
typedef struct {
    size_t rows;
    const char *rows_setting; /* "--max-rows" or "--max-predict-rows". */
    size_t columns;           /* "--max-columns". */
    size_t cell_bytes;        /* "--max-cell-size". */
} read_limits;

typedef struct {
    const spool *body;
    read_limits limits;
    team *team;
    size_t
        block_bytes; /* How much text a thread reads at a time; 0 for the default. No result depends on it. */
} read_request;

/* Takes an upload's chunks in order, one call at a time, from any of the team's threads. */
typedef struct {
    void *context;
    err_code (*put)(void *context, span chunk, size_t rows, err_info *err);

    /* Forgets the chunks so far: a late value changed a column's type, and they are coming again. */
    err_code (*restart)(void *context, err_info *err);
} chunk_sink;

/* What is known of a dataset apart from its rows. */
typedef struct {
    size_t rows;
    const table *schema;
    json_t *description; /* {"rows", "columns": [{"name", "type", "missing", ...}], "warnings"}. */
} table_summary;

/* Reads a body of any size in bounded memory, with types that fit every row. No rows is ERR_INVALID. */
MUST_CHECK err_code table_ingest(const read_request *request, chunk_sink sink, arena *a, table_summary *out,
                                 err_info *err);

/* A schema prepared for reading many small bodies fast. Threads may share it. */
typedef struct table_binding table_binding;

/* Borrows `schema`, whose columns are integer, number, boolean, text or datetime. NULL when out of memory. */
MUST_CHECK table_binding *table_binding_new(arena *a, const table *schema);

/* Reads one JSON object, or rows in any form, into the schema's columns, matched by name without regard
 * to case or outer spaces; others are ignored. A value of the wrong type is ERR_INVALID, and so is an absent
 * column unless it is `optional`. An optional column that no row has is left out of the result.
 * A text column takes any scalar as it is spelled. The result borrows the schema's names. */
MUST_CHECK err_code table_read(const read_request *request, const table_binding *binding, arena *a,
                               table **out, err_info *err);

#endif
