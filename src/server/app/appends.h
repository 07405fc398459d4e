/* Adding rows to a dataset. */
#ifndef SERVER_APP_APPENDS_H
#define SERVER_APP_APPENDS_H

#include "server/app/app.h"

typedef struct {
    const char *dataset;
    read_request rows;           /* The limits and the team are added here. */
    const char *replace_by;      /* Or null. */
    const char *idempotency_key; /* Or null. */
} append_request;

/* Gives the dataset as it then is. A request whose key has been seen changes nothing, and nor does
 * an error. */
[[nodiscard]] err_code appends_apply(app *service, append_request request, arena *a, dataset_record *out,
                                     err_info *err);

#endif
