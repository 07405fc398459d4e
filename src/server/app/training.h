/* One job, from its claim to its outcome. */
#ifndef SERVER_APP_TRAINING_H
#define SERVER_APP_TRAINING_H

#include "server/app/app.h"

/* Loads, fits and publishes, or records why not. If the team is canceled while the job still stands, the job
 * goes back in the queue. */
void training_run(app *service, const job_record *job, team *t, double deadline, arena *a);

#endif
