/* The threads of one piece of work, with its cancel flag and its progress.
 * Everywhere, a null team means the calling thread alone, with nothing to cancel or report. */
#ifndef BASE_TEAM_H
#define BASE_TEAM_H

#include "base/arena.h"

typedef struct team team;

/* One step of a parallel loop. Slices depend on the count and the grain alone, so results that are kept
 * by `index` and reduced in order are the same at any thread count. */
typedef struct {
    size_t begin, end;
    size_t index;  /* begin / grain. */
    size_t worker; /* Below team_size: picks scratch space, and must never shape a result. */
} slice;

/* `threads` counts the caller. The others start at the first loop that can use them, at the priority of
 * the thread that runs it; if they cannot start, the loop runs on fewer. */
[[nodiscard]] team *team_new(size_t threads);
void team_free(team *t);

/* A team that ends with the arena. */
[[nodiscard]] team *team_in(arena *a, size_t threads);
size_t team_size(const team *t);

/* Runs `body` on [0, count) in slices of `grain`, and gives ERR_CANCELED if the team was canceled.
 * Loops do not nest: a body passes a null team to what it calls. */
[[nodiscard]] err_code parallel_for(team *t, size_t count, size_t grain, void (*body)(void *context, slice s),
                                    void *context, err_info *err);

/* The same for a body that can fail. The error of the earliest slice is the loop's. */
[[nodiscard]] err_code parallel_try(team *t, size_t count, size_t grain,
                                    err_code (*body)(void *context, slice s, err_info *err), void *context,
                                    err_info *err);

/* Any thread may cancel. Long work outside a parallel loop calls team_check now and then. */
void team_cancel(team *t);
[[nodiscard]] err_code team_check(const team *t, err_info *err);

/* Begins a stage that takes the progress from where the last one ended to `until`, of 1.
 * `name` is a string literal. team_advance says how much of the stage is done; progress never falls. */
void team_stage(team *t, const char *name, double until);
void team_advance(team *t, double fraction);

/* Any thread may ask. */
double team_progress(const team *t, const char **stage);

/* Runs `work` to its end on a new thread of low priority, so that serving comes first. A priority cannot
 * be raised again, which is why the caller's own thread is not used. */
[[nodiscard]] err_code run_in_background(err_code (*work)(void *context, err_info *err), void *context,
                                         err_info *err);

#endif
