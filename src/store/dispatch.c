/* Hands each call to the driver of its database. */
#include "base/instant.h"
#include "store/driver.h"

static const db_driver *driver_of(const void *object)
{
    return *(const db_driver *const *)object;
}

bool db_location_is_shared(const char *location)
{
    static const char *const schemes[] = {"postgresql://", "postgres://"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (strncmp(location, schemes[i], strlen(schemes[i])) == 0)
            return true;
    return false;
}

err_code db_open(const char *location, db **out, err_info *err)
{
    /* Taken for a path, it would be quoted with its password. */
    bool is_like_address = strstr(location, "://") || strstr(location, "password=");
    if (is_like_address && !db_location_is_shared(location))
        return err_set(err, ERR_INVALID, "A database's address must begin with postgresql://.");
    return (db_location_is_shared(location) ? &postgres_driver : &sqlite_driver)->open(location, out, err);
}

void db_close(db *d)
{
    if (d)
        driver_of(d)->close(d);
}

err_code db_begin(db *d, db_access access, transaction **out, err_info *err)
{
    return driver_of(d)->begin(d, access, out, err);
}

err_code db_end(transaction *tx, err_code outcome, err_info *err)
{
    return driver_of(tx)->end(tx, outcome, err);
}

err_code db_each(transaction *tx, const char *sql, const db_value *args, db_visitor *visit, void *context,
                 err_info *err)
{
    return driver_of(tx)->each(tx, sql, args, visit, context, err);
}

int db_row_size(db_row *row)
{
    return driver_of(row)->row_size(row);
}

db_value db_row_value(db_row *row, int cell)
{
    return driver_of(row)->row_value(row, cell);
}

err_code db_read_data(transaction *tx, const char *table_name, int64_t id, buffer *out, err_info *err)
{
    return driver_of(tx)->read_data(tx, table_name, id, out, err);
}

err_code db_schema_version(transaction *tx, int64_t *out, err_info *err)
{
    return driver_of(tx)->schema_version(tx, out, err);
}

err_code db_migrate(transaction *tx, const char *script, int64_t version, err_info *err)
{
    return driver_of(tx)->migrate(tx, script, version, err);
}

err_code db_tidy(db *d, bool *more, err_info *err)
{
    *more = false;
    return driver_of(d)->tidy ? driver_of(d)->tidy(d, more, err) : ERR_OK;
}

void db_shrink_soon(db *d)
{
    if (driver_of(d)->shrink_soon)
        driver_of(d)->shrink_soon(d);
}

err_code db_copy(db *d, const char *script, int *file, err_info *err)
{
    if (!driver_of(d)->copy)
        return err_set(err, ERR_CONFLICT,
                       "This server keeps its data in PostgreSQL. Back that up with pg_dump.");
    return driver_of(d)->copy(d, script, file, err);
}

err_code db_check_room(transaction *tx, size_t bytes, err_info *err)
{
    return driver_of(tx)->check_room ? driver_of(tx)->check_room(tx, bytes, err) : ERR_OK;
}

err_code db_now(transaction *tx, int64_t *out, err_info *err)
{
    *out = instant_now();
    return driver_of(tx)->now ? driver_of(tx)->now(tx, out, err) : ERR_OK;
}

err_code db_notify(transaction *tx, const char *topic, err_info *err)
{
    return driver_of(tx)->notify ? driver_of(tx)->notify(tx, topic, err) : ERR_OK;
}

err_code db_listen(db *d, int milliseconds, db_hearer *hear, void *context, err_info *err)
{
    return driver_of(d)->listen(d, milliseconds, hear, context, err);
}
