/* Where a row starts cannot be told from the middle of a text: a line end may lie inside quotes. So each
 * thread guesses the first row of its stretch, reads from there, and waits for its turn. By then the block
 * before has ended at the true place. If the guess was wrong, the thread reads its stretch again. */
#include "table/read/pipeline.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    const reading *reading;
    block_consumer consumer;
    size_t stretches;
    atomic_size_t next_stretch;

    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    size_t turn;  /* The stretch whose thread may go on. */
    bool is_over; /* After a failure or a stop. */

    /* These belong to the thread whose turn it is. */
    size_t position, rows;
    oddity_tally oddities;
    err_code rc;
    err_info *err;
} pipeline;

static size_t stretch_start(const pipeline *p, size_t stretch)
{
    const reading *r = p->reading;
    return size_min(r->layout.first_row + stretch * reading_block_bytes(r), r->text.size);
}

static err_code renew(parcel *work, err_info *err)
{
    arena_free(work->block.arena);
    work->block.arena = arena_new();
    work->bytes.size = 0;
    return work->block.arena ? ERR_OK : err_nomem(err);
}

static err_code prepare(const pipeline *p, parcel *work, err_info *err)
{
    return p->consumer.prepare ? p->consumer.prepare(p->consumer.context, work, err) : ERR_OK;
}

/* A failure here needs no report: the stretch is read again in its turn. */
static bool read_ahead(const pipeline *p, size_t stretch, parcel *work)
{
    err_info ignored;
    size_t from = stretch_start(p, stretch), limit = stretch_start(p, stretch + 1);
    return stretch > 0 && renew(work, &ignored) == ERR_OK &&
           block_guess(p->reading, from, limit, &work->block) && prepare(p, work, &ignored) == ERR_OK;
}

static err_code hand_on(pipeline *p, const parcel *work, bool *stop)
{
    const read_limits *limits = &p->reading->request->limits;
    p->position = work->block.end;
    p->rows += work->block.fields.rows;
    oddities_merge(&p->oddities, &work->block.oddities);
    if (p->rows > limits->rows)
        return refuse_many_rows(limits, p->err);
    return work->block.fields.rows > 0 ? p->consumer.take(p->consumer.context, work, stop, p->err) : ERR_OK;
}

static err_code finish_stretch(pipeline *p, size_t stretch, bool is_read, parcel *work, bool *stop)
{
    TRY(team_check(p->reading->request->team, p->err));
    if (is_read && work->block.start == p->position)
        TRY(hand_on(p, work, stop));
    size_t limit = stretch_start(p, stretch + 1);
    while (p->position < limit && !*stop) {
        TRY(renew(work, p->err));
        if (block_read(p->reading, p->position, limit, &work->block, p->err) != ERR_OK)
            return block_locate(p->reading, &work->block, p->rows, p->err);
        TRY(prepare(p, work, p->err));
        TRY(hand_on(p, work, stop));
    }
    return ERR_OK;
}

/* False if the run ended first. */
static bool await_turn(pipeline *p, size_t stretch)
{
    pthread_mutex_lock(&p->lock);
    while (p->turn != stretch && !p->is_over)
        pthread_cond_wait(&p->turn_passed, &p->lock);
    bool may_go = !p->is_over;
    pthread_mutex_unlock(&p->lock);
    return may_go;
}

static void pass_turn(pipeline *p, bool is_over)
{
    pthread_mutex_lock(&p->lock);
    p->turn++;
    p->is_over = is_over;
    pthread_cond_broadcast(&p->turn_passed);
    pthread_mutex_unlock(&p->lock);
}

static void work_through_stretches(void *context, [[maybe_unused]] slice s)
{
    pipeline *p = context;
    buffer scratch = {};
    parcel work = {.block.scratch = &scratch};
    for (bool stop = false; !stop;) {
        size_t stretch = atomic_fetch_add(&p->next_stretch, 1);
        if (stretch >= p->stretches)
            break;
        bool is_read = read_ahead(p, stretch, &work);
        if (!await_turn(p, stretch))
            break;
        p->rc = finish_stretch(p, stretch, is_read, &work, &stop);
        stop |= p->rc != ERR_OK;
        pass_turn(p, stop);
    }
    arena_free(work.block.arena);
    buffer_destroy(&work.bytes);
    buffer_destroy(&scratch);
}

err_code pipeline_run(reading *r, block_consumer consumer, err_info *err)
{
    pipeline p = {.reading = r,
                  .consumer = consumer,
                  .stretches = size_groups(r->text.size - r->layout.first_row, reading_block_bytes(r)),
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .turn_passed = PTHREAD_COND_INITIALIZER,
                  .position = r->layout.first_row,
                  .err = err};
    team *t = r->request->team;
    err_code rc = parallel_for(t, size_min(team_size(t), p.stretches), 1, work_through_stretches, &p, err);
    pthread_cond_destroy(&p.turn_passed);
    pthread_mutex_destroy(&p.lock);
    TRY(rc != ERR_OK ? rc : p.rc);
    if (p.position == r->text.size && !r->has_warned_of_oddities) {
        oddities_warn(&p.oddities, &r->text, &r->warnings);
        r->has_warned_of_oddities = true;
    }
    return ERR_OK;
}
