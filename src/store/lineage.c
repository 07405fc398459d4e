/* What a model's versions have in common: the numbers that their clusters have used, and users' names. */
#include "store/internal.h"

static void read_name(db_row *row, arena *a, void *item)
{
    *(group_name *)item = (group_name){db_row_integer(row, 0), db_row_string(row, 1, a)};
}

static err_code select_lineage(transaction *tx, const char *name, arena *a, model_lineage *out, err_info *err)
{
    const db_value *args = ARGS(db_text(name));
    db_list names = {.arena = a, .item_size = sizeof(group_name), .read = read_name};
    TRY(db_collect(tx, "SELECT number, name FROM group_names WHERE model = $1", args, &names, err));
    *out = (model_lineage){.names = names.items, .name_count = names.count};
    TRY(db_number(tx, "SELECT unused_number FROM models WHERE name = $1", args, &out->unused_number, err));
    return db_number(tx, "SELECT renames FROM models WHERE name = $1", args, &out->renames, err);
}

err_code store_model_lineage(store *s, const char *name, arena *a, model_lineage *out, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    return db_end(tx, select_lineage(tx, name, a, out, err), err);
}

static err_code rename_group(transaction *tx, int64_t bundle, int64_t renames, group_name given, bool *done,
                             err_info *err)
{
    int64_t is_current;
    TRY(db_number(
        tx,
        "UPDATE models SET renames = renames + 1 "
        "WHERE name = (SELECT model FROM model_versions WHERE bundle = $1) AND renames = $2 RETURNING 1",
        ARGS(db_integer(bundle), db_integer(renames)), &is_current, err));
    *done = is_current != 0;
    if (!*done)
        return ERR_OK;
    TRY(catalog_changed(tx, err));
    return db_run(tx,
                  "INSERT INTO group_names (model, number, name) "
                  "VALUES ((SELECT model FROM model_versions WHERE bundle = $1), $2, $3) "
                  "ON CONFLICT (model, number) DO UPDATE SET name = excluded.name",
                  ARGS(db_integer(bundle), db_integer(given.number), db_text(given.name)), err);
}

err_code store_model_rename(store *s, int64_t bundle, int64_t renames, group_name given, bool *done,
                            err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    return db_end(tx, rename_group(tx, bundle, renames, given, done, err), err);
}
