/* The driver for SQLite: one file with a write-ahead log.
 * One connection makes every write and every checkpoint, because before 3.51.3 a write and a checkpoint
 * on two connections can corrupt the file. Readers have a pool. */
#ifndef STORE_SQLITE_DRIVER_H
#define STORE_SQLITE_DRIVER_H

#include <pthread.h>
#include <sqlite3.h>

#include "store/driver.h"

enum { MAX_READERS = 32 };

/* A connection, which is known to its user as the transaction that it is running. */
struct transaction {
    const db_driver *driver;
    db *owner;
    sqlite3 *handle; /* A reader's is null until it is first needed. */
    bool taken;      /* Of a reader. */
};

struct db {
    const db_driver *driver;
    char *path;
    int lock_file; /* Holds the lock against other processes. */
    int log_file;  /* The write-ahead log, to hint at the kernel with. */
    size_t page_size;

    pthread_mutex_t write_lock; /* Guards the fields down to the next gap. */
    transaction writer;
    db_access write_access; /* What the writer is set up for. */
    double last_write;      /* In monotonic_seconds. */
    int64_t changes;        /* The rows written until then. */
    size_t log_size;        /* In use since the log last started over. */
    size_t log_tried;       /* Its size when a reader last kept it from starting over, or 0. */
    bool shrinking;         /* Free pages are being given back, a step at a time. */

    pthread_mutex_t copy_lock;
    pthread_mutex_t pool_lock;
    pthread_cond_t reader_returned;
    transaction readers[MAX_READERS];
};

/* statements.c */

/* ERR_OK for SQLITE_OK and SQLITE_DONE; otherwise describes the failure. */
[[nodiscard]] err_code sqlite_check(sqlite3 *handle, int result, err_info *err);

/* Runs statements without keeping them prepared, as pragmas need: many act while they are compiled. */
[[nodiscard]] err_code sqlite_script(transaction *tx, const char *script, err_info *err);

/* connections.c */

[[nodiscard]] err_code sqlite_connect_reader(transaction *reader, err_info *err);
void sqlite_disconnect(transaction *connection);

/* copy.c */

void sqlite_remove_copy(const db *d);

/* upkeep.c */

/* Takes checkpoints over from SQLite. */
[[nodiscard]] err_code sqlite_log_watch(db *d, err_info *err);

/* Before a write, with the write lock held: empties the log if it has grown too long. */
void sqlite_log_bound(db *d, db_access access);

/* Starts writing the log to the disk, without waiting, so that the next sync finds little left to do. */
void sqlite_log_write_back(const db *d);

/* The members of sqlite_driver. */

[[nodiscard]] err_code sqlite_begin(db *d, db_access access, transaction **out, err_info *err);
[[nodiscard]] err_code sqlite_end(transaction *tx, err_code outcome, err_info *err);
[[nodiscard]] err_code sqlite_each(transaction *tx, const char *sql, const db_value *args, db_visitor *visit,
                                   void *context, err_info *err);
[[nodiscard]] err_code sqlite_read_data(transaction *tx, const char *table_name, int64_t id, buffer *out,
                                        err_info *err);
[[nodiscard]] err_code sqlite_schema_version(transaction *tx, int64_t *out, err_info *err);
[[nodiscard]] err_code sqlite_migrate(transaction *tx, const char *script, int64_t version, err_info *err);
[[nodiscard]] err_code sqlite_tidy(db *d, bool *more, err_info *err);
void sqlite_shrink_soon(db *d);
[[nodiscard]] err_code sqlite_copy(db *d, const char *script, int *file, err_info *err);
[[nodiscard]] err_code sqlite_check_room(transaction *tx, size_t bytes, err_info *err);
int sqlite_row_size(db_row *row);
db_value sqlite_row_value(db_row *row, int cell);

#endif
