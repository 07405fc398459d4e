/* A dataset's rows: all at once for a job, or a chunk at a time for a query. */
#include <assert.h>

#include "store/internal.h"

err_code store_dataset_load(store *s, const dataset_record *dataset, const table *wanted, team *workers,
                            arena *a, table **out, err_info *err)
{
    chunk_list chunks = {0};
    TRY(bundle_list(s, dataset->id, a, &chunks, err));
    return bundle_decode(s, chunks, wanted, workers, a, out, err);
}

typedef struct {
    store *store;
    chunk_list chunks;
    size_t *first_rows; /* Of each chunk, and then the number of rows. */
} row_source;

static size_t chunk_holding(const row_source *source, size_t row)
{
    size_t low = 0, high = source->chunks.count;
    assert(row < source->first_rows[high]);
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (source->first_rows[middle] <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static err_code fetch_chunk(void *context, size_t row, const table *wanted, arena *a, const table **batch,
                            size_t *first, err_info *err)
{
    const row_source *source = context;
    size_t index = chunk_holding(source, row);
    chunk_list one = {source->chunks.bundle, &source->chunks.entries[index], 1};
    table *rows;
    TRY(bundle_decode(source->store, one, wanted, NULL, a, &rows, err));
    *batch = rows;
    *first = source->first_rows[index];
    return ERR_OK;
}

err_code store_dataset_source(store *s, const dataset_record *dataset, arena *a, table_source *out,
                              err_info *err)
{
    chunk_list chunks = {0};
    TRY(bundle_list(s, dataset->id, a, &chunks, err));
    size_t *first_rows = arena_zeroed(a, chunks.count + 1, sizeof *first_rows);
    row_source *source = arena_array(a, 1, sizeof *source);
    if (!first_rows || !source)
        return err_nomem(err);
    for (size_t i = 0; i < chunks.count; i++)
        first_rows[i + 1] = first_rows[i] + chunks.entries[i].rows;
    *source = (row_source){s, chunks, first_rows};
    *out = (table_source){
        .schema = dataset->summary.schema,
        .rows = first_rows[chunks.count],
        .context = source,
        .fetch = fetch_chunk,
    };
    return ERR_OK;
}
