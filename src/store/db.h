/* The driver: all that the store asks of a database. Statements are plain SQL with $1, $2... for their
 * arguments. Any thread may begin a transaction, and holds one at a time. */
#ifndef STORE_DB_H
#define STORE_DB_H

#include "base/arena.h"
#include "base/buffer.h"

typedef struct db db;
typedef struct transaction transaction;
typedef struct db_row db_row;

/* Whether it is a PostgreSQL address, and not a file's path. */
bool db_location_is_shared(const char *location);

/* Creates the database if need be. Refuses one that is not Kindred's or that another process serves. */
[[nodiscard]] err_code db_open(const char *location, db **out, err_info *err);
void db_close(db *d);

/* Does one short step of housekeeping if the database is quiet, and says whether there may be more. */
[[nodiscard]] err_code db_tidy(db *d, bool *more, err_info *err);

/* Has the coming housekeeping give back all free space, and with it the bytes of what was deleted. */
void db_shrink_soon(db *d);

/* Gives an open file with no name: a copy of the database, on which `script` has been run. */
[[nodiscard]] err_code db_copy(db *d, const char *script, int *file, err_info *err);

/* Transactions. */

typedef enum {
    DB_READ,           /* Sees one snapshot, and waits for no writer. */
    DB_WRITE,          /* Survives a power cut, and so do all the writes before it. */
    DB_WRITE_UNSYNCED, /* Survives the death of the process. */
    DB_WRITE_APART,    /* The same, but need not take its turn with other writes: it locks only its rows. */
} db_access;

[[nodiscard]] err_code db_begin(db *d, db_access access, transaction **out, err_info *err);

/* Commits if `outcome` is ERR_OK, and otherwise rolls back and gives `outcome`. */
[[nodiscard]] err_code db_end(transaction *tx, err_code outcome, err_info *err);

/* Before a write that makes the database grow: ERR_DISK_FULL if that would touch the disk's reserve. */
[[nodiscard]] err_code db_check_room(transaction *tx, size_t bytes, err_info *err);

/* The database's time, which all replicas agree on. */
[[nodiscard]] err_code db_now(transaction *tx, int64_t *out, err_info *err);

/* Tells the replicas that listen, at the commit. A listener hears null when it may have missed something. */
typedef void db_hearer(void *context, const char *topic);
[[nodiscard]] err_code db_notify(transaction *tx, const char *topic, err_info *err);
[[nodiscard]] err_code db_listen(db *d, int milliseconds, db_hearer *hear, void *context, err_info *err);

/* Statements. */

/* Ends a SELECT that locks its rows and passes over those that are locked. To SQLite it is a comment. */
#define DB_SKIP_LOCKED " /* skip locked */"

/* An argument. Bytes are borrowed until the call returns. */
typedef struct {
    enum { DB_NULL, DB_INTEGER, DB_TEXT, DB_BYTES } type;
    int64_t integer;
    span bytes;
} db_value;

/* The arguments of a statement. One that takes none is given null. */
#define ARGS(...) ((const db_value[]){__VA_ARGS__})

static inline db_value db_integer(int64_t value)
{
    return (db_value){.type = DB_INTEGER, .integer = value};
}

static inline db_value db_text(const char *text)
{
    return text ? (db_value){.type = DB_TEXT, .bytes = span_of(text)} : (db_value){.type = DB_NULL};
}

static inline db_value db_bytes(span bytes)
{
    return (db_value){.type = DB_BYTES, .bytes = bytes};
}

/* Runs one statement, which stays prepared, and gives each of its rows to `visit` unless that is null.
 * A row is valid until `visit` returns. */
typedef err_code db_visitor(void *context, db_row *row, err_info *err);
[[nodiscard]] err_code db_each(transaction *tx, const char *sql, const db_value *args, db_visitor *visit,
                               void *context, err_info *err);

/* Cells, counted from 0. A NULL gives INT64_MIN, or bytes whose data is null. */
int db_row_size(db_row *row);
db_value db_row_value(db_row *row, int cell);
int64_t db_row_integer(db_row *row, int cell);
span db_row_bytes(db_row *row, int cell);

/* Appends the `data` of the row `id` of `table_name`, with no copy on the way; or gives ERR_NOT_FOUND. */
[[nodiscard]] err_code db_read_data(transaction *tx, const char *table_name, int64_t id, buffer *out,
                                    err_info *err);

/* For migrations: how many have been applied, and one more, which may hold many statements. */
[[nodiscard]] err_code db_schema_version(transaction *tx, int64_t *out, err_info *err);
[[nodiscard]] err_code db_migrate(transaction *tx, const char *script, int64_t version, err_info *err);

/* Short forms of db_each, the same for every driver. */

[[nodiscard]] err_code db_run(transaction *tx, const char *sql, const db_value *args, err_info *err);

/* The first cell of the last row; 0 if there is no row. */
[[nodiscard]] err_code db_number(transaction *tx, const char *sql, const db_value *args, int64_t *out,
                                 err_info *err);

/* How many rows it gives. */
[[nodiscard]] err_code db_count(transaction *tx, const char *sql, const db_value *args, size_t *out,
                                err_info *err);

/* An array with an item for each row. The caller sets the first three fields. */
typedef struct {
    arena *arena;
    size_t item_size;
    void (*read)(db_row *row, arena *a, void *item); /* Leaves a failure to allocate in the arena. */
    void *items;
    size_t count, capacity;
} db_list;
[[nodiscard]] err_code db_collect(transaction *tx, const char *sql, const db_value *args, db_list *list,
                                  err_info *err);

/* A copy of a cell; null for a NULL. */
const char *db_row_string(db_row *row, int cell, arena *a);

#endif
