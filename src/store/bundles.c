/* Reads bundles back. Each chunk is read in a transaction of its own, so that no reader, however slow,
 * holds the database's log; a bundle that is swept away meanwhile is noticed at the next chunk. */
#include "store/internal.h"
#include "table/codec.h"

static err_code bundle_gone(err_info *err)
{
    return err_set(err, ERR_CONFLICT, "The data was replaced or deleted while it was in use. Try again.");
}

static err_code chunk_lost(err_info *err)
{
    return err_set(err, ERR_CORRUPT,
                   "A part of the stored data is missing. Upload or train it again, or restore a backup.");
}

err_code bundle_publish(transaction *tx, int64_t bundle, err_info *err)
{
    int64_t was_staged;
    TRY(db_number(tx,
                  "UPDATE bundles SET state = 'published', sweep_at = NULL WHERE id = $1 AND state = "
                  "'staged' RETURNING 1",
                  ARGS(db_integer(bundle)), &was_staged, err));
    return was_staged ? ERR_OK : bundle_gone(err);
}

static err_code check_kept(transaction *tx, int64_t bundle, err_info *err)
{
    int64_t kept;
    TRY(db_number(tx, "SELECT 1 FROM bundles WHERE id = $1 AND state <> 'dropped'", ARGS(db_integer(bundle)),
                  &kept, err));
    return kept ? ERR_OK : bundle_gone(err);
}

static void read_entry(db_row *row, arena *a, void *item)
{
    *(chunk_entry *)item = (chunk_entry){
        .id = db_row_integer(row, 0),
        .rows = (size_t)db_row_integer(row, 1),
        .table_name = db_row_string(row, 2, a),
    };
}

static err_code list_chunks(transaction *tx, int64_t bundle, arena *a, chunk_list *out, err_info *err)
{
    const db_value *args = ARGS(db_integer(bundle));
    db_list entries = {.arena = a, .item_size = sizeof(chunk_entry), .read = read_entry};
    int64_t expected;
    TRY(check_kept(tx, bundle, err));
    TRY(db_number(tx, "SELECT chunk_count FROM bundles WHERE id = $1", args, &expected, err));
    TRY(db_collect(
        tx, "SELECT chunk, row_count, table_name FROM bundle_chunks WHERE bundle = $1 ORDER BY ordinal", args,
        &entries, err));
    *out = (chunk_list){bundle, entries.items, entries.count};
    return entries.count == (size_t)expected ? ERR_OK : chunk_lost(err);
}

err_code bundle_list(store *s, int64_t bundle, arena *a, chunk_list *out, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    return db_end(tx, list_chunks(tx, bundle, a, out, err), err);
}

static err_code select_chunk(transaction *tx, int64_t bundle, int64_t chunk, buffer *out, err_info *err)
{
    err_code code = db_read_data(tx, "chunks", chunk, out, err);
    if (code != ERR_NOT_FOUND)
        return code;
    TRY(check_kept(tx, bundle, err));
    return chunk_lost(err);
}

static err_code read_chunk(store *s, chunk_list chunks, size_t index, buffer *out, err_info *err)
{
    out->size = 0;
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    return db_end(tx, select_chunk(tx, chunks.bundle, chunks.entries[index].id, out, err), err);
}

static chunk_list sublist(chunk_list chunks, size_t first, size_t count)
{
    return (chunk_list){chunks.bundle, chunks.entries + first, count};
}

/* The chunks that are in memory at a time: one a thread, so that they are decoded while still in cache. */
typedef struct {
    store *store;
    chunk_list chunks;
    size_t capacity;
    buffer *buffers;
    span *contents;
} window;

static err_code fill_window(void *context, slice s, err_info *err)
{
    window *w = context;
    TRY(read_chunk(w->store, w->chunks, s.index, &w->buffers[s.index], err));
    w->contents[s.index] = buffer_span(&w->buffers[s.index]);
    return ERR_OK;
}

static err_code feed_decoder(window *w, chunk_list chunks, table_decoder *decoder, team *workers,
                             err_info *err)
{
    for (size_t first = 0; first < chunks.count; first += w->capacity) {
        w->chunks = sublist(chunks, first, size_min(w->capacity, chunks.count - first));
        TRY(parallel_try(workers, w->chunks.count, 1, fill_window, w, err));
        TRY(table_decoder_add(decoder, w->contents, w->chunks.count, workers, err));
    }
    return ERR_OK;
}

err_code bundle_decode(store *s, chunk_list chunks, const table *wanted, team *workers, arena *a, table **out,
                       err_info *err)
{
    size_t rows = 0;
    for (size_t i = 0; i < chunks.count; i++)
        rows += chunks.entries[i].rows;
    table_decoder *decoder = table_decoder_new(a, wanted, rows);
    window w = {.store = s, .capacity = team_size(workers)};
    w.buffers = arena_zeroed(a, w.capacity, sizeof *w.buffers);
    w.contents = arena_array(a, w.capacity, sizeof *w.contents);
    if (!decoder || !w.buffers || !w.contents)
        return err_nomem(err);

    err_code code = feed_decoder(&w, chunks, decoder, workers, err);
    for (size_t i = 0; i < w.capacity; i++)
        buffer_destroy(&w.buffers[i]);
    TRY(code);
    return table_decoder_finish(decoder, out, err);
}

/* The first of a table's chunks is its schema. */
static err_code load_table(store *s, chunk_list chunks, team *workers, arena *a, table **out, err_info *err)
{
    buffer bytes = {};
    table *schema = nullptr;
    err_code code = read_chunk(s, chunks, 0, &bytes, err);
    if (code == ERR_OK)
        code = table_decode(buffer_span(&bytes), a, &schema, err);
    buffer_destroy(&bytes);
    TRY(code);
    return bundle_decode(s, sublist(chunks, 1, chunks.count - 1), schema, workers, a, out, err);
}

/* The chunks of the table that begins at `first`. */
static chunk_list table_at(chunk_list chunks, size_t first)
{
    size_t end = first + 1;
    while (end < chunks.count && chunks.entries[end].rows > 0)
        end++;
    return sublist(chunks, first, end - first);
}

err_code store_bundle_load(store *s, int64_t bundle, team *workers, arena *a, stored_tables *out,
                           err_info *err)
{
    chunk_list chunks = {};
    TRY(bundle_list(s, bundle, a, &chunks, err));
    stored_tables loaded = {
        .names = arena_array(a, chunks.count, sizeof(const char *)),
        .tables = arena_array(a, chunks.count, sizeof(table *)),
    };
    TRY(arena_status(a, err));
    for (size_t first = 0; first < chunks.count; loaded.count++) {
        chunk_list run = table_at(chunks, first);
        loaded.names[loaded.count] = run.entries[0].table_name;
        TRY(load_table(s, run, workers, a, &loaded.tables[loaded.count], err));
        first += run.count;
    }
    *out = loaded;
    return ERR_OK;
}
