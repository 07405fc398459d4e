/* Keeps this process in step with the others on its database. */
#ifndef SERVER_APP_REPLICA_H
#define SERVER_APP_REPLICA_H

#include "server/app/app.h"

[[nodiscard]] err_code replica_start(app *service, replica **out, err_info *err);

/* Before whoever listens for jobs goes away. Null is allowed. */
void replica_stop(replica *r);

/* Before a caller is shown a job. If it has succeeded, the caller's next request must find its version, even
 * though the news of it may still be on its way. */
void replica_notice_job(const app *service, const job_record *job);

#endif
