#include "base/team.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/instant.h"
#include "base/mem.h"

/* Loops tend to come in bursts, and waking a sleeping thread costs about as long as this. */
constexpr double SPIN_SECONDS = 100e-6;
enum { BACKGROUND_NICENESS = 12 };

typedef struct {
    size_t count, grain, slices;
    void (*body)(void *context, slice s);
    err_code (*fallible_body)(void *context, slice s, err_info *err);
    void *context;
    atomic_size_t next_slice;
    atomic_size_t failed_slice;
    err_info *err;
} loop;

typedef struct {
    team *team;
    size_t number;
    pthread_t thread;
} member;

struct team {
    size_t size, started;
    atomic_bool canceled;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    loop *open_loop;     /* The loop that members may still join. */
    atomic_size_t round; /* Rises with each loop, and at the end. */
    atomic_size_t busy;  /* Members inside a loop. */
    bool ending;

    _Atomic(const char *) stage;
    _Atomic double progress;
    double stage_start, stage_end;

    member members[];
};

team *team_new(size_t threads)
{
    size_t size = size_max(threads, 1);
    team *t = mem_zeroed(1, sizeof *t + (size - 1) * sizeof(member));
    if (!t)
        return nullptr;
    t->size = size;
    pthread_mutex_init(&t->lock, nullptr);
    pthread_cond_init(&t->changed, nullptr);
    return t;
}

static void announce(team *t, loop *l)
{
    pthread_mutex_lock(&t->lock);
    t->open_loop = l;
    t->ending = !l;
    t->round++;
    pthread_cond_broadcast(&t->changed);
    pthread_mutex_unlock(&t->lock);
}

void team_free(team *t)
{
    if (!t)
        return;
    announce(t, nullptr);
    for (size_t i = 0; i < t->started; i++)
        pthread_join(t->members[i].thread, nullptr);
    pthread_cond_destroy(&t->changed);
    pthread_mutex_destroy(&t->lock);
    mem_free(t);
}

static void release_team(void *t)
{
    team_free(t);
}

team *team_in(arena *a, size_t threads)
{
    return arena_adopt(a, team_new(threads), release_team);
}

size_t team_size(const team *t)
{
    return t ? t->size : 1;
}

static void record_failure(team *t, loop *l, size_t index, const err_info *err)
{
    if (t)
        pthread_mutex_lock(&t->lock);
    if (index < l->failed_slice) {
        l->failed_slice = index;
        *l->err = *err;
    }
    if (t)
        pthread_mutex_unlock(&t->lock);
}

static void run_slices(team *t, loop *l, size_t worker)
{
    while (l->failed_slice == NOT_FOUND && !(t && t->canceled)) {
        size_t index = atomic_fetch_add(&l->next_slice, 1);
        if (index >= l->slices)
            return;
        size_t begin = index * l->grain;
        slice s = {begin, size_min(begin + l->grain, l->count), index, worker};
        err_info err;
        if (l->body)
            l->body(l->context, s);
        else if (l->fallible_body(l->context, s, &err) != ERR_OK)
            record_failure(t, l, index, &err);
    }
}

/* Waits until `counter` reaches `goal` (or, with `equal` false, leaves it), and returns holding the lock. */
static void await(team *t, const atomic_size_t *counter, bool equal, size_t goal)
{
    if ((*counter == goal) != equal) {
        double deadline = monotonic_seconds() + SPIN_SECONDS;
        while ((*counter == goal) != equal && monotonic_seconds() < deadline)
            sched_yield();
    }
    pthread_mutex_lock(&t->lock);
    while ((*counter == goal) != equal)
        pthread_cond_wait(&t->changed, &t->lock);
}

static void *member_main(void *argument)
{
    const member *m = argument;
    team *t = m->team;
    mem_set_bulk_work(true);
    for (size_t seen = 0;;) {
        await(t, &t->round, false, seen);
        seen = t->round;
        loop *l = t->open_loop;
        bool ending = t->ending;
        t->busy += l != nullptr;
        pthread_mutex_unlock(&t->lock);
        if (ending)
            return nullptr;
        if (!l)
            continue;

        run_slices(t, l, m->number);
        pthread_mutex_lock(&t->lock);
        if (--t->busy == 0)
            pthread_cond_broadcast(&t->changed);
        pthread_mutex_unlock(&t->lock);
    }
}

static void start_members(team *t, size_t wanted)
{
    for (; t->started < wanted; t->started++) {
        member *m = &t->members[t->started];
        *m = (member){.team = t, .number = t->started + 1};
        if (pthread_create(&m->thread, nullptr, member_main, m) != 0)
            return;
    }
}

/* The caller waits only for the members that joined, so one that is slow to wake holds nobody up. */
static void share_loop(team *t, loop *l)
{
    start_members(t, size_min(t->size, l->slices) - 1);
    announce(t, l);
    run_slices(t, l, 0);
    await(t, &t->busy, true, 0);
    t->open_loop = nullptr;
    pthread_mutex_unlock(&t->lock);
}

static err_code run_loop(team *t, loop *l)
{
    l->grain = size_max(l->grain, 1);
    l->slices = l->count / l->grain + (l->count % l->grain != 0);
    l->failed_slice = NOT_FOUND;
    if (team_size(t) > 1 && l->slices > 1)
        share_loop(t, l);
    else
        run_slices(t, l, 0);
    return l->failed_slice != NOT_FOUND ? l->err->code : team_check(t, l->err);
}

err_code parallel_for(team *t, size_t count, size_t grain, void (*body)(void *context, slice s),
                      void *context, err_info *err)
{
    return run_loop(t, &(loop){.count = count, .grain = grain, .body = body, .context = context, .err = err});
}

err_code parallel_try(team *t, size_t count, size_t grain,
                      err_code (*body)(void *context, slice s, err_info *err), void *context, err_info *err)
{
    loop l = {.count = count, .grain = grain, .fallible_body = body, .context = context, .err = err};
    return run_loop(t, &l);
}

void team_cancel(team *t)
{
    t->canceled = true;
}

err_code team_check(const team *t, err_info *err)
{
    return t && t->canceled ? err_set(err, ERR_CANCELED, "The work was canceled.") : ERR_OK;
}

void team_stage(team *t, const char *name, double until)
{
    if (!t)
        return;
    team_advance(t, 1);
    t->stage_start = t->progress;
    t->stage_end = until;
    t->stage = name;
}

void team_advance(team *t, double fraction)
{
    if (!t)
        return;
    double reached = t->stage_start + (fraction < 1 ? fraction : 1) * (t->stage_end - t->stage_start);
    double shown = t->progress;
    while (reached > shown)
        if (atomic_compare_exchange_weak(&t->progress, &shown, reached))
            return;
}

double team_progress(const team *t, const char **stage)
{
    *stage = t->stage;
    return t->progress;
}

typedef struct {
    err_code (*work)(void *context, err_info *err);
    void *context;
    err_info *err;
    err_code result;
} background;

static void *background_main(void *argument)
{
    background *b = argument;
    setpriority(PRIO_PROCESS, (id_t)gettid(), BACKGROUND_NICENESS); /* On Linux, this thread alone. */
    mem_set_bulk_work(true);
    b->result = b->work(b->context, b->err);
    return nullptr;
}

err_code run_in_background(err_code (*work)(void *context, err_info *err), void *context, err_info *err)
{
    background b = {.work = work, .context = context, .err = err};
    pthread_t thread;
    if (pthread_create(&thread, nullptr, background_main, &b) != 0)
        return err_set(err, ERR_UNAVAILABLE, "The system has no thread to spare. Try again later.");
    pthread_join(thread, nullptr);
    return b.result;
}
