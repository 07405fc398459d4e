/* Opens the file, makes sure that it is ours alone, and sets up its connections. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/mem.h"
#include "store/sqlite/driver.h"

/* "KNDR", in the file's header. */
#define APPLICATION_ID "1263420498"

enum { BUSY_TIMEOUT_MS = 2000 };

/* These cannot change once the file has a log. Larger pages move chunks faster, but every small commit
 * writes a handful of whole pages. */
static const char NEW_FILE_SETTINGS[] = "PRAGMA page_size = 32768;"
                                        "PRAGMA auto_vacuum = INCREMENTAL;"
                                        "PRAGMA application_id = " APPLICATION_ID;

/* The cache holds one batch of chunks. With secure_delete fully on, as Debian builds it, dropping a
 * dataset would write as much as storing it did. */
static const char WRITER_SETTINGS[] = "PRAGMA journal_mode = WAL;"
                                      "PRAGMA synchronous = FULL;"
                                      "PRAGMA foreign_keys = ON;"
                                      "PRAGMA secure_delete = FAST;"
                                      "PRAGMA temp_store = MEMORY;"
                                      "PRAGMA cache_size = -6144";

/* Chunks pass through a reader's cache once, so it is best small enough to stay in the processor's. */
static const char READER_SETTINGS[] = "PRAGMA temp_store = MEMORY;"
                                      "PRAGMA cache_size = -384";

static err_code connect_to_file(transaction *connection, int mode, err_info *err)
{
    int result =
        sqlite3_open_v2(connection->owner->path, &connection->handle, mode | SQLITE_OPEN_NOMUTEX, nullptr);
    TRY(sqlite_check(connection->handle, result, err));
    sqlite3_busy_timeout(connection->handle, BUSY_TIMEOUT_MS);
    return ERR_OK;
}

void sqlite_disconnect(transaction *connection)
{
    if (!connection->handle)
        return;
    while (sqlite3_next_stmt(connection->handle, nullptr))
        sqlite3_finalize(sqlite3_next_stmt(connection->handle, nullptr));
    sqlite3_close(connection->handle);
    connection->handle = nullptr;
}

err_code sqlite_connect_reader(transaction *reader, err_info *err)
{
    err_code code = connect_to_file(reader, SQLITE_OPEN_READONLY, err);
    if (code == ERR_OK)
        code = sqlite_script(reader, READER_SETTINGS, err);
    if (code != ERR_OK)
        sqlite_disconnect(reader);
    return code;
}

/* Creates the file private to its owner; SQLite gives its side files the same mode. The lock is of
 * another kind than SQLite's own, so other programs can still read the file. */
static err_code lock_file(db *d, const char *location, err_info *err)
{
    d->lock_file = open(location, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (d->lock_file < 0)
        return err_set(err, ERR_INVALID, "Cannot open the database '%s': %s. Name another with --db.",
                       location, strerror(errno));
    if (flock(d->lock_file, LOCK_EX | LOCK_NB) == 0)
        return ERR_OK;
    if (errno != EWOULDBLOCK)
        return err_system(err, "lock the database");
    return err_set(err, ERR_CONFLICT,
                   "Another process is serving the database '%s'. Stop it, or name another with --db.",
                   location);
}

/* Marks an empty file as ours, and leaves another program's untouched. */
static err_code adopt_file(transaction *writer, err_info *err)
{
    int64_t is_ours, objects;
    TRY(db_number(writer, "SELECT application_id = " APPLICATION_ID " FROM pragma_application_id", nullptr,
                  &is_ours, err));
    if (is_ours)
        return ERR_OK;
    TRY(db_number(writer, "SELECT count(*) FROM sqlite_master", nullptr, &objects, err));
    if (objects > 0)
        return sqlite_check(writer->handle, SQLITE_NOTADB, err);
    return sqlite_script(writer, NEW_FILE_SETTINGS, err);
}

static err_code open_file(db *d, const char *location, err_info *err)
{
    /* The address is not quoted, since it may hold a password. */
    if (strstr(location, "://"))
        return err_set(
            err, ERR_INVALID,
            "--db takes the path of an SQLite file, or an address that begins with postgresql://.");
    TRY(lock_file(d, location, err));

    /* SQLite reads meanings into names such as ":memory:" and "file:x", but not into absolute ones. */
    d->path = realpath(location, nullptr);
    if (!d->path)
        return err_system(err, "find the database");
    sqlite_remove_copy(d);
    TRY(connect_to_file(&d->writer, SQLITE_OPEN_READWRITE, err));
    TRY(adopt_file(&d->writer, err));
    TRY(sqlite_script(&d->writer, WRITER_SETTINGS, err));
    return sqlite_log_watch(d, err);
}

/* The order matters. The last connection to close folds the log into the file and removes it, which only
 * the writer can do; and closing any descriptor of the file would drop the locks that SQLite holds. */
static void sqlite_close(db *d)
{
    for (size_t i = 0; i < MAX_READERS; i++)
        sqlite_disconnect(&d->readers[i]);
    sqlite_disconnect(&d->writer);
    if (d->log_file >= 0)
        close(d->log_file);
    if (d->lock_file >= 0)
        close(d->lock_file);
    free(d->path);
    mem_free(d);
}

static err_code sqlite_open(const char *location, db **out, err_info *err)
{
    db *d = mem_array(1, sizeof *d);
    if (!d)
        return err_nomem(err);
    *d = (db){
        .driver = &sqlite_driver,
        .lock_file = -1,
        .log_file = -1,
        .write_lock = PTHREAD_MUTEX_INITIALIZER,
        .writer = {&sqlite_driver, .owner = d},
        .write_access = DB_WRITE,
        .copy_lock = PTHREAD_MUTEX_INITIALIZER,
        .pool_lock = PTHREAD_MUTEX_INITIALIZER,
        .reader_returned = PTHREAD_COND_INITIALIZER,
    };
    for (size_t i = 0; i < MAX_READERS; i++)
        d->readers[i] = d->writer;

    err_code code = open_file(d, location, err);
    if (code == ERR_OK)
        *out = d;
    else
        sqlite_close(d);
    return code;
}

const db_driver sqlite_driver = {
    .open = sqlite_open,
    .close = sqlite_close,
    .begin = sqlite_begin,
    .end = sqlite_end,
    .each = sqlite_each,
    .read_data = sqlite_read_data,
    .schema_version = sqlite_schema_version,
    .migrate = sqlite_migrate,
    .tidy = sqlite_tidy,
    .shrink_soon = sqlite_shrink_soon,
    .copy = sqlite_copy,
    .check_room = sqlite_check_room,
    .row_size = sqlite_row_size,
    .row_value = sqlite_row_value,
};
