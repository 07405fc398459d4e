/* The life of a delivery: added with its cause, claimed, and in the end delivered, failed or dropped. */
#include "store/outbox.h"

#include "base/instant.h"
#include "base/log.h"
#include "store/internal.h"
#include "store/webhooks.h"

/* $1 is the event and $2 the model. */
#define SELECT_SUBSCRIBERS "SELECT webhook FROM subscriptions WHERE event = $1 AND model IN ('', $2)"

/* Fences off the outcome of an attempt that has lost its delivery. $1 is the id and $2 the attempt. */
#define HELD_BY_ATTEMPT "id = $1 AND attempts = $2 AND status = 'pending'"

constexpr int64_t WARNING_INTERVAL = 60 * MICROS_PER_SECOND;

struct event_writer {
    transaction *tx;
    arena *arena;
    size_t max_backlog;
};

/* Ending. */

static err_code finish(transaction *tx, const char *webhook, int64_t ordinal, const char *status,
                       err_info *err)
{
    const db_value *args = ARGS(db_integer(ordinal), db_text(status), db_integer(instant_now()));
    TRY(db_run(
        tx,
        "UPDATE deliveries SET status = $2, finished_at = $3, due_at = NULL, leased = 0 WHERE ordinal = $1",
        args, err));
    TRY(db_run(tx, "DELETE FROM delivery_bodies WHERE delivery = $1", args, err));

    /* The log has grown by one, so at most one is too many. */
    args = ARGS(db_text(webhook), db_integer(DELIVERY_LOG_LENGTH));
    TRY(db_run(tx,
               "DELETE FROM deliveries WHERE ordinal = (SELECT ordinal FROM deliveries "
               "WHERE webhook = $1 AND finished_at IS NOT NULL "
               "ORDER BY finished_at DESC, ordinal DESC LIMIT 1 OFFSET $2)",
               args, err));
    return db_run(tx, "UPDATE webhooks SET pending = pending - 1 WHERE id = $1", args, err);
}

static err_code drop_oldest(transaction *tx, const char *webhook, err_info *err)
{
    int64_t now = instant_now(), oldest, dropped;
    const db_value *args = ARGS(db_text(webhook), db_integer(now), db_integer(now - WARNING_INTERVAL));
    TRY(db_number(
        tx,
        "SELECT ordinal FROM deliveries WHERE webhook = $1 AND finished_at IS NULL ORDER BY ordinal LIMIT 1",
        args, &oldest, err));
    TRY(finish(tx, webhook, oldest, "dropped", err));
    TRY(db_run(tx, "UPDATE webhooks SET dropped = dropped + 1 WHERE id = $1", args, err));

    TRY(db_number(tx, "UPDATE webhooks SET warned_at = $2 WHERE id = $1 AND warned_at < $3 RETURNING dropped",
                  args, &dropped, err));
    log_field fields[] = {{"webhook", webhook, 0}, {"dropped", nullptr, (double)dropped}};
    if (dropped > 0)
        log_event(LOG_LEVEL_WARNING, "webhook_backlog_full", fields, COUNT_OF(fields));
    return ERR_OK;
}

/* Adding. */

arena *event_arena(event_writer *w)
{
    return w->arena;
}

err_code event_is_wanted(event_writer *w, event_topic topic, bool *out, err_info *err)
{
    int64_t any;
    TRY(db_number(w->tx, "SELECT 1 WHERE EXISTS (" SELECT_SUBSCRIBERS ")",
                  ARGS(db_text(topic.type), db_text(topic.model)), &any, err));
    *out = any != 0;
    return ERR_OK;
}

err_code store_event_is_wanted(store *s, event_topic topic, bool *out, err_info *err)
{
    event_writer reader = {};
    TRY(db_begin(s->db, DB_READ, &reader.tx, err));
    return db_end(reader.tx, event_is_wanted(&reader, topic, out, err), err);
}

static err_code add_delivery(event_writer *w, const char *webhook, event_topic topic, span body,
                             err_info *err)
{
    public_id id = store_new_public_id();
    int64_t ordinal, pending;
    TRY(store_new_ids(w->tx, 1, &ordinal, err));
    TRY(db_run(w->tx,
               "INSERT INTO deliveries (ordinal, id, webhook, event, model, status, created_at, due_at) "
               "VALUES ($1, $2, $3, $4, $5, 'pending', $6, $6)",
               ARGS(db_integer(ordinal), db_text(id.text), db_text(webhook), db_text(topic.type),
                    db_text(topic.model), db_integer(instant_now())),
               err));
    TRY(db_run(w->tx, "INSERT INTO delivery_bodies (delivery, body) VALUES ($1, $2)",
               ARGS(db_integer(ordinal), db_bytes(body)), err));
    TRY(db_number(w->tx, "UPDATE webhooks SET pending = pending + 1 WHERE id = $1 RETURNING pending",
                  ARGS(db_text(webhook)), &pending, err));
    for (; (size_t)pending > w->max_backlog; pending--)
        TRY(drop_oldest(w->tx, webhook, err));
    return ERR_OK;
}

static void read_id(db_row *row, arena *a, void *item)
{
    *(const char **)item = db_row_string(row, 0, a);
}

err_code outbox_drop(transaction *tx, int64_t ordinal, arena *a, err_info *err)
{
    db_list owners = {.arena = a, .item_size = sizeof(const char *), .read = read_id};
    TRY(db_collect(tx, "SELECT webhook FROM deliveries WHERE ordinal = $1", ARGS(db_integer(ordinal)),
                   &owners, err));
    return finish(tx, *(const char **)owners.items, ordinal, "dropped", err);
}

err_code event_add(event_writer *w, event_topic topic, span body, err_info *err)
{
    db_list subscribers = {.arena = w->arena, .item_size = sizeof(const char *), .read = read_id};
    TRY(db_collect(w->tx, SELECT_SUBSCRIBERS, ARGS(db_text(topic.type), db_text(topic.model)), &subscribers,
                   err));
    const char **webhooks = subscribers.items;
    for (size_t i = 0; i < subscribers.count; i++)
        TRY(add_delivery(w, webhooks[i], topic, body, err));
    return ERR_OK;
}

err_code outbox_announce(transaction *tx, const announcer *events, store_change change, err_info *err)
{
    if (!events)
        return ERR_OK;
    event_writer w = {tx, arena_new(), events->max_backlog};
    job_record job;
    err_code code = w.arena ? ERR_OK : err_nomem(err);
    if (code == ERR_OK && change.job) {
        code = job_reread(tx, change.job, w.arena, &job, err);
        change.job = &job;
    }
    if (code == ERR_OK)
        code = events->write(events->context, &change, &w, err);
    arena_free(w.arena);
    return code;
}

err_code store_announce(store *s, const announcer *events, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    err_code code = db_check_room(tx, 0, err);
    return db_end(tx, code == ERR_OK ? outbox_announce(tx, events, (store_change){}, err) : code, err);
}

/* Sending. */

/* A webhook that has pending deliveries, and when the first of them is due. */
typedef struct {
    const char *id;
    int64_t due_at;
} backlog;

static void read_backlog(db_row *row, arena *a, void *item)
{
    *(backlog *)item = (backlog){db_row_string(row, 0, a), db_row_integer(row, 1)};
}

static bool is_busy(busy_webhooks busy, const char *id)
{
    for (size_t i = 0; i < busy.count; i++)
        if (strcmp(busy.ids[i], id) == 0)
            return true;
    return false;
}

/* Those that are not busy, the longest due first. */
static err_code list_backlogs(transaction *tx, busy_webhooks busy, arena *a, backlog **out, size_t *count,
                              err_info *err)
{
    db_list all = {.arena = a, .item_size = sizeof(backlog), .read = read_backlog};
    TRY(db_collect(tx,
                   "SELECT id, (SELECT min(due_at) FROM deliveries WHERE webhook = webhooks.id "
                   "AND due_at IS NOT NULL) FROM webhooks WHERE pending > 0 ORDER BY 2",
                   nullptr, &all, err));
    backlog *backlogs = all.items;
    *out = backlogs;
    *count = 0;
    for (size_t i = 0; i < all.count; i++)
        if (!is_busy(busy, backlogs[i].id))
            backlogs[(*count)++] = backlogs[i];
    return ERR_OK;
}

static void read_delivery(db_row *row, arena *a, void *item)
{
    *(delivery *)item = (delivery){
        .id = db_row_string(row, 0, a),
        .webhook_id = db_row_string(row, 1, a),
        .url = db_row_string(row, 2, a),
        .secret = db_row_string(row, 3, a),
        .body = {db_row_string(row, 4, a), db_row_bytes(row, 4).size},
        .attempt = db_row_integer(row, 5),
        .created_at = db_row_integer(row, 6),
    };
}

static err_code claim_due(transaction *tx, const outbox_claim *claim, db_list *claimed, err_info *err)
{
    backlog *backlogs;
    size_t count;
    TRY(list_backlogs(tx, claim->busy, claimed->arena, &backlogs, &count, err));
    for (size_t i = 0; i < count && backlogs[i].due_at <= claim->now; i++) {
        size_t room = size_min(claim->max_per_webhook, claim->max_total - claimed->count);
        TRY(db_collect(
            tx,
            "SELECT d.id, webhook, url, secret, body, attempts + 1, d.created_at FROM deliveries d "
            "JOIN webhooks w ON w.id = webhook JOIN delivery_bodies ON delivery = ordinal "
            "WHERE webhook = $1 AND due_at <= $2 ORDER BY due_at, ordinal LIMIT $3" DB_SKIP_LOCKED,
            ARGS(db_text(backlogs[i].id), db_integer(claim->now), db_integer((int64_t)room)), claimed, err));
    }
    const delivery *deliveries = claimed->items;
    for (size_t i = 0; i < claimed->count; i++)
        TRY(db_run(tx, "UPDATE deliveries SET attempts = attempts + 1, leased = 1, due_at = $2 WHERE id = $1",
                   ARGS(db_text(deliveries[i].id), db_integer(claim->lease_until)), err));
    return ERR_OK;
}

err_code store_outbox_claim(store *s, const outbox_claim *claim, arena *a, delivery **out, size_t *count,
                            err_info *err)
{
    db_list claimed = {.arena = a, .item_size = sizeof(delivery), .read = read_delivery};
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE_APART, &tx, err));
    TRY(db_end(tx, claim_due(tx, claim, &claimed, err), err));
    *out = claimed.items;
    *count = claimed.count;
    return ERR_OK;
}

err_code outbox_end_leases(transaction *tx, err_info *err)
{
    return db_run(tx, "UPDATE deliveries SET leased = 0, due_at = created_at WHERE leased = 1", nullptr, err);
}

static err_code record(transaction *tx, const delivery *attempted, const delivery_outcome *outcome,
                       err_info *err)
{
    int64_t ordinal;
    TRY(db_number(tx,
                  "UPDATE deliveries SET leased = 0, due_at = $3, http_status = nullif($4, 0), error = $5 "
                  "WHERE " HELD_BY_ATTEMPT " RETURNING ordinal",
                  ARGS(db_text(attempted->id), db_integer(attempted->attempt), db_integer(outcome->retry_at),
                       db_integer(outcome->http_status), db_text(outcome->error)),
                  &ordinal, err));
    if (ordinal == 0 || outcome->result == DELIVERY_RETRY)
        return ERR_OK;
    const char *status = outcome->result == DELIVERY_DELIVERED ? "delivered" : "failed";
    return finish(tx, attempted->webhook_id, ordinal, status, err);
}

err_code store_outbox_record(store *s, const delivery *attempted, const delivery_outcome *outcome,
                             err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE_UNSYNCED, &tx, err));
    return db_end(tx, record(tx, attempted, outcome, err), err);
}

static err_code next_due(transaction *tx, busy_webhooks busy, int64_t *out, err_info *err)
{
    arena *a = arena_new();
    backlog *backlogs;
    size_t count = 0;
    err_code code = a ? list_backlogs(tx, busy, a, &backlogs, &count, err) : err_nomem(err);
    *out = count > 0 ? backlogs[0].due_at : MISSING_INTEGER;
    arena_free(a);
    return code;
}

err_code store_outbox_next_due(store *s, busy_webhooks busy, int64_t *out, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    return db_end(tx, next_due(tx, busy, out, err), err);
}
