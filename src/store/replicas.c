#include "store/replicas.h"

#include "store/internal.h"

err_code catalog_changed(transaction *tx, err_info *err)
{
    TRY(db_run(tx, "UPDATE catalog SET generation = generation + 1", nullptr, err));
    return db_notify(tx, "", err);
}

err_code store_listen(store *s, int milliseconds, void (*hear)(void *context, const char *job), void *context,
                      err_info *err)
{
    return db_listen(s->db, milliseconds, hear, context, err);
}

static err_code read_state(void *context, db_row *row, [[maybe_unused]] err_info *err)
{
    *(store_state *)context = (store_state){db_row_integer(row, 0), db_row_integer(row, 1) == 1};
    return ERR_OK;
}

err_code store_pulse(store *s, store_state *out, err_info *err)
{
    const char *sql = "SELECT generation, (SELECT 1 FROM jobs WHERE status = 'queued' LIMIT 1) FROM catalog";
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    return db_end(tx, db_each(tx, sql, nullptr, read_state, out, err), err);
}

static void read_entry(db_row *row, arena *a, void *item)
{
    *(model_record *)item = (model_record){.name = db_row_string(row, 0, a),
                                           .version = db_row_integer(row, 1),
                                           .live = db_row_integer(row, 1) == db_row_integer(row, 2),
                                           .bundle = db_row_integer(row, 3),
                                           .renames = db_row_integer(row, 4)};
}

err_code store_model_index(store *s, arena *a, model_record **out, size_t *count, err_info *err)
{
    const char *sql = "SELECT name, version, live_version, bundle, renames FROM models "
                      "JOIN model_versions ON model = name ORDER BY bundle";
    db_list models = {.arena = a, .item_size = sizeof(model_record), .read = read_entry};
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    TRY(db_end(tx, db_collect(tx, sql, nullptr, &models, err), err));
    *out = models.items;
    *count = models.count;
    return ERR_OK;
}
