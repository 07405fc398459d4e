/* Replicas that die or pause, and data that goes while another replica reads it. */
#include <signal.h>
#include <unistd.h>

#include "support/inbox.h"
#include "support/replicas.h"

static int64_t count_of(const service *s, const char *rows)
{
    return database_number(s->db, textf("SELECT count(*) FROM %s", rows));
}

START_TEST(a_dead_replicas_job_finishes_elsewhere)
{
    service *a = replica(nullptr, nullptr);
    const char *job = start_slow_job(a, "m", 1);
    service_kill_replica(a);
    service *b = replica(a->db, nullptr);
    assert_has(await_job(b, job), "{'status': 'succeeded', 'version': 1}");
    ck_assert_int_eq(database_number(b->db, "SELECT attempt FROM jobs"), 2);
    ck_assert_int_eq(count_of(b, "model_versions"), 1);
}

START_TEST(a_living_replica_keeps_its_job_past_a_lease)
{
    service *a = replica(nullptr, nullptr);
    const char *job = start_slow_job(a, "m", REPLICA_LEASE + 1);
    service *b = replica(a->db, nullptr);
    assert_has(await_job(b, job), "{'status': 'succeeded'}");
    ck_assert_int_eq(database_number(b->db, "SELECT attempt FROM jobs"), 1);
}

START_TEST(a_paused_replica_cannot_overwrite_when_it_wakes)
{
    service *a = replica(nullptr, nullptr);
    const char *job = start_slow_job(a, "m", 1);
    kill(a->pid, SIGSTOP);
    service *b = replica(a->db, nullptr);
    const char *ended = json_text(test_arena, await_job(b, job));
    assert_contains(ended, "succeeded");

    kill(a->pid, SIGCONT);
    assert_eventually(strstr(service_log(a), "job_interrupted"));
    ck_assert_str_eq(json_text(test_arena, get(a, job)), ended);
    ck_assert_int_eq(count_of(b, "model_versions"), 1);
    assert_has(get(a, "/v1/models/m"), "{'version': 1}");
}

/* Tens of megabytes, which is more than sockets hold and than is written in one batch. */
static const char *long_table(size_t rows)
{
    buffer csv = {};
    buffer_append_string(&csv, "note\n");
    for (size_t row = 0; row < rows; row++)
        buffer_printf(&csv, "n%0999zu\n", row);
    return text_of_buffer(&csv);
}

START_TEST(a_dead_replicas_upload_never_shows_and_is_swept)
{
    service *a = replica(nullptr, nullptr), *b = replica(a->db, nullptr);
    slow_inserts(a, "dataset_versions", 2);
    int client = replica_connect(a);
    wire_ask(client, "PUT /v1/datasets/d", "", long_table(10000));
    assert_eventually(count_of(b, "chunks") > 0);
    service_kill_replica(a);
    close(client);

    expect(404, call(b, "GET /v1/datasets/d", nullptr));
    assert_eventually(count_of(b, "bundles") == 0);
    ck_assert_int_eq(count_of(b, "chunks"), 0);
    expect(404, call(b, "GET /v1/datasets/d", nullptr));
}

START_TEST(a_long_export_outlasts_a_delete_elsewhere)
{
    service *a = replica(nullptr, nullptr), *b = replica(a->db, nullptr);
    const char *csv = long_table(30000);
    upload(a, "d", csv);
    int client = replica_connect(a);
    wire_ask(client, "GET /v1/datasets/d/rows?format=csv", "", "");
    ck_assert_int_eq(recv(client, &(char){}, 1, MSG_PEEK), 1);

    expect(204, call(b, "DELETE /v1/datasets/d", nullptr));
    sleep(REPLICA_LEASE + 1);
    ck_assert_int_gt(count_of(b, "chunks"), 0);
    wire_reply export = wire_read(client);
    close(client);
    ck_assert(export.is_whole && export.size >= strlen(csv));
    assert_eventually(count_of(b, "chunks") == 0);
}

START_TEST(an_event_outlives_its_sender)
{
    service *a = replica(nullptr, nullptr);
    inbox box = inbox_new();
    upload(a, "d", three_groups(30));
    expect(201, call(a, "POST /v1/webhooks",
                     quoted(textf("{'url': '%s', 'events': ['job.succeeded']}", box.url))));
    train(a, "m", "d", "");
    const char *id = letter_header(inbox_take(box), "webhook-id");
    replica(a->db, nullptr);
    service_kill_replica(a);
    ck_assert(!inbox_has_caller(box, 1200));

    /* A delivery's lease is longer than a request may take, whatever --lease says. So a minute is made to
     * pass. */
    database_text(a->db, "UPDATE deliveries SET due_at = due_at - 60000000");
    letter again = inbox_take(box);
    ck_assert_str_eq(letter_header(again, "webhook-id"), id);
    letter_answer(again, 200, "");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_dead_replicas_job_finishes_elsewhere);
    tcase_add_test(tests, a_living_replica_keeps_its_job_past_a_lease);
    tcase_add_test(tests, a_paused_replica_cannot_overwrite_when_it_wakes);
    tcase_add_test(tests, a_dead_replicas_upload_never_shows_and_is_swept);
    tcase_add_test(tests, a_long_export_outlasts_a_delete_elsewhere);
    tcase_add_test(tests, an_event_outlives_its_sender);
}
