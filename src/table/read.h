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
    size_t text_bytes;        /* Of the body once it is unpacked. */
    const char *text_setting; /* "--max-upload-size" or "--max-predict-size". */
} read_limits;

typedef enum { HEADER_GUESSED, HEADER_PRESENT, HEADER_ABSENT } header_option;

/* A type that the user chose for a column. */
typedef struct {
    const char *name;
    column_type type;
} chosen_type;

/* What the user says of a body. Whatever is zero is guessed. */
typedef struct {
    char delimiter; /* A space stands for any run of spaces. */
    char decimal;   /* '.' or ','. */
    date_order date_order;
    header_option header;
    bool has_skip;
    size_t skip; /* Lines before the header, or before the rows if there is none. */
    const char *charset;
    const chosen_type *types;
    size_t type_count;
} read_options;

/* The query options that read_options_parse knows, for a route's list. */
#define READ_OPTION_NAMES "delimiter", "decimal", "header", "skip", "charset", "date_order"
#define TYPE_OPTION_PREFIX "type."

/* Borrows `options`, and leaves alone those that it does not know. */
[[nodiscard]] err_code read_options_parse(const name_value *options, size_t count, arena *a,
                                          read_options *out, err_info *err);

typedef struct {
    const spool *body;
    const char *content_type; /* Or null. It matters only to a multipart body. */
    read_options options;
    read_limits limits;
    team *team;

    /* For table_ingest, or null: the schema of the dataset that the rows are appended to. Names are matched
     * to its own without regard to case or outer spaces, and cells are read in its formats. The summary's
     * schema is then this one, widened to fit the new rows too, followed by any new columns. */
    const table *base;

    /* How much text a thread reads at a time; 0 for the default. No result depends on it. */
    size_t block_bytes;
} read_request;

/* Whether the body is its own text, in memory, so that its size tells what reading it will cost. */
bool read_request_is_plain(const read_request *request);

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
    span profile;        /* For profile_load. */
} table_summary;

/* Reads a body of any size in bounded memory, with types that fit every row. No rows is ERR_INVALID. */
[[nodiscard]] err_code table_ingest(const read_request *request, chunk_sink sink, arena *a,
                                    table_summary *out, err_info *err);

/* A hash of the body's text, which is the same however often, and in whatever way, it is packed. */
[[nodiscard]] err_code table_digest(const read_request *request, uint64_t *out, err_info *err);

/* A schema prepared for reading many small bodies fast. Threads may share it. */
typedef struct table_binding table_binding;

/* Borrows `schema`, whose columns are integer, number, boolean, text or datetime. null when out of memory. */
[[nodiscard]] table_binding *table_binding_new(arena *a, const table *schema);

/* Reads one JSON object, or rows in any form, into the schema's columns, matched by name without regard
 * to case or outer spaces; others are ignored. A value of the wrong type is ERR_INVALID, and so is an absent
 * column unless it is `optional`. An optional column that no row has is left out of the result.
 * A text column takes any scalar as it is spelled. The result borrows the schema's names. */
[[nodiscard]] err_code table_read(const read_request *request, const table_binding *binding, arena *a,
                                  table **out, err_info *err);

#endif
