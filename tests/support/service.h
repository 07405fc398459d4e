/* Runs the real binary and calls it over HTTP. All memory is the test arena's.
 *
 *     service *s = serve();
 *     upload(s, "shop", "id,spend\n1,20\n");
 *     assert_has(get(s, "/v1/datasets/shop"), "{'rows': 1}");
 *     assert_problem(call(s, "DELETE /v1/datasets/shp", nullptr), 404, "shp");
 */
#ifndef TESTS_SUPPORT_SERVICE_H
#define TESTS_SUPPORT_SERVICE_H

#include <sys/types.h>

#include "support/database.h"
#include "support/documents.h"

/* A list ended by null, for flags and headers. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, nullptr})

typedef struct {
    /* For the next start. */
    const char *binary;
    const char *const *flags;
    const char *db;  /* A new one, unless the test names another. */
    const char *key; /* The server's KINDRED_API_KEY, or null. Calls do not send it by themselves. */

    const char *directory; /* Where it runs, and keeps an SQLite file. */
    const char *address;   /* "127.0.0.1:PORT", which changes with each start. */
    pid_t pid;             /* 0 while it is not running. */
} service;

/* Not started yet. If it is running at the end of the test, it gets service_stop. */
service *service_new();
void service_start(service *s);

/* The halves of service_start, for starting several together. */
void service_spawn(service *s);
void service_await(service *s);

/* New and started. */
service *serve();
service *serve_with(const char *const *flags);

/* Each fails the test if a sanitizer has reported. SIGTERM must also end in status 0, with nothing
 * cut off. */
void service_stop(service *s);
void service_kill(service *s);

/* Like service_kill, but its leases on PostgreSQL are left to run out. */
void service_kill_replica(service *s);

/* Asserts that the server refuses to start, and gives what it printed. */
const char *service_refusal(service *s);

/* What it has printed since its latest start. */
const char *service_log(const service *s);

typedef struct {
    const char *request; /* "GET /healthz". */
    long status;         /* 0 if no whole reply came. */
    const char *headers, *text;
    json_t *json; /* Null unless the body is one JSON document. */
} reply;

/* `request` is a method and a path. `body` and `headers` may be null. Only try_call may go unanswered. */
reply call(service *s, const char *request, const char *body);
reply call_with(service *s, const char *request, const char *body, const char *const *headers);
reply try_call(service *s, const char *request, const char *body, const char *const *headers);

/* Null when absent. */
const char *header_of(reply r, const char *name);

/* Asserts the status, and gives the JSON. */
json_t *expect(long status, reply r);

/* Asserts a well-formed problem whose detail holds `words`, and gives it. */
json_t *assert_problem(reply r, long status, const char *words);

/* Calls that must succeed. `fields` are JSON members to add to the k-means spec, in single quotes, or "". */
json_t *get(service *s, const char *path);
json_t *upload(service *s, const char *dataset, const char *body);
json_t *train(service *s, const char *model, const char *dataset, const char *fields);

/* Gives the path of the job, without waiting for it. */
const char *submit(service *s, const char *model, const char *dataset, const char *fields);
const char *kmeans_spec(const char *model, const char *dataset, const char *fields);

/* Gives the job at that path once it has ended. */
json_t *await_job(service *s, const char *job);

/* Starts a job that runs for much longer than any test, and gives its path once it is running. */
const char *start_long_job(service *s, const char *model);
void await_running(service *s, const char *job);
void cancel(service *s, const char *job);

/* A value from /metrics. `sample` is a name without its prefix, with its labels in single quotes. */
double metric(service *s, const char *sample);

/* Asks `model`, which was trained on three_groups, about one point. */
#define ONE_POINT "{\"x\": 100, \"y\": 0}"
reply predict_point(service *s, const char *model);

/* CSV of `id` (from 1), `x`, `y`: three tight groups, in which row `id` belongs to group `id % 3`. */
const char *three_groups(size_t rows);

#endif
