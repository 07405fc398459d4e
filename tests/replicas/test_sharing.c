/* What is done on one replica holds on the others. */
#include <unistd.h>

#include "support/inbox.h"
#include "support/replicas.h"

static const char three[] = "'id': 'id', 'params': {'k': 3}";

START_TEST(replicas_that_start_together_migrate_once)
{
    service *all[4] = {replica_new(nullptr, nullptr)};
    for (size_t i = 1; i < COUNT_OF(all); i++)
        all[i] = replica_new(all[0]->db, nullptr);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        service_spawn(all[i]);
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        service_await(all[i]);
        assert_has(upload(all[i], "d", "x\n1\n"), textf("{'version': %zu}", i + 1));
    }
    ck_assert_int_eq(database_number(all[0]->db, "SELECT count(*) FROM counter"), 1);
    ck_assert_int_eq(database_number(all[0]->db, "SELECT count(*) - max(version) FROM kindred_migrations"),
                     0);
}

START_TEST(a_new_version_answers_at_once_where_its_success_was_heard)
{
    service *a = replica(nullptr, nullptr), *b = replica(a->db, LIST("--role", "api"));
    upload(a, "d", three_groups(90));
    expect(404, predict_point(b, "m"));
    train(a, "m", "d", three);
    ck_assert_str_eq(predict_point(b, "m").text, predict_point(a, "m").text);
    for (int version = 2; version <= 20; version++) {
        const char *job = submit(b, "m", "d", three);
        if (version % 2)
            await_job(b, job);
        else
            assert_eventually(answers(b, textf("GET %s", job), 200, "succeeded"));
        assert_has(expect(200, predict_point(b, "m")), textf("{'version': %d}", version));
    }
}

START_TEST(changes_to_models_spread)
{
    service *a = replica(nullptr, nullptr), *b = replica(a->db, nullptr);
    upload(a, "d", three_groups(90));
    train(a, "m", "d", three);
    train(a, "m", "d", three);
    assert_spreads(number_at(predict_point(b, "m").json, "version") == 2);

    expect(200, call(a, "POST /v1/models/m@1/promote", nullptr));
    assert_spreads(number_at(predict_point(b, "m").json, "version") == 1);

    expect(200, call(a, "PATCH /v1/models/m/clusters/0", "{\"name\": \"Regulars\"}"));
    assert_spreads(answers(b, "GET /v1/models/m/clusters/0", 200, "Regulars"));

    get(b, "/v1/models/m/rows/7");
    get(b, "/v1/models/m@2/rows/7");
    expect(200, call(a, "POST /v1/erasures", quoted("{'dataset': 'd', 'column': 'id', 'ids': [7]}")));
    assert_spreads(answers(b, "GET /v1/models/m/rows/7", 404, "") &&
                   answers(b, "GET /v1/models/m@2/rows/7", 404, ""));

    expect(200, predict_point(b, "m@2"));
    expect(204, call(a, "DELETE /v1/models/m@2", nullptr));
    assert_spreads(predict_point(b, "m@2").status == 404);

    expect(200, predict_point(b, "m"));
    expect(204, call(a, "DELETE /v1/models/m", nullptr));
    assert_spreads(predict_point(b, "m").status == 404);
}

START_TEST(new_and_revoked_keys_spread)
{
    service *a = replica_new(nullptr, nullptr), *b = replica_new(a->db, nullptr);
    a->key = b->key = "the-admin-key-of-this-test";
    service_start(a);
    service_start(b);
    const char *const *admin = LIST(textf("Authorization: Bearer %s", a->key));
    json_t *made =
        expect(201, call_with(a, "POST /v1/keys", quoted("{'name': 'n', 'scope': 'read'}"), admin));
    const char *const *reader = LIST(textf("Authorization: Bearer %s", text_at(made, "key")));
    assert_spreads(call_with(b, "GET /v1/models", nullptr, reader).status == 200);
    expect(204, call_with(a, textf("DELETE /v1/keys/%s", text_at(made, "id")), nullptr, admin));
    assert_spreads(call_with(b, "GET /v1/models", nullptr, reader).status == 401);
}

START_TEST(an_api_replica_follows_and_cancels_a_workers_job)
{
    service *api = replica(nullptr, LIST("--role", "api"));
    upload(api, "d", three_groups(90));
    const char *first = submit(api, "first", "d", three);
    assert_has(get(api, textf("%s?wait=1", first)), "{'status': 'queued'}");

    service *worker = replica(api->db, LIST("--role", "worker"));
    assert_has(await_job(api, first), "{'status': 'succeeded'}");
    expect(404, predict_point(worker, "first"));
    expect(200, call(worker, "GET /readyz", nullptr));
    expect(200, call(worker, "GET /metrics", nullptr));

    const char *job = start_long_job(api, "m");
    assert_eventually(number_at(get(api, job), "progress") > 0);
    int waiter = replica_connect(replica(api->db, LIST("--role", "api")));
    wire_ask(waiter, textf("GET %s?wait=50", job), "", "");
    get(api, textf("%s?wait=1", job));
    double start = monotonic_seconds();
    cancel(api, job);
    assert_contains(wire_read(waiter).body, "canceled");
    ck_assert_double_lt(monotonic_seconds() - start, 2);
    close(waiter);
    assert_eventually(strstr(service_log(worker), "job_interrupted"));
}

START_TEST(a_role_needs_postgres)
{
    service *s = replica_new("kindred.db", LIST("--role", "api"));
    assert_contains(service_refusal(s), "postgresql://");
}

START_TEST(two_senders_deliver_each_event_once)
{
    enum { EVENTS = 20 };
    service *a = replica(nullptr, nullptr), *b = replica(a->db, nullptr);
    inbox box = inbox_new();
    upload(a, "d", three_groups(30));
    expect(201, call(a, "POST /v1/webhooks",
                     quoted(textf("{'url': '%s', 'events': ['job.succeeded']}", box.url))));
    for (int i = 0; i < EVENTS; i++)
        submit(i % 2 ? a : b, textf("m%d", i), "d", three);
    json_t *seen = json_in(test_arena, json_object());
    for (int i = 0; i < EVENTS; i++) {
        letter l = inbox_take(box);
        json_object_set_new(seen, letter_header(l, "webhook-id"), json_true());
        letter_answer(l, 200, "");
    }
    ck_assert_uint_eq(json_object_size(seen), EVENTS);
    ck_assert(!inbox_has_caller(box, 1200));
}

START_TEST(a_backup_is_left_to_pg_dump)
{
    assert_problem(call(replica(nullptr, nullptr), "GET /v1/backup", nullptr), 409, "pg_dump");
}

/* PostgreSQL refuses such text where SQLite takes it. */
START_TEST(text_that_is_not_utf8_is_no_fault_of_the_servers)
{
    static const char *const requests[] = {
        "GET /v1/jobs/%FF",        "POST /v1/jobs/%FF/cancel", "GET /v1/datasets/%FF",
        "DELETE /v1/datasets/%FF", "GET /v1/models/%FF",       "DELETE /v1/models/%FF",
        "DELETE /v1/webhooks/%FF", "DELETE /v1/keys/%FF",      "GET /v1/webhooks/%FF/deliveries",
        "GET /v1/jobs/a%00b",
    };
    service *shared = replica(nullptr, nullptr), *alone = replica("kindred.db", nullptr);
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        expect(call(alone, requests[i], nullptr).status, call(shared, requests[i], nullptr));

    const char *const *latin1 = LIST("Idempotency-Key: caf\xE9");
    upload(shared, "d", three_groups(30));
    upload(alone, "d", three_groups(30));
    const char *spec = kmeans_spec("m", "d", three);
    expect(call_with(alone, "POST /v1/jobs", spec, latin1).status,
           call_with(shared, "POST /v1/jobs", spec, latin1));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, replicas_that_start_together_migrate_once);
    tcase_add_test(tests, a_new_version_answers_at_once_where_its_success_was_heard);
    tcase_add_test(tests, changes_to_models_spread);
    tcase_add_test(tests, new_and_revoked_keys_spread);
    tcase_add_test(tests, an_api_replica_follows_and_cancels_a_workers_job);
    tcase_add_test(tests, a_role_needs_postgres);
    tcase_add_test(tests, two_senders_deliver_each_event_once);
    tcase_add_test(tests, a_backup_is_left_to_pg_dump);
    tcase_add_test(tests, text_that_is_not_utf8_is_no_fault_of_the_servers);
}
