#include "server/app/jobs.h"
#include "base/instant.h"
#include "server/app/models.h"
#include "server/app/replica.h"
#include "server/problem.h"
#include "server/routes/handlers.h"
#include "server/routes/reply.h"
#include "server/routes/request.h"

/* A call that answers with a job, perhaps after waiting for its end. */
typedef struct {
    const char *id;
    double seconds, deadline;
    bool submitted; /* By this call, whose status then tells the outcome. */
} job_wait;

/* Makes the call's state a job_wait. */
static err_code begin_wait(http_call *call, err_info *err)
{
    const app *service = call->context;
    const char *text = http_option(call, "wait");
    double seconds = 0;
    if (text && (!number_parse_double(span_of(text), &seconds) || seconds < 0))
        return err_field(err, "wait", "'wait' is a number of seconds, not '%.80s'.", text);
    if (seconds > (double)service->config->max_wait)
        return err_field(err, "wait", "'wait' is at most %zu seconds (--max-wait). Ask again to wait longer.",
                         service->config->max_wait);
    job_wait wait = {.seconds = seconds, .deadline = monotonic_seconds() + seconds};
    call->state = arena_copy(call->arena, &wait, 1, sizeof wait);
    return call->state ? ERR_OK : err_nomem(err);
}

static err_code reply_job(http_call *call, const job_record *job, err_info *err)
{
    table *described;
    replica_notice_job(call->context, job);
    TRY(jobs_describe(call->context, job, 1, call->arena, &described, err));
    return reply_row(call, described, 0, err);
}

/* The problem of a job that failed or was canceled, with the job's id. */
static err_code reply_job_problem(http_call *call, const job_record *job, err_info *err)
{
    json_t *problem = nullptr;
    if (job->error) {
        TRY(json_parse(span_of(job->error), call->arena, &problem, err));
    } else {
        err_set(err, ERR_CANCELED, "The job was canceled.");
        problem = json_in(call->arena, problem_new(err));
    }
    if (!problem || json_object_set_new(problem, "job", json_string(job->id)) != 0)
        return err_nomem(err);
    call->status = (unsigned)json_integer_value(json_object_get(problem, "status"));
    call->content_type = "application/problem+json";
    return reply_json(call, problem, err);
}

static err_code reply_submitted(http_call *call, const job_record *job, bool waited, err_info *err)
{
    const char *location = arena_printf(call->arena, "/v1/jobs/%s", job->id);
    if (!location)
        return err_nomem(err);
    http_add_header(call, "Location", location);
    if (waited && (job->status == JOB_FAILED || job->status == JOB_CANCELED))
        return reply_job_problem(call, job, err);
    call->status = waited && job->status == JOB_SUCCEEDED ? 200 : 202;
    return reply_job(call, job, err);
}

static err_code await_job(http_call *call, err_info *err)
{
    const app *service = call->context;
    const job_wait *wait = call->state;
    job_record job;
    if (wait->seconds > 0)
        http_watch(call, wait->id);
    TRY(store_job_get(service->store, wait->id, call->arena, &job, err));

    bool ended = job.status != JOB_QUEUED && job.status != JOB_RUNNING;
    if (!ended && wait->seconds > 0 && !http_wait_is_over(call)) {
        err_code code = http_park(call, wait->deadline, await_job, err);
        if (code == ERR_OK || !wait->submitted) /* A job that was accepted must not look refused. */
            return code;
    }
    return wait->submitted ? reply_submitted(call, &job, wait->seconds > 0, err) : reply_job(call, &job, err);
}

static err_code await_submitted(http_call *call, const job_record *job, err_info *err)
{
    job_wait *wait = call->state;
    wait->id = job->id;
    wait->submitted = true;
    return wait->seconds > 0 ? await_job(call, err) : reply_submitted(call, job, false, err);
}

static err_code read_submission(http_call *call, json_t **body, const char **key, err_info *err)
{
    TRY(begin_wait(call, err));
    TRY(request_idempotency_key(call, key, err));
    return request_object(call, body, err);
}

err_code submit_job(http_call *call, err_info *err)
{
    json_t *spec;
    const char *key;
    job_record job;
    TRY(read_submission(call, &spec, &key, err));
    TRY(jobs_submit(call->context, spec, key, call->arena, &job, err));
    return await_submitted(call, &job, err);
}

err_code retrain_model(http_call *call, err_info *err)
{
    model_ref ref;
    json_t *changes;
    const char *key;
    job_record job;
    TRY(models_parse_ref(call->captures[0], call->arena, &ref, err));
    TRY(read_submission(call, &changes, &key, err));
    TRY(jobs_retrain(call->context, ref, changes, key, call->arena, &job, err));
    return await_submitted(call, &job, err);
}

err_code get_job(http_call *call, err_info *err)
{
    TRY(begin_wait(call, err));
    job_wait *wait = call->state;
    wait->id = call->captures[0];
    return await_job(call, err);
}

err_code cancel_job(http_call *call, err_info *err)
{
    TRY(jobs_cancel(call->context, call->captures[0], err));
    return get_job(call, err);
}

err_code list_jobs(http_call *call, err_info *err)
{
    app *service = call->context;
    job_record *jobs;
    size_t count;
    table *described;
    TRY(store_job_list(service->store, call->arena, &jobs, &count, err));
    TRY(jobs_describe(service, jobs, count, call->arena, &described, err));
    return reply_table(call, table_source_of(described), err);
}
