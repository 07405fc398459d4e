/* Prepares and runs statements, with values in binary both ways, and puts PostgreSQL's failures
 * into words. */
#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/postgres/driver.h"

/* The types' numbers, which are the same in every release. */
enum { OID_BYTEA = 17, OID_INT8 = 20, OID_INT4 = 23, OID_TEXT = 25 };
enum { BINARY = 1, MAX_ARGUMENTS = 32, NAME_SIZE = 24 };

struct db_row {
    const db_driver *driver;
    const PGresult *result; /* Of one row. */
};

/* libpq's own words name hosts and users, which a caller has no need to know. */
err_code postgres_lost(err_info *err)
{
    return err_set(err, ERR_UNAVAILABLE, "The database cannot be reached. Try again shortly.");
}

static bool is_in_class(const char *state, const char *prefix)
{
    return strncmp(state, prefix, strlen(prefix)) == 0;
}

static err_code check(transaction *tx, const PGresult *result, err_info *err)
{
    ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_SINGLE_TUPLE)
        return ERR_OK;
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (!state || PQstatus(tx->handle) != CONNECTION_OK || is_in_class(state, "08") ||
        is_in_class(state, "57") || is_in_class(state, "25"))
        return postgres_lost(err);
    if (is_in_class(state, "53100"))
        return err_set(err, ERR_DISK_FULL,
                       "The database's disk is full. Free some space, or delete datasets or models.");
    if (is_in_class(state, "53") || is_in_class(state, "55P03") || is_in_class(state, "40"))
        return err_set(err, ERR_UNAVAILABLE, "The database is too busy. Try again shortly.");
    if (is_in_class(state, "23503")) /* A chunk that was to be shared has just been swept away. */
        return err_set(err, ERR_CONFLICT, "The data was replaced or deleted while it was in use. Try again.");
    return err_set(err, ERR_INTERNAL, "The database failed: %s.",
                   PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
}

static err_code conclude(transaction *tx, PGresult *result, err_info *err)
{
    err_code code = check(tx, result, err);
    PQclear(result);
    return code;
}

err_code postgres_script(transaction *tx, const char *script, err_info *err)
{
    return conclude(tx, PQexec(tx->handle, script), err);
}

/* Where the store's SQL and PostgreSQL's differ. Text is sorted by its bytes, as on SQLite. */
static const name_value dialect[] = {
    {DB_SKIP_LOCKED, " FOR UPDATE SKIP LOCKED"},
    {" INTEGER", " BIGINT"},
    {" BLOB", " BYTEA"},
    {" TEXT", " TEXT COLLATE \"C\""},
};

static buffer translate(const char *sql)
{
    buffer out = {};
    while (*sql) {
        const name_value *word = dialect;
        while (word < dialect + COUNT_OF(dialect) && strncmp(sql, word->name, strlen(word->name)) != 0)
            word++;
        if (word < dialect + COUNT_OF(dialect)) {
            buffer_append_string(&out, word->value);
            sql += strlen(word->name);
        } else {
            buffer_append_char(&out, *sql++);
        }
    }
    buffer_append_char(&out, '\0');
    return out;
}

typedef struct {
    int count;
    Oid types[MAX_ARGUMENTS]; /* 0 leaves a NULL's to the server. */
    const char *values[MAX_ARGUMENTS];
    int sizes[MAX_ARGUMENTS], formats[MAX_ARGUMENTS];
    uint64_t integers[MAX_ARGUMENTS];
} arguments;

static void bind_arguments(const char *sql, const db_value *args, arguments *out)
{
    static const Oid types[] = {
        [DB_NULL] = 0, [DB_INTEGER] = OID_INT8, [DB_TEXT] = OID_TEXT, [DB_BYTES] = OID_BYTEA};
    out->count = 0;
    for (const char *mark = strchr(sql, '$'); mark; mark = strchr(mark + 1, '$'))
        out->count =
            (int)size_max((size_t)out->count, size_min(strtoul(mark + 1, nullptr, 10), MAX_ARGUMENTS));
    for (int i = 0; i < out->count; i++) {
        out->integers[i] = htobe64((uint64_t)args[i].integer);
        span bytes = args[i].type == DB_INTEGER ? (span){(const char *)&out->integers[i], sizeof(int64_t)}
                                                : args[i].bytes;
        out->types[i] = types[args[i].type];
        out->values[i] = bytes.data;
        out->sizes[i] = (int)bytes.size;
        out->formats[i] = BINARY;
    }
}

static err_code prepare(transaction *tx, const char *sql, const arguments *bound, char name[NAME_SIZE],
                        err_info *err)
{
    size_t number = dictionary_find(tx->statements, span_of(sql));
    snprintf(name, NAME_SIZE, "s%zu", number != NOT_FOUND ? number : dictionary_count(tx->statements));
    if (number != NOT_FOUND)
        return ERR_OK;
    buffer text = translate(sql);
    err_code code = buffer_status(&text, err);
    if (code == ERR_OK)
        code = conclude(tx, PQprepare(tx->handle, name, text.data, bound->count, bound->types), err);
    buffer_destroy(&text);
    TRY(code);
    return dictionary_add(tx->statements, span_of(sql)) != NOT_FOUND ? ERR_OK : err_nomem(err);
}

/* Rows come one at a time, or libpq would hold them all. After a failure the rest are still read off. */
err_code postgres_each(transaction *tx, const char *sql, const db_value *args, db_visitor *visit,
                       void *context, err_info *err)
{
    arguments bound;
    char name[NAME_SIZE];
    bind_arguments(sql, args, &bound);
    TRY(prepare(tx, sql, &bound, name, err));
    if (!PQsendQueryPrepared(tx->handle, name, bound.count, bound.values, bound.sizes, bound.formats, BINARY))
        return postgres_lost(err);
    PQsetSingleRowMode(tx->handle);
    err_code code = ERR_OK;
    for (PGresult *result; (result = PQgetResult(tx->handle)); PQclear(result)) {
        if (code == ERR_OK)
            code = check(tx, result, err);
        if (code == ERR_OK && visit && PQntuples(result) > 0)
            code = visit(context, &(db_row){tx->driver, result}, err);
    }
    return code;
}

int postgres_row_size(db_row *row)
{
    return PQnfields(row->result);
}

db_value postgres_row_value(db_row *row, int cell)
{
    if (PQgetisnull(row->result, 0, cell))
        return (db_value){.type = DB_NULL};
    span bytes = {PQgetvalue(row->result, 0, cell), (size_t)PQgetlength(row->result, 0, cell)};
    Oid type = PQftype(row->result, cell);
    if (type != OID_INT8 && type != OID_INT4)
        return (db_value){.type = type == OID_BYTEA ? DB_BYTES : DB_TEXT, .bytes = bytes};
    uint64_t bits = 0;
    memcpy(&bits, bytes.data, size_min(bytes.size, sizeof bits));
    return db_integer(type == OID_INT8 ? (int64_t)be64toh(bits) : (int32_t)(be64toh(bits) >> 32));
}

typedef struct {
    buffer *out;
    bool found;
} data_search;

static err_code append_data(void *context, db_row *row, err_info *err)
{
    data_search *search = context;
    span data = db_row_bytes(row, 0);
    search->found = true;
    buffer_append(search->out, data.data, data.size);
    return buffer_status(search->out, err);
}

err_code postgres_read_data(transaction *tx, const char *table_name, int64_t id, buffer *out, err_info *err)
{
    char sql[128];
    data_search search = {out, false};
    snprintf(sql, sizeof sql, "SELECT data FROM %s WHERE id = $1", table_name);
    TRY(postgres_each(tx, sql, ARGS(db_integer(id)), append_data, &search, err));
    return search.found
               ? ERR_OK
               : err_set(err, ERR_NOT_FOUND, "The database has no row %" PRId64 " in %s.", id, table_name);
}

err_code postgres_schema_version(transaction *tx, int64_t *out, err_info *err)
{
    TRY(postgres_script(tx, "CREATE TABLE IF NOT EXISTS kindred_migrations (version BIGINT PRIMARY KEY)",
                        err));
    return db_number(tx, "SELECT coalesce(max(version), 0) FROM kindred_migrations", nullptr, out, err);
}

/* Chunks are packed already, and trying to compress them would only cost time. */
err_code postgres_migrate(transaction *tx, const char *script, int64_t version, err_info *err)
{
    buffer text = translate(script);
    err_code code = buffer_status(&text, err);
    if (code == ERR_OK)
        code = postgres_script(tx, text.data, err);
    buffer_destroy(&text);
    TRY(code);
    TRY(postgres_script(tx, "ALTER TABLE chunks ALTER data SET STORAGE EXTERNAL", err));
    return db_run(tx, "INSERT INTO kindred_migrations (version) VALUES ($1)", ARGS(db_integer(version)), err);
}
