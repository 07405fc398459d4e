#include "support/database.h"

#include <libpq-fe.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/store.h"
#include "support/documents.h"

enum { OID_BYTEA = 17 };

static const char *cluster()
{
    return getenv("KINDRED_TEST_POSTGRES");
}

bool on_postgres()
{
    return cluster() != nullptr;
}

/* Sessions are named after their schema, so that one test's can be told from another's. */
const char *database_new(const char *directory)
{
    static int count;
    if (!on_postgres())
        return textf("%s/kindred.db", directory);
    const char *name = textf("test_%d_%d", getpid(), count++);
    const char *location =
        textf("%s/postgres?application_name=%s&options=-csearch_path%%3D%s", cluster(), name, name);
    database_text(location, textf("DROP SCHEMA IF EXISTS %s CASCADE; CREATE SCHEMA %s", name, name));
    return location;
}

static const char *ask_postgres(const char *location, const char *sql)
{
    const char *names[] = {"dbname", "application_name", nullptr},
               *values[] = {location, "onlooker", nullptr};
    PGconn *handle = PQconnectdbParams(names, values, true);
    PQclear(PQexec(handle, "SET client_min_messages = error"));
    PGresult *result = PQexec(handle, sql);
    ExecStatusType status = PQresultStatus(result);
    ck_assert_msg(status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK, "%s: %s", sql,
                  PQerrorMessage(handle));
    int rows = PQntuples(result);
    const char *text = textf("%s", rows > 0 ? PQgetvalue(result, rows - 1, 0) : "");
    if (rows > 0 && PQftype(result, 0) == OID_BYTEA) {
        size_t size;
        unsigned char *bytes = PQunescapeBytea((const unsigned char *)text, &size);
        text = textf("%.*s", (int)size, bytes);
        PQfreemem(bytes);
    }
    PQclear(result);
    PQfinish(handle);
    return text;
}

static int keep_text(void *context, [[maybe_unused]] int count, char **cells, [[maybe_unused]] char **names)
{
    *(const char **)context = textf("%s", cells[0] ? cells[0] : "");
    return 0;
}

static const char *ask_sqlite(const char *path, const char *sql)
{
    sqlite3 *handle;
    const char *text = "";
    ck_assert_int_eq(sqlite3_open(path, &handle), SQLITE_OK);
    sqlite3_busy_timeout(handle, 5000);
    int result = sqlite3_exec(handle, sql, keep_text, (void *)&text, nullptr);
    ck_assert_msg(result == SQLITE_OK, "%s: %s", sql, sqlite3_errmsg(handle));
    sqlite3_close(handle);
    return text;
}

const char *database_text(const char *location, const char *sql)
{
    return store_location_is_shared(location) ? ask_postgres(location, sql) : ask_sqlite(location, sql);
}

int64_t database_number(const char *location, const char *sql)
{
    return strtoll(database_text(location, sql), nullptr, 10);
}

void database_end_leases(const char *location)
{
    if (!store_location_is_shared(location))
        return;
    /* A dead process's last commit may still be on its way. */
    while (database_number(location,
                           "SELECT count(*) FROM pg_stat_activity WHERE application_name = current_schema()"))
        usleep(1000);
    if (*database_text(location, "SELECT to_regclass('jobs')"))
        database_text(location,
                      "UPDATE jobs SET status = 'queued', started_at = NULL WHERE status = 'running';"
                      "UPDATE bundles SET sweep_at = 0 WHERE state <> 'published';"
                      "UPDATE deliveries SET due_at = created_at WHERE leased = 1");
}

void add_sqlite_loop_test(TCase *tests, const TTest *test, int count)
{
    if (on_postgres())
        fprintf(stderr, "%s: passed over, as it is about SQLite: %s\n", test->file, test->name);
    else
        tcase_add_loop_test(tests, test, 0, count);
}
