/* The event loop and the libuv pool: where all work that may block is done. */
#ifndef SERVER_WORKERS_H
#define SERVER_WORKERS_H

#include "base/error.h"

typedef struct workers workers;

/* Call it before any other thread exists, since it sizes the pool through the environment. */
[[nodiscard]] err_code workers_new(size_t threads, workers **out, err_info *err);

/* Waits for the tasks that were submitted. */
void workers_free(workers *w);

/* Runs `run` on a pool thread. Any thread may call it. */
[[nodiscard]] err_code workers_submit(workers *w, void (*run)(void *context), void *context, err_info *err);

/* Whether a task would find a thread without waiting. */
bool workers_have_room(const workers *w);

/* Turns the loop on the calling thread until `tick` gives false. `tick` runs ten times a second and at
 * once after a signal, must not block, and is told whether SIGTERM or SIGINT has come. */
void workers_run(workers *w, bool (*tick)(void *context, bool stop_requested), void *context);

#endif
