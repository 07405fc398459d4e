/* What the service counts, for GET /metrics. */
#ifndef SERVER_APP_METRICS_H
#define SERVER_APP_METRICS_H

#include <stdatomic.h>

#include "server/app/app.h"

/* For all versions of one model, since the server started. */
typedef struct {
    atomic_size_t predictions, alerts;
} model_tally;

/* Null when out of memory. */
[[nodiscard]] metrics *metrics_new();
void metrics_free(metrics *m);

/* It lasts as long as `m`. Null when out of memory. */
model_tally *metrics_of_model(metrics *m, const char *name);

void metrics_count_answers(model_tally *tally, const table *answers);

/* From memory alone. */
void metrics_write(app *service, buffer *out);

/* Whether the database answers, and if so the work that waits there. */
void metrics_write_backlogs(store *db, buffer *out);

#endif
