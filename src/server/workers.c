#include "server/workers.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <uv.h>

#include "base/mem.h"

enum { TICK_MILLISECONDS = 100 };

static const int stop_signals[] = {SIGTERM, SIGINT};

typedef struct task {
    uv_work_t work;
    void (*run)(void *context);
    void *context;
    STAILQ_ENTRY(task) link;
} task;

struct workers {
    uv_loop_t loop;
    uv_timer_t timer;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    bool (*tick)(void *context, bool stop_requested); /* Null outside workers_run. */
    void *tick_context;
    bool stop_requested;

    /* Only the loop's thread may queue work, so other threads leave it here and ring. */
    pthread_mutex_t inbox_lock;
    STAILQ_HEAD(, task) inbox;
    uv_async_t bell;
    atomic_size_t unfinished;
    size_t threads;
};

static void run_task(uv_work_t *work)
{
    task *t = work->data;
    t->run(t->context);
}

static void finish_task(uv_work_t *work, [[maybe_unused]] int status)
{
    workers *w = work->loop->data;
    mem_free(work->data);
    w->unfinished--;
}

static void empty_inbox(uv_async_t *bell)
{
    workers *w = bell->loop->data;
    pthread_mutex_lock(&w->inbox_lock);
    task *next = STAILQ_FIRST(&w->inbox);
    STAILQ_INIT(&w->inbox);
    pthread_mutex_unlock(&w->inbox_lock);
    for (; next; next = STAILQ_NEXT(next, link))
        uv_queue_work(&w->loop, &next->work, run_task, finish_task);
}

err_code workers_submit(workers *w, void (*run)(void *context), void *context, err_info *err)
{
    task *t = mem_array(1, sizeof *t);
    if (!t)
        return err_nomem(err);
    *t = (task){.work.data = t, .run = run, .context = context};
    w->unfinished++;
    pthread_mutex_lock(&w->inbox_lock);
    STAILQ_INSERT_TAIL(&w->inbox, t, link);
    uv_async_send(&w->bell); /* Under the lock, or the task could end and `w` be freed before it. */
    pthread_mutex_unlock(&w->inbox_lock);
    return ERR_OK;
}

static void on_timer(uv_timer_t *timer)
{
    workers *w = timer->loop->data;
    if (w->tick && !w->tick(w->tick_context, w->stop_requested)) {
        w->tick = nullptr;
        uv_timer_stop(timer);
        uv_stop(&w->loop);
    }
}

bool workers_have_room(const workers *w)
{
    return w->unfinished < w->threads;
}

static void on_signal(uv_signal_t *handle, [[maybe_unused]] int number)
{
    workers *w = handle->loop->data;
    w->stop_requested = true;
    on_timer(&w->timer);
}

void workers_run(workers *w, bool (*tick)(void *context, bool stop_requested), void *context)
{
    w->tick = tick;
    w->tick_context = context;
    uv_timer_start(&w->timer, on_timer, 0, TICK_MILLISECONDS);
    uv_run(&w->loop, UV_RUN_DEFAULT);
}

/* Gives 0, or libuv's error. */
static int open_handles(workers *w)
{
    int status = uv_async_init(&w->loop, &w->bell, empty_inbox);
    if (status == 0)
        status = uv_timer_init(&w->loop, &w->timer);
    for (size_t i = 0; status == 0 && i < COUNT_OF(stop_signals); i++) {
        status = uv_signal_init(&w->loop, &w->signals[i]);
        if (status == 0)
            status = uv_signal_start(&w->signals[i], on_signal, stop_signals[i]);
    }
    return status;
}

static err_code loop_failure(int status, err_info *err)
{
    return err_set(err, ERR_INTERNAL, "Could not start the event loop: %s.", uv_strerror(status));
}

err_code workers_new(size_t threads, workers **out, err_info *err)
{
    char pool_size[24];
    snprintf(pool_size, sizeof pool_size, "%zu", threads);
    if (setenv("UV_THREADPOOL_SIZE", pool_size, true) != 0)
        return err_system(err, "size the thread pool");
    signal(SIGPIPE, SIG_IGN);

    workers *w = mem_zeroed(1, sizeof *w);
    if (!w)
        return err_nomem(err);
    w->threads = threads;
    int status = uv_loop_init(&w->loop);
    if (status != 0) {
        mem_free(w);
        return loop_failure(status, err);
    }
    w->loop.data = w;
    pthread_mutex_init(&w->inbox_lock, nullptr);
    STAILQ_INIT(&w->inbox);
    status = open_handles(w);
    if (status != 0) {
        workers_free(w);
        return loop_failure(status, err);
    }
    *out = w;
    return ERR_OK;
}

static void close_handle(uv_handle_t *handle, [[maybe_unused]] void *unused)
{
    uv_close(handle, nullptr);
}

void workers_free(workers *w)
{
    if (!w)
        return;
    while (w->unfinished > 0)
        uv_run(&w->loop, UV_RUN_ONCE);
    uv_walk(&w->loop, close_handle, nullptr);
    uv_run(&w->loop, UV_RUN_DEFAULT);
    uv_loop_close(&w->loop);
    pthread_mutex_destroy(&w->inbox_lock);
    mem_free(w);
}
