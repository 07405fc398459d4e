/* What replicas on one database need in order to act as one. The terms of store.h hold here too. */
#ifndef STORE_REPLICAS_H
#define STORE_REPLICAS_H

#include "store/store.h"

/* Waits that long for other replicas' news, from one thread only. `hear` gets the id of a job that has ended,
 * "" for any other change, or null if some may have been missed. News is only a hint: store_pulse has the
 * facts. */
[[nodiscard]] err_code store_listen(store *s, int milliseconds, void (*hear)(void *context, const char *job),
                                    void *context, err_info *err);

typedef struct {
    int64_t generation; /* Rises with each change to models or keys. */
    int64_t has_queued_jobs;
} store_state;
[[nodiscard]] err_code store_pulse(store *s, store_state *out, err_info *err);

/* Every version of every model, with only its name, version, bundle, renames and whether it is live. */
[[nodiscard]] err_code store_model_index(store *s, arena *a, model_record **out, size_t *count,
                                         err_info *err);

/* Extends the lease of the job with that id and attempt, and records its progress and stage. ERR_CANCELED if
 * the attempt no longer holds it. */
[[nodiscard]] err_code store_job_renew(store *s, const job_record *job, err_info *err);

/* Queues again the running jobs whose leases have run out. */
[[nodiscard]] err_code store_jobs_recover(store *s, err_info *err);

#endif
