/* Lends out the writer and the readers, one transaction at a time. */
#include "base/instant.h"
#include "store/sqlite/driver.h"

/* Takes the first that is free, so that no more connections open than are ever needed at once. */
static transaction *take_reader(db *d)
{
    pthread_mutex_lock(&d->pool_lock);
    size_t i = 0;
    while (d->readers[i].taken) {
        i = (i + 1) % MAX_READERS;
        if (i == 0)
            pthread_cond_wait(&d->reader_returned, &d->pool_lock);
    }
    d->readers[i].taken = true;
    pthread_mutex_unlock(&d->pool_lock);
    return &d->readers[i];
}

static void return_reader(transaction *reader)
{
    db *d = reader->owner;
    pthread_mutex_lock(&d->pool_lock);
    reader->taken = false;
    pthread_cond_signal(&d->reader_returned);
    pthread_mutex_unlock(&d->pool_lock);
}

static transaction *take_writer(db *d)
{
    pthread_mutex_lock(&d->write_lock);
    return &d->writer;
}

static void return_writer(db *d)
{
    bool unsynced = d->write_access == DB_WRITE_UNSYNCED;
    if (sqlite3_total_changes64(d->writer.handle) != d->changes)
        d->last_write = monotonic_seconds();
    d->changes = sqlite3_total_changes64(d->writer.handle);
    pthread_mutex_unlock(&d->write_lock);
    if (unsynced)
        sqlite_log_write_back(d);
}

static err_code begin_read(transaction *reader, err_info *err)
{
    if (!reader->handle)
        TRY(sqlite_connect_reader(reader, err));
    return db_run(reader, "BEGIN", nullptr, err);
}

static err_code begin_write(db *d, db_access access, err_info *err)
{
    if (access != d->write_access) {
        const char *setting =
            access == DB_WRITE ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL";
        TRY(sqlite_script(&d->writer, setting, err));
        d->write_access = access;
    }
    sqlite_log_bound(d, access);
    return db_run(&d->writer, "BEGIN IMMEDIATE", nullptr, err);
}

err_code sqlite_begin(db *d, db_access access, transaction **out, err_info *err)
{
    if (access == DB_WRITE_APART)
        access = DB_WRITE_UNSYNCED;
    *out = access == DB_READ ? take_reader(d) : take_writer(d);
    err_code code = access == DB_READ ? begin_read(*out, err) : begin_write(d, access, err);
    return code == ERR_OK ? ERR_OK : sqlite_end(*out, code, err);
}

err_code sqlite_end(transaction *tx, err_code outcome, err_info *err)
{
    if (outcome == ERR_OK)
        outcome = db_run(tx, "COMMIT", nullptr, err);

    /* After some failures SQLite has rolled back already. */
    if (tx->handle && !sqlite3_get_autocommit(tx->handle))
        sqlite3_exec(tx->handle, "ROLLBACK", nullptr, nullptr, nullptr);

    if (tx == &tx->owner->writer)
        return_writer(tx->owner);
    else
        return_reader(tx);
    return outcome;
}
