/* What an operator asks of the store as a whole. */
#include "store/internal.h"

static err_code count_backlogs(transaction *tx, store_backlogs *out, err_info *err)
{
    TRY(db_number(tx, "SELECT count(*) FROM jobs WHERE status = 'queued'", nullptr, &out->queued_jobs, err));
    TRY(db_number(tx, "SELECT count(*) FROM jobs WHERE status = 'running'", nullptr, &out->running_jobs,
                  err));
    return db_number(tx, "SELECT count(*) FROM delivery_bodies", nullptr, &out->deliveries, err);
}

err_code store_count_backlogs(store *s, store_backlogs *out, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    return db_end(tx, count_backlogs(tx, out, err), err);
}

static err_code expire(transaction *tx, int64_t before, err_info *err)
{
    const db_value *args = ARGS(db_integer(before));
    TRY(db_run(tx, "DELETE FROM jobs WHERE finished_at < $1", args, err));
    TRY(db_run(tx, "DELETE FROM deliveries WHERE finished_at < $1", args, err));
    return db_run(tx, "DELETE FROM append_receipts WHERE created_at < $1", args, err);
}

err_code store_expire(store *s, int64_t before, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE_UNSYNCED, &tx, err));
    return db_end(tx, expire(tx, before, err), err);
}

/* What has been deleted or erased may still wait for the sweeper, and must not get into a copy. */
err_code store_backup(store *s, int *file, err_info *err)
{
    return db_copy(
        s->db,
        "DELETE FROM bundle_chunks WHERE bundle IN (SELECT id FROM bundles WHERE state <> 'published');"
        "DELETE FROM bundles WHERE state <> 'published';"
        "DELETE FROM chunks WHERE id NOT IN (SELECT chunk FROM bundle_chunks)",
        file, err);
}
