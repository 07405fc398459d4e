/* What keeps the database from growing without end: keep_versions and --keep-history. */
#include "support/inbox.h"
#include "support/loopback.h"
#include "support/service.h"

static void assert_versions(service *s, const char *rows)
{
    assert_has(get(s, "/v1/models/m/versions?sort=version"), textf("{'rows': %s}", rows));
}

START_TEST(keep_versions_spares_the_newest_and_the_live_one)
{
    service *s = serve();
    upload(s, "d", three_groups(90));
    train(s, "other", "d", "");
    train(s, "m", "d", "");
    train(s, "m", "d", "'promote': false");
    train(s, "m", "d", "'promote': false");
    expect(200, predict_point(s, "m@2"));

    train(s, "m", "d", "'promote': false, 'keep_versions': 2");
    assert_versions(s, "[{'version': 1}, {'version': 3}, {'version': 4}]");
    expect(404, predict_point(s, "m@2"));
    assert_has(expect(200, predict_point(s, "m")), "{'version': 1}");

    expect(200, call(s, "POST /v1/models/m@4/retrain?wait=50", nullptr));
    assert_versions(s, "[{'version': 4}, {'version': 5}]");
    expect(200, predict_point(s, "other@1"));
    assert_problem(call(s, "POST /v1/jobs", kmeans_spec("m", "d", "'keep_versions': 0")), 422,
                   "keep_versions");
}
END_TEST

static double total_of(service *s, const char *path)
{
    return number_at(get(s, path), "total");
}

/* Gives the path of its deliveries. */
static const char *subscribe(service *s, inbox box)
{
    const char *body = quoted(textf("{'url': '%s', 'events': ['job.succeeded']}", box.url));
    return textf("/v1/webhooks/%s/deliveries",
                 text_at(expect(201, call(s, "POST /v1/webhooks", body)), "id"));
}

static double rows_after_append(service *s)
{
    reply r = call_with(s, "POST /v1/datasets/d/rows", "id,x,y\n0,0,0\n", LIST("Idempotency-Key: once"));
    return number_at(expect(200, r), "rows");
}

static const char *id_of_keyed_job(service *s)
{
    reply r = call_with(s, "POST /v1/jobs?wait=50", kmeans_spec("m", "d", ""), LIST("Idempotency-Key: once"));
    return text_at(expect(200, r), "id");
}

START_TEST(old_history_expires_and_unfinished_work_stays)
{
    service *s = serve_with(LIST("--webhook-allow", "127.0.0.1/32"));
    inbox box = inbox_new();
    const char *delivered = subscribe(s, box), *pending = subscribe(s, inbox_closed());
    upload(s, "d", three_groups(90));
    rows_after_append(s);
    const char *first = id_of_keyed_job(s);
    letter_answer(inbox_take(box), 200, "");
    assert_eventually(total_of(s, textf("%s?where.status=delivered", delivered)) == 1);
    ck_assert(rows_after_append(s) == 91);
    ck_assert_str_eq(id_of_keyed_job(s), first);

    service_stop(s);
    s->flags = LIST("--webhook-allow", "127.0.0.1/32", "--keep-history", "1");
    service_start(s);
    const char *running = start_long_job(s, "long");
    assert_eventually(total_of(s, "/v1/jobs") == 1 && total_of(s, delivered) == 0);
    cancel(s, running);
    ck_assert(total_of(s, pending) == 1);
    expect(200, predict_point(s, "m"));
    ck_assert(rows_after_append(s) == 92);
    ck_assert_str_ne(id_of_keyed_job(s), first);
    letter_answer(inbox_take(box), 200, "");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, keep_versions_spares_the_newest_and_the_live_one);
    tcase_add_test(tests, old_history_expires_and_unfinished_work_stays);
}
