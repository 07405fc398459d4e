/* The job queue. */
#include "base/instant.h"
#include "store/internal.h"
#include "store/replicas.h"

#define JOB_COLUMNS                                                                                    \
    "id, status, model, dataset, algorithm, spec, promote, dataset_bundle, dataset_version, attempt, " \
    "model_version, error, created_at, started_at, finished_at, attempt - 1 - excused, progress, stage"
#define SELECT_JOB_BY_ID "SELECT " JOB_COLUMNS " FROM jobs WHERE id = $1"

/* Fences off the writes of an attempt that has lost its job. $1 is the id and $2 the attempt. */
#define HELD_BY_ATTEMPT "id = $1 AND attempt = $2 AND status = 'running'"

static const char *const STATUS_NAMES[] = {
    [JOB_QUEUED] = "queued", [JOB_RUNNING] = "running",   [JOB_SUCCEEDED] = "succeeded",
    [JOB_FAILED] = "failed", [JOB_CANCELED] = "canceled",
};

const char *job_status_name(job_status status)
{
    return STATUS_NAMES[status];
}

static job_status status_named(span name)
{
    for (size_t status = 0; status < COUNT_OF(STATUS_NAMES); status++)
        if (span_equal(name, span_of(STATUS_NAMES[status])))
            return (job_status)status;
    return JOB_FAILED;
}

static void read_job(db_row *row, arena *a, void *item)
{
    *(job_record *)item = (job_record){
        .id = db_row_string(row, 0, a),
        .status = status_named(db_row_bytes(row, 1)),
        .model = db_row_string(row, 2, a),
        .dataset = db_row_string(row, 3, a),
        .algorithm = db_row_string(row, 4, a),
        .spec = db_row_string(row, 5, a),
        .promote = db_row_integer(row, 6) != 0,
        .dataset_id = db_row_integer(row, 7),
        .dataset_version = db_row_integer(row, 8),
        .attempt = db_row_integer(row, 9),
        .version = db_row_integer(row, 10),
        .error = db_row_string(row, 11, a),
        .created_at = db_row_integer(row, 12),
        .started_at = db_row_integer(row, 13),
        .finished_at = db_row_integer(row, 14),
        .crashes = db_row_integer(row, 15),
        .progress = (double)db_row_integer(row, 16) / 1000,
        .stage = db_row_string(row, 17, a),
    };
}

static db_list job_list(arena *a)
{
    return (db_list){.arena = a, .item_size = sizeof(job_record), .read = read_job};
}

/* Runs a statement that gives the JOB_COLUMNS of one job; if of none, the record's id is null. */
static err_code one_job(transaction *tx, const char *sql, const db_value *args, arena *a, job_record *out,
                        err_info *err)
{
    db_list jobs = job_list(a);
    TRY(db_collect(tx, sql, args, &jobs, err));
    *out = jobs.count > 0 ? *(job_record *)jobs.items : (job_record){};
    return ERR_OK;
}

static err_code no_such_job(const char *id, err_info *err)
{
    return err_set(err, ERR_NOT_FOUND, "There is no job '%.*s'. GET /v1/jobs lists them.",
                   QUOTED(span_of(id)));
}

static err_code recall(transaction *tx, const char *key, const char *fingerprint, arena *a, job_record *out,
                       err_info *err)
{
    const db_value *args = ARGS(db_text(key), db_text(fingerprint));
    int64_t differs;
    TRY(db_number(tx, "SELECT 1 FROM jobs WHERE idempotency_key = $1 AND fingerprint <> $2", args, &differs,
                  err));
    if (differs)
        return store_key_reused(key, err);
    return one_job(tx, "SELECT " JOB_COLUMNS " FROM jobs WHERE idempotency_key = $1", args, a, out, err);
}

err_code store_job_recall(store *s, const char *idempotency_key, const char *fingerprint, arena *a,
                          job_record *out, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    TRY(db_end(tx, recall(tx, idempotency_key, fingerprint, a, out, err), err));
    return out->id ? ERR_OK : err_set(err, ERR_NOT_FOUND, "No job was submitted with that Idempotency-Key.");
}

static err_code check_queue_has_room(transaction *tx, size_t max_queued, err_info *err)
{
    int64_t queued;
    TRY(db_number(tx, "SELECT count(*) FROM jobs WHERE status = 'queued'", nullptr, &queued, err));
    if ((size_t)queued >= max_queued)
        return err_set(err, ERR_UNAVAILABLE,
                       "The queue is full at %zu jobs. Try again later, or raise --max-queued-jobs.",
                       max_queued);
    return ERR_OK;
}

static err_code insert_job(transaction *tx, const job_request *request, arena *a, job_record *out,
                           err_info *err)
{
    public_id id = store_new_public_id();
    int64_t ordinal;
    TRY(store_new_ids(tx, 1, &ordinal, err));
    const dataset_record *dataset = request->dataset;
    return one_job(
        tx,
        "INSERT INTO jobs (status, ordinal, id, model, algorithm, spec, promote, dataset, "
        "dataset_version, dataset_bundle, idempotency_key, fingerprint, created_at, keep_versions) "
        "VALUES ('queued', $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) RETURNING " JOB_COLUMNS,
        ARGS(db_integer(ordinal), db_text(id.text), db_text(request->model), db_text(request->algorithm),
             db_text(request->spec), db_integer(request->promote), db_text(dataset->name),
             db_integer(dataset->version), db_integer(dataset->id), db_text(request->idempotency_key),
             db_text(request->fingerprint), db_integer(instant_now()), db_integer(request->keep_versions)),
        a, out, err);
}

static err_code submit(transaction *tx, const job_request *request, arena *a, job_record *out, err_info *err)
{
    if (request->idempotency_key) {
        TRY(recall(tx, request->idempotency_key, request->fingerprint, a, out, err));
        if (out->id)
            return ERR_OK;
    }
    TRY(db_check_room(tx, 0, err));
    TRY(dataset_check_kept(tx, request->dataset, err));
    TRY(check_queue_has_room(tx, request->max_queued, err));
    TRY(db_notify(tx, "", err));
    return insert_job(tx, request, a, out, err);
}

err_code store_job_submit(store *s, const job_request *request, arena *a, job_record *out, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    return db_end(tx, submit(tx, request, a, out, err), err);
}

err_code store_job_get(store *s, const char *id, arena *a, job_record *out, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    TRY(db_end(tx, one_job(tx, SELECT_JOB_BY_ID, ARGS(db_text(id)), a, out, err), err));
    return out->id ? ERR_OK : no_such_job(id, err);
}

err_code job_reread(transaction *tx, const job_record *job, arena *a, job_record *out, err_info *err)
{
    return one_job(tx, SELECT_JOB_BY_ID, ARGS(db_text(job->id)), a, out, err);
}

err_code store_job_list(store *s, arena *a, job_record **out, size_t *count, err_info *err)
{
    const char *sql = "SELECT " JOB_COLUMNS " FROM jobs ORDER BY ordinal DESC";
    db_list jobs = job_list(a);
    transaction *tx;
    TRY(db_begin(s->db, DB_READ, &tx, err));
    TRY(db_end(tx, db_collect(tx, sql, nullptr, &jobs, err), err));
    *out = jobs.items;
    *count = jobs.count;
    return ERR_OK;
}

/* Only a model's earliest unfinished job can be taken, so no two replicas can start two of one model. */
static err_code claim(transaction *tx, const store *s, arena *a, job_record *out, err_info *err)
{
    int64_t now;
    TRY(db_now(tx, &now, err));
    return one_job(
        tx,
        "UPDATE jobs SET status = 'running', attempt = attempt + 1, started_at = $1, lease_until = $2, "
        "progress = 0, stage = NULL WHERE ordinal = (SELECT ordinal FROM jobs j WHERE status = 'queued' "
        "AND NOT EXISTS (SELECT 1 FROM jobs WHERE model = j.model AND ordinal < j.ordinal "
        "AND " JOB_IS_UNFINISHED ") "
        "ORDER BY ordinal LIMIT 1" DB_SKIP_LOCKED ") RETURNING " JOB_COLUMNS,
        ARGS(db_integer(instant_now()), db_integer(now + s->lease)), a, out, err);
}

/* Unsynced: the attempt is counted to catch a job that kills the process, and a power cut is not
 * its fault. */
err_code store_job_claim(store *s, arena *a, job_record *out, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE_APART, &tx, err));
    TRY(db_end(tx, claim(tx, s, a, out, err), err));
    return out->id ? ERR_OK : err_set(err, ERR_NOT_FOUND, "No job is ready to start.");
}

static err_code renew(transaction *tx, const store *s, const job_record *job, err_info *err)
{
    int64_t now, held;
    TRY(db_now(tx, &now, err));
    TRY(db_number(tx,
                  "UPDATE jobs SET lease_until = $3, progress = $4, stage = $5 WHERE " HELD_BY_ATTEMPT
                  " RETURNING 1",
                  ARGS(db_text(job->id), db_integer(job->attempt), db_integer(now + s->lease),
                       db_integer(llround(job->progress * 1000)), db_text(job->stage)),
                  &held, err));
    return held ? ERR_OK : err_set(err, ERR_CANCELED, "The job was canceled.");
}

err_code store_job_renew(store *s, const job_record *job, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE_APART, &tx, err));
    return db_end(tx, renew(tx, s, job, err), err);
}

static err_code requeue_abandoned(transaction *tx, err_info *err)
{
    int64_t now;
    TRY(db_now(tx, &now, err));
    return db_run(tx,
                  "UPDATE jobs SET status = 'queued', started_at = NULL WHERE ordinal IN "
                  "(SELECT ordinal FROM jobs WHERE status = 'running' AND lease_until < $1" DB_SKIP_LOCKED
                  ")",
                  ARGS(db_integer(now)), err);
}

err_code store_jobs_recover(store *s, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE_APART, &tx, err));
    return db_end(tx, requeue_abandoned(tx, err), err);
}

err_code jobs_requeue_running(transaction *tx, err_info *err)
{
    return db_run(tx, "UPDATE jobs SET status = 'queued', started_at = NULL WHERE status = 'running'",
                  nullptr, err);
}

err_code store_job_release(store *s, const job_record *job, err_info *err)
{
    const char *sql =
        "UPDATE jobs SET status = 'queued', attempt = attempt - 1, started_at = NULL WHERE " HELD_BY_ATTEMPT;
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    return db_end(tx, db_run(tx, sql, ARGS(db_text(job->id), db_integer(job->attempt)), err), err);
}

static err_code fail(transaction *tx, const job_record *job, const char *problem, const announcer *events,
                     size_t *count, err_info *err)
{
    TRY(db_count(
        tx,
        "UPDATE jobs SET status = 'failed', error = $3, finished_at = $4 "
        "WHERE " HELD_BY_ATTEMPT " RETURNING 1",
        ARGS(db_text(job->id), db_integer(job->attempt), db_text(problem), db_integer(instant_now())), count,
        err));
    if (*count > 0)
        TRY(outbox_announce(tx, events, (store_change){.job = job}, err));
    TRY(db_notify(tx, job->id, err));
    return datasets_drop_unused(tx, err);
}

err_code store_job_fail(store *s, const job_record *job, const char *problem, const announcer *events,
                        err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    size_t count = 0;
    TRY(db_end(tx, fail(tx, job, problem, events, &count, err), err));
    s->ended_jobs[JOB_FAILED] += count;
    return ERR_OK;
}

err_code job_succeed(transaction *tx, const job_record *job, int64_t version, bool *goes_live, err_info *err)
{
    const db_value *args =
        ARGS(db_text(job->id), db_integer(job->attempt), db_integer(version), db_integer(instant_now()));
    int64_t held, promotes;
    TRY(db_number(tx,
                  "UPDATE jobs SET status = 'succeeded', model_version = $3, finished_at = $4 "
                  "WHERE " HELD_BY_ATTEMPT " RETURNING 1",
                  args, &held, err));
    if (!held)
        return err_set(err, ERR_CANCELED, "The job was canceled.");
    TRY(db_number(tx, "SELECT promote FROM jobs WHERE id = $1 AND overruled = 0", args, &promotes, err));
    *goes_live = promotes != 0;
    TRY(db_notify(tx, job->id, err));
    return datasets_drop_unused(tx, err);
}

static err_code read_status(void *context, db_row *row, [[maybe_unused]] err_info *err)
{
    job_status *status = context;
    *status = status_named(db_row_bytes(row, 0));
    return ERR_OK;
}

static err_code cancel(transaction *tx, const char *id, size_t *count, err_info *err)
{
    const db_value *args = ARGS(db_text(id), db_integer(instant_now()));
    TRY(db_count(tx,
                 "UPDATE jobs SET status = 'canceled', finished_at = $2 "
                 "WHERE id = $1 AND " JOB_IS_UNFINISHED " RETURNING 1",
                 args, count, err));
    job_status status = JOB_QUEUED; /* Which no job with this id can be any more. */
    TRY(db_each(tx, "SELECT status FROM jobs WHERE id = $1", args, read_status, &status, err));
    if (status == JOB_QUEUED)
        return no_such_job(id, err);
    if (status != JOB_CANCELED)
        return err_set(err, ERR_CONFLICT, "The job has already %s, so it cannot be canceled.",
                       job_status_name(status));
    TRY(db_notify(tx, id, err));
    return datasets_drop_unused(tx, err);
}

err_code store_job_cancel(store *s, const char *id, err_info *err)
{
    transaction *tx;
    TRY(db_begin(s->db, DB_WRITE, &tx, err));
    size_t count = 0;
    TRY(db_end(tx, cancel(tx, id, &count, err), err));
    s->ended_jobs[JOB_CANCELED] += count;
    return ERR_OK;
}

size_t store_jobs_ended(const store *s, job_status ending)
{
    return s->ended_jobs[ending];
}

err_code jobs_cancel_for_model(transaction *tx, const char *model, size_t *count, err_info *err)
{
    TRY(db_count(tx,
                 "UPDATE jobs SET status = 'canceled', finished_at = $2 "
                 "WHERE model = $1 AND " JOB_IS_UNFINISHED " RETURNING 1",
                 ARGS(db_text(model), db_integer(instant_now())), count, err));
    return datasets_drop_unused(tx, err);
}

err_code jobs_overrule(transaction *tx, const char *model, err_info *err)
{
    return db_run(tx, "UPDATE jobs SET overruled = 1 WHERE model = $1 AND " JOB_IS_UNFINISHED,
                  ARGS(db_text(model)), err);
}
