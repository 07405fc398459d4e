/* A dataset's rows: all at once for a job, or a chunk at a time for a query or an append. */
#include <assert.h>

#include "store/internal.h"

err_code store_dataset_load(store *s, const dataset_record *dataset, const table *wanted, team *workers,
                            arena *a, table **out, err_info *err)
{
    chunk_list chunks = {};
    TRY(bundle_list(s, dataset->id, a, &chunks, err));
    return bundle_decode(s, chunks, wanted, workers, a, out, err);
}

err_code store_rows_open(store *s, int64_t bundle, arena *a, stored_rows **out, err_info *err)
{
    chunk_list chunks = {};
    if (!hold_new(s, bundle, a))
        return err_nomem(err);
    TRY(bundle_list(s, bundle, a, &chunks, err));
    size_t *first_rows = arena_zeroed(a, chunks.count + 1, sizeof *first_rows);
    *out = arena_array(a, 1, sizeof **out);
    if (!first_rows || !*out)
        return err_nomem(err);
    for (size_t i = 0; i < chunks.count; i++)
        first_rows[i + 1] = first_rows[i] + chunks.entries[i].rows;
    **out = (stored_rows){s, chunks, first_rows};
    return ERR_OK;
}

size_t store_rows_chunks(const stored_rows *rows)
{
    return rows->chunks.count;
}

size_t store_rows_in_chunk(const stored_rows *rows, size_t chunk)
{
    return rows->chunks.entries[chunk].rows;
}

err_code store_rows_read(const stored_rows *rows, size_t chunk, const table *wanted, arena *a, table **out,
                         err_info *err)
{
    chunk_list one = {rows->chunks.bundle, &rows->chunks.entries[chunk], 1};
    return bundle_decode(rows->store, one, wanted, nullptr, a, out, err);
}

static size_t chunk_holding(const stored_rows *rows, size_t row)
{
    size_t low = 0, high = rows->chunks.count;
    assert(row < rows->first_rows[high]);
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (rows->first_rows[middle] <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static err_code fetch_chunk(void *context, size_t row, const table *wanted, arena *a, const table **batch,
                            size_t *first, err_info *err)
{
    const stored_rows *rows = context;
    size_t chunk = chunk_holding(rows, row);
    table *read;
    TRY(store_rows_read(rows, chunk, wanted, a, &read, err));
    *batch = read;
    *first = rows->first_rows[chunk];
    return ERR_OK;
}

err_code store_dataset_source(store *s, const dataset_record *dataset, arena *a, table_source *out,
                              err_info *err)
{
    stored_rows *rows;
    TRY(store_rows_open(s, dataset->id, a, &rows, err));
    *out = (table_source){
        .schema = dataset->summary.schema,
        .rows = rows->first_rows[rows->chunks.count],
        .context = rows,
        .fetch = fetch_chunk,
    };
    return ERR_OK;
}
