/* The one commit that puts an erasure into effect. The terms of store.h hold here too. */
#ifndef STORE_ERASURE_H
#define STORE_ERASURE_H

#include "store/store.h"

typedef struct {
    int64_t bundle;
    store_stage *stage; /* Its new tables, or null if it stays as it is. */
    const char *report;
} erased_version;

typedef struct {
    const char *dataset;
    const dataset_record *base;   /* Null if the dataset has been deleted. */
    store_stage *rows;            /* Those that stay, or null if all do. */
    const table_summary *summary; /* Of those. With no rows, the dataset is deleted. */

    const erased_version *versions; /* Every one that was trained on it. */
    size_t version_count;

    /* Each sets `out` to the text to keep in place of `text`: the same span, another in `a`, or for a
     * delivery an empty one to drop it. */
    err_code (*edit_delivery)(void *context, const char *model, span text, arena *a, span *out,
                              err_info *err);
    err_code (*edit_problem)(void *context, const char *model, span text, arena *a, span *out, err_info *err);
    void *context;
} erasure;

typedef struct {
    int64_t version; /* The dataset's, or 0. */
    size_t deliveries, canceled_jobs;
} erasure_outcome;

/* Unfinished jobs on earlier versions of the dataset begin again on the new one, or are canceled if there is
 * none. ERR_CONFLICT if the dataset or its models have changed since they were read. */
[[nodiscard]] err_code store_erase(store *s, const erasure *e, arena *a, erasure_outcome *out, err_info *err);

#endif
