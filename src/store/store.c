/* Opens and closes the store. */
#include <sodium.h>

#include "base/instant.h"
#include "base/mem.h"
#include "store/internal.h"

constexpr int64_t USUAL_LEASE = 20 * MICROS_PER_SECOND;

bool store_location_is_shared(const char *location)
{
    return db_location_is_shared(location);
}

void store_set_lease(store *s, double seconds)
{
    s->lease = (int64_t)(seconds * MICROS_PER_SECOND);
}

static err_code recover(const store *s, transaction *tx, err_info *err)
{
    TRY(migrations_apply(tx, err));
    if (s->is_shared) /* What is under way belongs to others, until their leases run out. */
        return ERR_OK;
    TRY(outbox_end_leases(tx, err));
    return jobs_requeue_running(tx, err);
}

static err_code start(store *s, const char *location, err_info *err)
{
    if (sodium_init() < 0)
        return err_set(err, ERR_INTERNAL, "The system gives no random numbers to make job ids from.");
    transaction *tx;
    TRY(db_open(location, &s->db, err));
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    TRY(db_end(tx, recover(s, tx, err), err));
    return sweeper_start(s, err);
}

err_code store_open(const char *location, store **out, err_info *err)
{
    store *s = mem_array(1, sizeof *s);
    if (!s)
        return err_nomem(err);
    *s = (store){.is_shared = db_location_is_shared(location),
                 .lease = USUAL_LEASE,
                 .holds_lock = PTHREAD_MUTEX_INITIALIZER};
    err_code code = start(s, location, err);
    if (code == ERR_OK)
        *out = s;
    else
        store_close(s);
    return code;
}

void store_close(store *s)
{
    if (!s)
        return;
    holds_detach(s);
    sweeper_stop(s);
    db_close(s->db);
    mem_free(s);
}

err_code store_new_ids(transaction *tx, size_t count, int64_t *first, err_info *err)
{
    return db_number(tx, "UPDATE counter SET next_id = next_id + $1 RETURNING next_id - $1",
                     ARGS(db_integer((int64_t)count)), first, err);
}

public_id store_new_public_id()
{
    unsigned char random[PUBLIC_ID_BYTES];
    public_id id;
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(id.text, sizeof id.text, random, sizeof random);
    return id;
}

err_code store_key_reused(const char *key, err_info *err)
{
    return err_field(err, "Idempotency-Key",
                     "The Idempotency-Key '%.*s' came before with another request. Send a new key.",
                     QUOTED(span_of(key)));
}
