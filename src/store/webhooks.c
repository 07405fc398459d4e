/* The webhooks that users have made, and what users may see of them. */
#include "store/webhooks.h"

#include "base/instant.h"
#include "store/internal.h"

#define SELECT_WEBHOOK "SELECT id, url, events, models, pending, dropped, created_at FROM webhooks "

static const column_spec webhook_columns[] = {
    {"id", COLUMN_TEXT},
    {"url", COLUMN_TEXT},
    {"events", COLUMN_JSON},
    {"models", COLUMN_JSON},
    {"pending", COLUMN_INTEGER},
    {"dropped", COLUMN_INTEGER},
    {"created_at", COLUMN_DATETIME},
};

static const column_spec delivery_columns[] = {
    {"id", COLUMN_TEXT},
    {"type", COLUMN_TEXT},
    {"model", COLUMN_TEXT},
    {"status", COLUMN_TEXT},
    {"attempts", COLUMN_INTEGER},
    {"http_status", COLUMN_INTEGER},
    {"error", COLUMN_TEXT},
    {"created_at", COLUMN_DATETIME},
    {"next_attempt_at", COLUMN_DATETIME},
    {"finished_at", COLUMN_DATETIME},
};

/* The row has a cell for each of the table's columns. */
static err_code push_row(void *context, db_row *row, err_info *err)
{
    table *t = context;
    for (size_t i = 0; i < t->column_count; i++) {
        column *c = t->columns[i];
        if (c->type == COLUMN_TEXT || c->type == COLUMN_JSON)
            column_push_text(t->arena, c, db_row_bytes(row, (int)i));
        else
            column_push_integer(t->arena, c, db_row_integer(row, (int)i));
    }
    t->rows++;
    return arena_status(t->arena, err);
}

static err_code check_webhook(transaction *tx, const char *id, err_info *err)
{
    int64_t exists;
    TRY(db_number(tx, "SELECT 1 FROM webhooks WHERE id = $1", ARGS(db_text(id)), &exists, err));
    if (!exists)
        return err_set(err, ERR_NOT_FOUND, "There is no webhook '%.*s'. GET /v1/webhooks lists them.",
                       QUOTED(span_of(id)));
    return ERR_OK;
}

static err_code select_webhooks(transaction *tx, const char *id, arena *a, table **out, err_info *err)
{
    *out = table_of(a, webhook_columns, COUNT_OF(webhook_columns));
    TRY(arena_status(a, err));
    if (!id)
        return db_each(tx, SELECT_WEBHOOK "ORDER BY created_at, id", nullptr, push_row, *out, err);
    TRY(check_webhook(tx, id, err));
    return db_each(tx, SELECT_WEBHOOK "WHERE id = $1", ARGS(db_text(id)), push_row, *out, err);
}

static err_code subscribe(transaction *tx, const char *id, const json_t *events, const char *model,
                          err_info *err)
{
    const char *sql =
        "INSERT INTO subscriptions (event, model, webhook) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
    for (size_t i = 0; i < json_array_size(events); i++) {
        const char *event = json_string_value(json_array_get(events, i));
        TRY(db_run(tx, sql, ARGS(db_text(event), db_text(model), db_text(id)), err));
    }
    return ERR_OK;
}

static err_code insert_webhook(transaction *tx, const webhook_request *request, arena *a, table **out,
                               err_info *err)
{
    const char *events = json_text(a, request->events);
    const char *models = request->models ? json_text(a, request->models) : nullptr;
    if (!events || (request->models && !models))
        return err_nomem(err);
    public_id id = store_new_public_id();
    TRY(db_run(tx,
               "INSERT INTO webhooks (id, created_at, secret, url, events, models) "
               "VALUES ($1, $2, $3, $4, $5, $6)",
               ARGS(db_text(id.text), db_integer(instant_now()), db_text(request->secret),
                    db_text(request->url), db_text(events), db_text(models)),
               err));
    if (!request->models)
        TRY(subscribe(tx, id.text, request->events, "", err));
    for (size_t i = 0; i < json_array_size(request->models); i++)
        TRY(subscribe(tx, id.text, request->events, json_string_value(json_array_get(request->models, i)),
                      err));
    return select_webhooks(tx, id.text, a, out, err);
}

err_code store_webhook_add(store *s, const webhook_request *request, arena *a, table **out, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    return db_end(tx, insert_webhook(tx, request, a, out, err), err);
}

err_code store_webhook_list(store *s, const char *id, arena *a, table **out, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    return db_end(tx, select_webhooks(tx, id, a, out, err), err);
}

static err_code delete_webhook(transaction *tx, const char *id, err_info *err)
{
    TRY(check_webhook(tx, id, err));
    return db_run(tx, "DELETE FROM webhooks WHERE id = $1", ARGS(db_text(id)), err);
}

err_code store_webhook_delete(store *s, const char *id, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    return db_end(tx, delete_webhook(tx, id, err), err);
}

static err_code select_deliveries(transaction *tx, const char *id, table *out, err_info *err)
{
    TRY(check_webhook(tx, id, err));
    return db_each(tx,
                   "SELECT id, event, model, status, attempts, http_status, error, created_at, due_at, "
                   "finished_at FROM deliveries WHERE webhook = $1 ORDER BY ordinal DESC",
                   ARGS(db_text(id)), push_row, out, err);
}

err_code store_webhook_deliveries(store *s, const char *id, arena *a, table **out, err_info *err)
{
    *out = table_of(a, delivery_columns, COUNT_OF(delivery_columns));
    TRY(arena_status(a, err));
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    return db_end(tx, select_deliveries(tx, id, *out, err), err);
}
