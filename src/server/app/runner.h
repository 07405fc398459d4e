/* Takes jobs from the store's queue and runs them on the pool, a few at a time. Any thread may call it. */
#ifndef SERVER_APP_RUNNER_H
#define SERVER_APP_RUNNER_H

#include "server/app/app.h"

/* Null when out of memory. */
[[nodiscard]] runner *runner_new(app *service);

/* Only once runner_drain has given true, or if it was never started. */
void runner_free(runner *r);

void runner_start(runner *r, app_listener listener);

/* Says that the queue may hold a job. */
void runner_wake(runner *r);

/* Call it a few times a second: it stops the jobs that are past their time and, after a failure of the store,
 * it looks at the queue again. */
void runner_tick(runner *r);

/* Stop the work on jobs that the store has ended, and tell the listener. */
void runner_interrupt_job(runner *r, const char *id);
void runner_interrupt_model(runner *r, const char *model);

/* Tells the listener that a job has ended, perhaps elsewhere; or with null that any may have. */
void runner_announce(runner *r, const char *id);

/* Renews the leases of the jobs that run here, and stops those that have been canceled or given
 * to another. */
[[nodiscard]] err_code runner_renew(runner *r, err_info *err);

/* Brings a job's progress and stage up to date, if it runs here. */
void runner_update_progress(runner *r, job_record *job);

/* Starts no more jobs, and with `interrupt_runs` puts the running ones back in the queue. Gives whether all
 * work has stopped; call it again until then. */
bool runner_drain(runner *r, bool interrupt_runs);

#endif
