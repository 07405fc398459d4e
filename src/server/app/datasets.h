/* Taking in datasets. */
#ifndef SERVER_APP_DATASETS_H
#define SERVER_APP_DATASETS_H

#include "server/app/app.h"
#include "table/profile/profile.h"

/* Creates or replaces a dataset. On any error the old one stays. */
[[nodiscard]] err_code datasets_put(app *service, const char *name, read_request request, arena *a,
                                    dataset_record *out, bool *created, err_info *err);

[[nodiscard]] err_code datasets_delete(app *service, const char *name, err_info *err);

/* For appends too. */

/* Adds the limits of an upload, and a team. */
void datasets_complete_request(const app *service, arena *a, read_request *request);
void datasets_log_stored(const dataset_record *dataset);

/* Reads back all that is staged, and profiles it. */
[[nodiscard]] err_code datasets_profile_stage(store *db, store_stage *stage, const table *schema, team *t,
                                              arena *a, profile **out, err_info *err);

#endif
