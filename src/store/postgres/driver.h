/* The driver for PostgreSQL. Writes to the catalog take turns under one advisory lock, as they do on SQLite,
 * so the same statements are right on both. Chunks, claims and leases, which are the bulk, are written apart
 * from it. */
#ifndef STORE_POSTGRES_DRIVER_H
#define STORE_POSTGRES_DRIVER_H

#include <libpq-fe.h>
#include <pthread.h>

#include "base/dictionary.h"
#include "store/driver.h"

enum { MAX_CONNECTIONS = 12, CONNECTIONS_IN_TURN = 3 };

/* A connection, which is known to its user as the transaction that it is running. */
struct transaction {
    const db_driver *driver;
    db *owner;
    PGconn *handle;         /* Null until it is needed, and after it was lost. */
    arena *arena;           /* As long as the handle. */
    dictionary *statements; /* Those that are prepared, each under its number. */
    bool taken;
};

struct db {
    const db_driver *driver;
    char *location;
    pthread_mutex_t pool_lock;
    pthread_cond_t returned;
    transaction pool[MAX_CONNECTIONS];
    transaction listener;
};

/* statements.c */

/* Runs statements that take no arguments and give no rows. */
[[nodiscard]] err_code postgres_script(transaction *tx, const char *script, err_info *err);
err_code postgres_lost(err_info *err);

[[nodiscard]] err_code postgres_each(transaction *tx, const char *sql, const db_value *args,
                                     db_visitor *visit, void *context, err_info *err);
int postgres_row_size(db_row *row);
db_value postgres_row_value(db_row *row, int cell);
[[nodiscard]] err_code postgres_read_data(transaction *tx, const char *table_name, int64_t id, buffer *out,
                                          err_info *err);
[[nodiscard]] err_code postgres_schema_version(transaction *tx, int64_t *out, err_info *err);
[[nodiscard]] err_code postgres_migrate(transaction *tx, const char *script, int64_t version, err_info *err);

#endif
