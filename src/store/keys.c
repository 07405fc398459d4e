#include "store/keys.h"

#include "base/instant.h"
#include "store/internal.h"

static err_code change_keys(store *s, const char *sql, const db_value *args, int64_t *changed, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    err_code code = db_number(tx, sql, args, changed, err);
    return db_end(tx, code == ERR_OK ? catalog_changed(tx, err) : code, err);
}

err_code store_key_add(store *s, key_record *key, arena *a, err_info *err)
{
    public_id id = store_new_public_id();
    key->id = arena_string(a, span_of(id.text));
    key->created_at = instant_now();
    TRY(arena_status(a, err));
    const char *sql =
        "INSERT INTO api_keys (id, name, scope, digest, models, created_at) VALUES ($1, $2, $3, $4, $5, $6)";
    const db_value *args = ARGS(db_text(key->id), db_text(key->name), db_text(key->scope),
                                db_text(key->digest), db_text(key->models), db_integer(key->created_at));
    return change_keys(s, sql, args, &(int64_t){}, err);
}

err_code store_key_delete(store *s, const char *id, err_info *err)
{
    const char *sql = "DELETE FROM api_keys WHERE id = $1 RETURNING 1";
    int64_t existed;
    TRY(change_keys(s, sql, ARGS(db_text(id)), &existed, err));

    /* It is not quoted, in case it is the key itself. */
    return existed ? ERR_OK : err_set(err, ERR_NOT_FOUND, "No key has that id. GET /v1/keys lists them.");
}

static void read_key(db_row *row, arena *a, void *item)
{
    *(key_record *)item =
        (key_record){db_row_string(row, 0, a), db_row_string(row, 1, a), db_row_string(row, 2, a),
                     db_row_string(row, 3, a), db_row_string(row, 4, a), db_row_integer(row, 5)};
}

err_code store_key_list(store *s, arena *a, key_record **out, size_t *count, err_info *err)
{
    const char *sql =
        "SELECT id, name, scope, digest, models, created_at FROM api_keys ORDER BY created_at, id";
    db_list keys = {.arena = a, .item_size = sizeof(key_record), .read = read_key};
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    TRY(db_end(tx, db_collect(tx, sql, nullptr, &keys, err), err));
    *out = keys.items;
    *count = keys.count;
    return ERR_OK;
}
