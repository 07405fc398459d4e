/* Writes a bundle's chunks in unsynced batches, each small enough not to keep other writers waiting.
 * The commit that publishes the bundle syncs them all. */
#include "store/internal.h"
#include "table/codec.h"

constexpr size_t BATCH_BYTES = MIB(2);
enum { BATCH_CHUNKS = 256 };

typedef struct {
    const char *table_name;
    size_t rows;
    size_t end;     /* Of its bytes in the batch. */
    int64_t shared; /* The stored chunk that it is, or 0 if it is new. */
} pending_chunk;

struct store_stage {
    store *store;
    arena *arena;
    bundle_hold *hold; /* Its bundle is 0 until the first batch is written. */
    size_t written;    /* Chunks. */

    buffer batch;
    pending_chunk pending[BATCH_CHUNKS];
    size_t pending_count;
};

static void stage_end(void *object)
{
    store_stage *stage = object;
    buffer_destroy(&stage->batch);
}

err_code store_stage_new(store *s, arena *a, store_stage **out, err_info *err)
{
    store_stage *stage = arena_adopt(a, arena_zeroed(a, 1, sizeof *stage), stage_end);
    bundle_hold *hold = hold_new(s, 0, a);
    if (!stage || !hold)
        return err_nomem(err);
    stage->store = s;
    stage->arena = a;
    stage->hold = hold;
    *out = stage;
    return ERR_OK;
}

static err_code insert_chunks(transaction *tx, const store_stage *stage, int64_t first_id, err_info *err)
{
    size_t begin = 0;
    for (size_t i = 0; i < stage->pending_count; i++) {
        const pending_chunk *chunk = &stage->pending[i];
        db_value id = db_integer(chunk->shared ? chunk->shared : first_id + (int64_t)i);
        span data = {stage->batch.data + begin, chunk->end - begin};
        if (!chunk->shared)
            TRY(db_run(tx, "INSERT INTO chunks (id, data) VALUES ($1, $2)", ARGS(id, db_bytes(data)), err));
        TRY(db_run(tx,
                   "INSERT INTO bundle_chunks (bundle, ordinal, chunk, row_count, table_name) "
                   "VALUES ($1, $2, $3, $4, $5)",
                   ARGS(db_integer(stage->hold->bundle), db_integer((int64_t)(stage->written + i)), id,
                        db_integer((int64_t)chunk->rows), db_text(chunk->table_name)),
                   err));
        begin = chunk->end;
    }
    return ERR_OK;
}

/* `first_id` is followed by one for each chunk. */
static err_code insert_batch(transaction *tx, store_stage *stage, int64_t first_id, err_info *err)
{
    TRY(db_check_room(tx, stage->batch.size, err));
    const char *sql = "UPDATE bundles SET chunk_count = $2 WHERE id = $1 AND state = 'staged' RETURNING 1";
    if (stage->hold->bundle == 0) {
        stage->hold->bundle = first_id; /* Before the commit, or the sweeper might find it with no holder. */
        sql = "INSERT INTO bundles (id, state, chunk_count) VALUES ($1, 'staged', $2) RETURNING 1";
    }
    int64_t is_kept, count = (int64_t)(stage->written + stage->pending_count);
    TRY(db_number(tx, sql, ARGS(db_integer(stage->hold->bundle), db_integer(count)), &is_kept, err));
    if (!is_kept)
        return err_set(err, ERR_UNAVAILABLE,
                       "This replica was away for so long that its work was given up. Try again.");
    return insert_chunks(tx, stage, first_id + 1, err);
}

/* A failure leaves the stage as it was. The ids have a commit of their own, so that replicas write side by
 * side. */
static err_code write_batch(store_stage *stage, err_info *err)
{
    int64_t bundle = stage->hold->bundle, first_id;
    transaction *tx;
    TRY(db_begin(stage->store->db, DB_WRITE_APART, &tx, err));
    TRY(db_end(tx, store_new_ids(tx, 1 + stage->pending_count, &first_id, err), err));
    TRY(db_begin(stage->store->db, DB_WRITE_APART, &tx, err));
    err_code code = db_end(tx, insert_batch(tx, stage, first_id, err), err);
    if (code != ERR_OK) {
        stage->hold->bundle = bundle;
        return code;
    }
    stage->written += stage->pending_count;
    stage->pending_count = 0;
    stage->batch.size = 0;
    return ERR_OK;
}

static err_code make_room(store_stage *stage, err_info *err)
{
    if (stage->batch.size >= BATCH_BYTES || stage->pending_count == BATCH_CHUNKS)
        return write_batch(stage, err);
    return ERR_OK;
}

/* Records the bytes that were just added to the batch as a chunk. */
static void end_chunk(store_stage *stage, const char *table_name, size_t rows)
{
    stage->pending[stage->pending_count++] = (pending_chunk){table_name, rows, stage->batch.size, 0};
}

static err_code sink_put(void *context, span chunk, size_t rows, err_info *err)
{
    store_stage *stage = context;
    TRY(make_room(stage, err));
    buffer_append(&stage->batch, chunk.data, chunk.size);
    TRY(buffer_status(&stage->batch, err));
    end_chunk(stage, "", rows);
    return ERR_OK;
}

/* Leaves the bundle to the sweeper, and begins another. */
static err_code sink_restart(void *context, [[maybe_unused]] err_info *err)
{
    store_stage *stage = context;
    stage->hold->bundle = 0;
    stage->written = 0;
    stage->pending_count = 0;
    stage->batch.size = 0;
    return ERR_OK;
}

chunk_sink store_stage_sink(store_stage *stage)
{
    return (chunk_sink){.context = stage, .put = sink_put, .restart = sink_restart};
}

err_code store_stage_share(store_stage *stage, const stored_rows *rows, size_t chunk, err_info *err)
{
    const chunk_entry *entry = &rows->chunks.entries[chunk];
    TRY(make_room(stage, err));
    stage->pending[stage->pending_count++] = (pending_chunk){"", entry->rows, stage->batch.size, entry->id};
    return ERR_OK;
}

static err_code stage_rows(store_stage *stage, const char *name, const table *t, size_t first, size_t count,
                           err_info *err)
{
    TRY(make_room(stage, err));
    TRY(table_encode(t, first, count, &stage->batch, err));
    end_chunk(stage, name, count);
    return ERR_OK;
}

err_code store_stage_table(store_stage *stage, const char *name, const table *t, team *workers, err_info *err)
{
    const char *kept_name = arena_string(stage->arena, span_of(name));
    if (!kept_name)
        return err_nomem(err);
    TRY(stage_rows(stage, kept_name, t, 0, 0, err));
    for (size_t first = 0; first < t->rows;) {
        size_t count = table_chunk_rows(t, first);
        TRY(team_check(workers, err));
        TRY(stage_rows(stage, kept_name, t, first, count, err));
        first += count;
    }
    return ERR_OK;
}

err_code store_stage_finish(store_stage *stage, int64_t *bundle, err_info *err)
{
    if (stage->pending_count > 0 || stage->hold->bundle == 0)
        TRY(write_batch(stage, err));
    buffer_destroy(&stage->batch);
    *bundle = stage->hold->bundle;
    return ERR_OK;
}

int64_t stage_bundle(const store_stage *stage)
{
    return stage->hold->bundle;
}
