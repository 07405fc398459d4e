/* Takes jobs from the store's queue and runs them on the pool, a few at a time. Any thread may call it. */
#ifndef SERVER_APP_RUNNER_H
#define SERVER_APP_RUNNER_H

#include "server/app/app.h"

/* NULL when out of memory. */
MUST_CHECK runner *runner_new(app *service);

/* Only once runner_drain has given true, or if it was never started. */
void runner_free(runner *r);

void runner_start(runner *r, app_listener listener);

/* Says that the queue may hold a job. */
void runner_wake(runner *r);

/* Call it a few times a second: after a failure of the store, it looks at the queue again. */
void runner_tick(runner *r);

/* Stop the work on jobs that the store has ended, and tell the listener. */
void runner_interrupt_job(runner *r, const char *id);
void runner_interrupt_model(runner *r, const char *model);

/* Of a running job, from 0 to 1. `stage` is a string literal. */
double runner_progress(runner *r, const char *id, const char **stage);

/* Starts no more jobs, and with `interrupt_runs` puts the running ones back in the queue. Gives whether all
 * work has stopped; call it again until then. */
bool runner_drain(runner *r, bool interrupt_runs);

#endif
