#include "base/ticker.h"

#include <pthread.h>
#include <time.h>

#include "base/mem.h"

struct ticker {
    long (*chore)(void *context);
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop_asked;
    bool stopping;
};

/* False once it is time to stop. */
static bool pause_for(ticker *t, long milliseconds)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += milliseconds * 1000000;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;

    pthread_mutex_lock(&t->lock);
    if (!t->stopping)
        pthread_cond_timedwait(&t->stop_asked, &t->lock, &until);
    bool go_on = !t->stopping;
    pthread_mutex_unlock(&t->lock);
    return go_on;
}

static void *run(void *context)
{
    ticker *t = context;
    while (pause_for(t, t->chore(t->context)))
        continue;
    return nullptr;
}

static void ticker_free(ticker *t)
{
    pthread_cond_destroy(&t->stop_asked);
    mem_free(t);
}

err_code ticker_start(long (*chore)(void *context), void *context, ticker **out, err_info *err)
{
    ticker *t = mem_array(1, sizeof *t);
    if (!t)
        return err_nomem(err);
    *t = (ticker){chore, context, .lock = PTHREAD_MUTEX_INITIALIZER};

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&t->stop_asked, &monotonic);
    pthread_condattr_destroy(&monotonic);

    if (pthread_create(&t->thread, nullptr, run, t) != 0) {
        ticker_free(t);
        return err_set(err, ERR_UNAVAILABLE, "Cannot start a thread. Raise the limit on processes.");
    }
    *out = t;
    return ERR_OK;
}

void ticker_stop(ticker *t)
{
    if (!t)
        return;
    pthread_mutex_lock(&t->lock);
    t->stopping = true;
    pthread_cond_signal(&t->stop_asked);
    pthread_mutex_unlock(&t->lock);
    pthread_join(t->thread, nullptr);
    ticker_free(t);
}
