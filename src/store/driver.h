/* What a database's driver provides; db.h has the contracts. Each driver has its own struct db, struct
 * transaction and struct db_row, and all of them begin with a pointer to the driver. */
#ifndef STORE_DRIVER_H
#define STORE_DRIVER_H

#include "store/db.h"

typedef struct {
    err_code (*open)(const char *location, db **out, err_info *err);
    void (*close)(db *d);
    err_code (*begin)(db *d, db_access access, transaction **out, err_info *err);
    err_code (*end)(transaction *tx, err_code outcome, err_info *err);
    err_code (*each)(transaction *tx, const char *sql, const db_value *args, db_visitor *visit, void *context,
                     err_info *err);
    int (*row_size)(db_row *row);
    db_value (*row_value)(db_row *row, int cell);
    err_code (*read_data)(transaction *tx, const char *table_name, int64_t id, buffer *out, err_info *err);
    err_code (*schema_version)(transaction *tx, int64_t *out, err_info *err);
    err_code (*migrate)(transaction *tx, const char *script, int64_t version, err_info *err);

    /* Only of a database that is a file of our own. */
    err_code (*tidy)(db *d, bool *more, err_info *err);
    void (*shrink_soon)(db *d);
    err_code (*copy)(db *d, const char *script, int *file, err_info *err);
    err_code (*check_room)(transaction *tx, size_t bytes, err_info *err);

    /* Only of one that replicas share. */
    err_code (*now)(transaction *tx, int64_t *out, err_info *err);
    err_code (*notify)(transaction *tx, const char *topic, err_info *err);
    err_code (*listen)(db *d, int milliseconds, db_hearer *hear, void *context, err_info *err);
} db_driver;

extern const db_driver sqlite_driver, postgres_driver;

#endif
