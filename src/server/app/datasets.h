/* Taking in datasets. */
#ifndef SERVER_APP_DATASETS_H
#define SERVER_APP_DATASETS_H

#include "server/app/app.h"

/* Creates or replaces a dataset, adding the limits and a team to `request`. On any error the old one stays.
 */
MUST_CHECK err_code datasets_put(app *service, const char *name, read_request request, arena *a,
                                 dataset_record *out, bool *created, err_info *err);

MUST_CHECK err_code datasets_delete(app *service, const char *name, err_info *err);

#endif
