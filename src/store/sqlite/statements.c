/* Prepares, binds and steps statements, and puts SQLite's failures into words. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/sqlite/driver.h"

struct db_row {
    const db_driver *driver;
    sqlite3_stmt *statement;
};

static bool is_out_of_space(sqlite3 *handle, int result)
{
    int cause = sqlite3_system_errno(handle);
    return result == SQLITE_FULL || (result == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT));
}

err_code sqlite_check(sqlite3 *handle, int result, err_info *err)
{
    if (result == SQLITE_OK || result == SQLITE_DONE)
        return ERR_OK;
    if (is_out_of_space(handle, result))
        return err_set(err, ERR_DISK_FULL,
                       "The database's disk is full. Free some space, or delete datasets or models.");
    switch (result) {
    case SQLITE_NOMEM:
        return err_nomem(err);
    case SQLITE_BUSY:
        return err_set(err, ERR_UNAVAILABLE, "Another program has locked the database. Try again shortly.");
    case SQLITE_CORRUPT:
        return err_set(err, ERR_CORRUPT, "The database file is damaged. Restore it from a backup.");
    case SQLITE_NOTADB:
        return err_set(err, ERR_INVALID, "The file '%s' is not a Kindred database. Name another with --db.",
                       sqlite3_db_filename(handle, "main"));
    default:
        return err_set(err, ERR_INTERNAL, "The database failed: %s.", sqlite3_errmsg(handle));
    }
}

err_code sqlite_script(transaction *tx, const char *script, err_info *err)
{
    return sqlite_check(tx->handle, sqlite3_exec(tx->handle, script, nullptr, nullptr, nullptr), err);
}

/* A connection's own list of its statements serves as the cache: the store has only a few dozen. */
static int prepare(sqlite3 *handle, const char *sql, sqlite3_stmt **out)
{
    for (*out = sqlite3_next_stmt(handle, nullptr); *out; *out = sqlite3_next_stmt(handle, *out))
        if (strcmp(sqlite3_sql(*out), sql) == 0)
            return SQLITE_OK;
    return sqlite3_prepare_v3(handle, sql, -1, SQLITE_PREPARE_PERSISTENT, out, nullptr);
}

static int bind_value(sqlite3_stmt *statement, int slot, db_value value)
{
    switch (value.type) {
    case DB_INTEGER:
        return sqlite3_bind_int64(statement, slot, value.integer);
    case DB_TEXT:
        return sqlite3_bind_text64(statement, slot, value.bytes.data, value.bytes.size, SQLITE_STATIC,
                                   SQLITE_UTF8);
    case DB_BYTES:
        return sqlite3_bind_blob64(statement, slot, value.bytes.data, value.bytes.size, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, slot);
    }
}

/* To SQLite "$2" is only a name, and its slot depends on where it first appears. */
static int bind_arguments(sqlite3_stmt *statement, const db_value *args)
{
    int result = SQLITE_OK;
    for (int slot = sqlite3_bind_parameter_count(statement); slot > 0 && result == SQLITE_OK; slot--) {
        long number = strtol(sqlite3_bind_parameter_name(statement, slot) + 1, nullptr, 10);
        result = bind_value(statement, slot, args[number - 1]);
    }
    return result;
}

static err_code visit_rows(sqlite3 *handle, db_row *row, db_visitor *visit, void *context, err_info *err)
{
    for (;;) {
        int result = sqlite3_step(row->statement);
        if (result != SQLITE_ROW)
            return sqlite_check(handle, result, err);
        if (visit)
            TRY(visit(context, row, err));
    }
}

err_code sqlite_each(transaction *tx, const char *sql, const db_value *args, db_visitor *visit, void *context,
                     err_info *err)
{
    db_row row = {.driver = &sqlite_driver};
    TRY(sqlite_check(tx->handle, prepare(tx->handle, sql, &row.statement), err));
    err_code code = sqlite_check(tx->handle, bind_arguments(row.statement, args), err);
    if (code == ERR_OK)
        code = visit_rows(tx->handle, &row, visit, context, err);
    sqlite3_reset(row.statement);
    sqlite3_clear_bindings(row.statement);
    return code;
}

int sqlite_row_size(db_row *row)
{
    return sqlite3_column_count(row->statement);
}

db_value sqlite_row_value(db_row *row, int cell)
{
    int type = sqlite3_column_type(row->statement, cell);
    if (type == SQLITE_NULL)
        return (db_value){.type = DB_NULL};
    if (type == SQLITE_INTEGER)
        return db_integer(sqlite3_column_int64(row->statement, cell));
    const char *data = sqlite3_column_blob(row->statement, cell);
    span bytes = {data ? data : "", (size_t)sqlite3_column_bytes(row->statement, cell)};
    return (db_value){.type = type == SQLITE_BLOB ? DB_BYTES : DB_TEXT, .bytes = bytes};
}

static err_code append_blob(sqlite3 *handle, sqlite3_blob *blob, buffer *out, err_info *err)
{
    int size = sqlite3_blob_bytes(blob);
    char *end = buffer_reserve(out, (size_t)size);
    if (!end)
        return err_nomem(err);
    TRY(sqlite_check(handle, sqlite3_blob_read(blob, end, size, 0), err));
    out->size += (size_t)size;
    return ERR_OK;
}

err_code sqlite_read_data(transaction *tx, const char *table_name, int64_t id, buffer *out, err_info *err)
{
    sqlite3_blob *blob;
    int result = sqlite3_blob_open(tx->handle, "main", table_name, "data", id, false, &blob);
    if (result == SQLITE_ERROR)
        return err_set(err, ERR_NOT_FOUND, "The database has no row %" PRId64 " in %s.", id, table_name);
    TRY(sqlite_check(tx->handle, result, err));
    err_code code = append_blob(tx->handle, blob, out, err);
    sqlite3_blob_close(blob);
    return code;
}

err_code sqlite_schema_version(transaction *tx, int64_t *out, err_info *err)
{
    return db_number(tx, "PRAGMA user_version", nullptr, out, err);
}

err_code sqlite_migrate(transaction *tx, const char *script, int64_t version, err_info *err)
{
    char set_version[64];
    snprintf(set_version, sizeof set_version, "PRAGMA user_version = %" PRId64, version);
    TRY(sqlite_script(tx, script, err));
    return sqlite_script(tx, set_version, err);
}
