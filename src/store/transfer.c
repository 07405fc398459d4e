/* Copies every row from one database to another, of either kind, in one transaction on each. */
#include <unistd.h>

#include "store/internal.h"

enum { MOST_CELLS = 32 };

/* Each after those that it refers to. */
const char *const store_tables[] = {
    "counter",         "catalog",    "chunks",          "bundles",     "bundle_chunks",  "dataset_versions",
    "append_receipts", "jobs",       "models",          "group_names", "model_versions", "webhooks",
    "subscriptions",   "deliveries", "delivery_bodies", "api_keys",    nullptr,
};

typedef struct {
    transaction *to;
    const char *table;
    arena *arena;
    const char *insert; /* Made at the first row. */
} table_copy;

static const char *insert_into(const char *name, int cells, arena *a)
{
    const char *marks = "$1";
    for (int cell = 2; marks && cell <= cells; cell++)
        marks = arena_printf(a, "%s, $%d", marks, cell);
    return marks ? arena_printf(a, "INSERT INTO %s VALUES (%s)", name, marks) : nullptr;
}

static err_code copy_row(void *context, db_row *row, err_info *err)
{
    table_copy *copy = context;
    db_value cells[MOST_CELLS];
    int count = (int)size_min((size_t)db_row_size(row), MOST_CELLS);
    for (int cell = 0; cell < count; cell++)
        cells[cell] = db_row_value(row, cell);
    if (!copy->insert)
        copy->insert = insert_into(copy->table, count, copy->arena);
    return copy->insert ? db_run(copy->to, copy->insert, cells, err) : err_nomem(err);
}

static err_code is_unused(transaction *tx, int64_t *out, err_info *err)
{
    return db_number(tx,
                     "SELECT 1 FROM counter WHERE next_id = 1 AND NOT EXISTS (SELECT 1 FROM webhooks) "
                     "AND NOT EXISTS (SELECT 1 FROM api_keys)",
                     nullptr, out, err);
}

static err_code copy_tables(transaction *from, transaction *to, arena *a, err_info *err)
{
    int64_t source_is_unused, target_is_unused;
    TRY(migrations_apply(to, err));
    TRY(is_unused(from, &source_is_unused, err));
    TRY(is_unused(to, &target_is_unused, err));
    if (source_is_unused)
        return err_set(err, ERR_INVALID, "The database of --from holds nothing to copy.");
    if (!target_is_unused)
        return err_set(err, ERR_CONFLICT, "The database of --to has been used. Name a new one.");
    TRY(db_run(to, "DELETE FROM counter", nullptr, err));
    TRY(db_run(to, "DELETE FROM catalog", nullptr, err));
    for (const char *const *name = store_tables; *name; name++) {
        const char *select = arena_printf(a, "SELECT * FROM %s", *name);
        TRY(select ? db_each(from, select, nullptr, copy_row, &(table_copy){to, *name, .arena = a}, err)
                   : err_nomem(err));
    }
    return ERR_OK;
}

static err_code write_copy(transaction *from, db *target, arena *a, err_info *err)
{
    transaction *to;
    TRY(db_begin(target, DB_WRITE, &to, err));
    return db_end(to, copy_tables(from, to, a, err), err);
}

static void close_database(void *d)
{
    db_close(d);
}

static err_code open_in(arena *a, const char *location, db **out, err_info *err)
{
    TRY(db_open(location, out, err));
    return arena_adopt(a, *out, close_database) ? ERR_OK : err_nomem(err);
}

err_code store_transfer(const char *from, const char *to, arena *a, err_info *err)
{
    if (!db_location_is_shared(from) && access(from, F_OK) != 0)
        return err_set(err, ERR_INVALID, "--from names neither a file nor a postgresql:// address.");
    db *source, *target;
    transaction *tx;
    TRY(open_in(a, from, &source, err));
    TRY(db_begin(source, DB_WRITE, &tx, err));
    TRY(db_end(tx, migrations_apply(tx, err), err));
    TRY(open_in(a, to, &target, err));
    TRY(db_begin(source, DB_READ, &tx, err));
    return db_end(tx, write_copy(tx, target, a, err), err);
}
