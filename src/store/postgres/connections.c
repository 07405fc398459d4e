/* A pool of connections, each of which comes back by itself once the database does. */
#include <poll.h>
#include <stdlib.h>

#include "base/mem.h"
#include "store/postgres/driver.h"

/* A replica that is paused or cut off in the middle of a write must not hold up the others for long. */
static const char SESSION_SETTINGS[] = "SET idle_in_transaction_session_timeout = '10s';"
                                       "SET lock_timeout = '30s';"
                                       "SET client_min_messages = error";

/* The lock's key is "KNDR" and the schema's, so that several services can share a database. Each statement
 * after the lock sees all earlier writes. Every commit is synced: were a restart to forget staged chunks, the
 * commit that publishes them would not notice. */
#define BEGIN_WRITING "BEGIN ISOLATION LEVEL READ COMMITTED"
#define BEGIN_IN_TURN BEGIN_WRITING "; SELECT pg_advisory_xact_lock(1263420498, hashtext(current_schema()))"
static const char *const BEGINNINGS[] = {
    [DB_READ] = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    [DB_WRITE] = BEGIN_IN_TURN,
    [DB_WRITE_UNSYNCED] = BEGIN_IN_TURN,
    [DB_WRITE_APART] = BEGIN_WRITING,
};

static void disconnect(transaction *connection)
{
    PQfinish(connection->handle);
    arena_free(connection->arena);
    connection->handle = nullptr;
    connection->arena = nullptr;
}

static void ignore_notice([[maybe_unused]] void *context, [[maybe_unused]] const char *message)
{
}

/* What the address says overrules the settings before it. */
static err_code try_connecting(transaction *connection, err_info *err)
{
    const char *names[] = {
        "connect_timeout",           "tcp_user_timeout", "keepalives_idle", "keepalives_interval",
        "fallback_application_name", "dbname",           "client_encoding", nullptr};
    const char *values[] = {"3", "10000", "5", "2", "kindred", connection->owner->location, "UTF8", nullptr};
    connection->arena = arena_new();
    connection->statements = connection->arena ? dictionary_new(connection->arena, 0) : nullptr;
    if (!connection->statements)
        return err_nomem(err);
    connection->handle = PQconnectdbParams(names, values, true);
    if (PQstatus(connection->handle) != CONNECTION_OK)
        return postgres_lost(err);
    PQsetNoticeProcessor(connection->handle, ignore_notice, nullptr);
    return postgres_script(connection, SESSION_SETTINGS, err);
}

/* A connection that waited in the pool may have died meanwhile, so a failure on one is tried once on a new
 * one. */
static err_code start_with(transaction *connection, const char *script, err_info *err)
{
    if (connection->handle) {
        err_code code = postgres_script(connection, script, err);
        if (PQstatus(connection->handle) == CONNECTION_OK)
            return code;
    }
    disconnect(connection);
    err_code code = try_connecting(connection, err);
    if (code != ERR_OK)
        disconnect(connection);
    return code == ERR_OK ? postgres_script(connection, script, err) : code;
}

static void close_database(db *d)
{
    for (size_t i = 0; i < MAX_CONNECTIONS; i++)
        disconnect(&d->pool[i]);
    disconnect(&d->listener);
    free(d->location);
    mem_free(d);
}

/* A bare @ or / in a password makes libpq take the rest of it for a host, a port or a name. */
static bool has_stray_at_sign(const char *location)
{
    const char *rest = strstr(location, "://") + strlen("://");
    rest += strcspn(rest, "@/");
    return *rest && memchr(rest + 1, '@', strcspn(rest + 1, "?"));
}

/* libpq's complaint about an address may quote it, password and all. */
static err_code connect_first(db *d, err_info *err)
{
    PQconninfoOption *parsed =
        has_stray_at_sign(d->location) ? nullptr : PQconninfoParse(d->location, nullptr);
    if (!parsed)
        return err_set(err, ERR_INVALID,
                       "The database's address is not like postgresql://user:password@host:5432/name. "
                       "In a password, write @ as %%40, / as %%2F and %% as %%25.");
    PQconninfoFree(parsed);
    err_code code = try_connecting(&d->pool[0], err);
    if (code != ERR_UNAVAILABLE)
        return code;
    const char *cause = PQerrorMessage(d->pool[0].handle);
    return err_set(err, code, "Cannot reach PostgreSQL: %.*s.", (int)strcspn(cause, "\n"), cause);
}

static err_code open_database(const char *location, db **out, err_info *err)
{
    db *d = mem_array(1, sizeof *d);
    if (!d)
        return err_nomem(err);
    transaction unused = {.driver = &postgres_driver, .owner = d};
    *d = (db){&postgres_driver, strdup(location), PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
              .listener = unused};
    for (size_t i = 0; i < MAX_CONNECTIONS; i++)
        d->pool[i] = unused;
    err_code code = d->location ? connect_first(d, err) : err_nomem(err);
    if (code == ERR_OK)
        *out = d;
    else
        close_database(d);
    return code;
}

static err_code end(transaction *tx, err_code outcome, err_info *err)
{
    err_info ignored;
    /* COMMIT would roll back, and report success. */
    if (outcome == ERR_OK && PQtransactionStatus(tx->handle) == PQTRANS_INERROR)
        outcome = err_set(err, ERR_INTERNAL, "The database refused a part of the change, so none was made.");
    if (outcome == ERR_OK)
        outcome = postgres_script(tx, "COMMIT", err);
    else if (tx->handle && postgres_script(tx, "ROLLBACK", &ignored) != ERR_OK)
        disconnect(tx);
    if (tx->handle && arena_failed(tx->arena)) /* It may have a statement that it does not know of. */
        disconnect(tx);

    pthread_mutex_lock(&tx->owner->pool_lock);
    tx->taken = false;
    pthread_cond_broadcast(&tx->owner->returned);
    pthread_mutex_unlock(&tx->owner->pool_lock);
    return outcome;
}

/* Writers that wait for their turn get only a few connections, so that reads and leases go on beside them. */
static transaction *find_free(db *d, db_access access)
{
    bool takes_turn = access == DB_WRITE || access == DB_WRITE_UNSYNCED;
    transaction *first = d->pool + (takes_turn ? 0 : CONNECTIONS_IN_TURN);
    transaction *limit = d->pool + (takes_turn ? CONNECTIONS_IN_TURN : MAX_CONNECTIONS);
    for (transaction *connection = first; connection < limit; connection++)
        if (!connection->taken)
            return connection;
    return nullptr;
}

static err_code begin(db *d, db_access access, transaction **out, err_info *err)
{
    pthread_mutex_lock(&d->pool_lock);
    while (!(*out = find_free(d, access)))
        pthread_cond_wait(&d->returned, &d->pool_lock);
    (*out)->taken = true;
    pthread_mutex_unlock(&d->pool_lock);
    err_code code = start_with(*out, BEGINNINGS[access], err);
    return code == ERR_OK ? ERR_OK : end(*out, code, err);
}

static err_code now(transaction *tx, int64_t *out, err_info *err)
{
    return db_number(tx, "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint", nullptr, out,
                     err);
}

static err_code notify(transaction *tx, const char *topic, err_info *err)
{
    return db_run(tx, "SELECT pg_notify('kindred', $1)", ARGS(db_text(topic)), err);
}

static err_code listen_for(db *d, int milliseconds, db_hearer *hear, void *context, err_info *err)
{
    transaction *listener = &d->listener;
    if (PQstatus(listener->handle) != CONNECTION_OK) {
        TRY(start_with(listener, "LISTEN kindred", err));
        hear(context, nullptr);
    }
    struct pollfd news = {.fd = PQsocket(listener->handle), .events = POLLIN};
    if (poll(&news, 1, milliseconds) > 0 && !PQconsumeInput(listener->handle))
        return postgres_lost(err);
    for (PGnotify *notice; (notice = PQnotifies(listener->handle)); PQfreemem(notice))
        hear(context, notice->extra);
    return ERR_OK;
}

const db_driver postgres_driver = {
    .open = open_database,
    .close = close_database,
    .begin = begin,
    .end = end,
    .each = postgres_each,
    .row_size = postgres_row_size,
    .row_value = postgres_row_value,
    .read_data = postgres_read_data,
    .schema_version = postgres_schema_version,
    .migrate = postgres_migrate,
    .now = now,
    .notify = notify,
    .listen = listen_for,
};
