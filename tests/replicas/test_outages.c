/* PostgreSQL goes away and comes back. This program has a cluster of its own. */
#include <stdlib.h>

#include "support/replicas.h"

static void control_cluster(const char *verb)
{
    text_of_command(textf("%s %s", getenv("KINDRED_TEST_PG_CTL"), verb));
}

/* The cluster takes any password. */
static const char *with_password(const char *location, const char *password)
{
    const char *at = strchr(location, '@');
    return textf("%.*s:%s%s", (int)(at - location), location, password, at);
}

static void assert_unavailable(reply r)
{
    expect(503, r);
    ck_assert_ptr_nonnull(header_of(r, "Retry-After"));
    ck_assert(!strstr(r.text, "sesame") && !strstr(r.text, "127.0.0.1"));
}

START_TEST(open_models_answer_until_they_are_too_stale)
{
    service *s = replica(with_password(database_new(nullptr), "sesame"), LIST("--max-staleness", "4"));
    service *late = replica_new(s->db, nullptr);
    upload(s, "d", three_groups(90));
    train(s, "m", "d", "'id': 'id'");
    const char *answer = predict_point(s, "m").text;

    control_cluster("stop --mode immediate");
    ck_assert_str_eq(predict_point(s, "m").text, answer);
    get(s, "/v1/models/m/rows/7");
    get(s, "/readyz");
    assert_unavailable(call(s, "PUT /v1/datasets/e", "x\n1\n"));
    assert_unavailable(call(s, "POST /v1/jobs", kmeans_spec("m", "d", "")));
    assert_unavailable(call(s, "DELETE /v1/models/m", nullptr));
    assert_unavailable(predict_point(s, "unknown"));
    ck_assert_str_eq(predict_point(s, "m").text, answer);

    assert_eventually(answers(s, "GET /readyz", 503, "--max-staleness"));
    assert_unavailable(predict_point(s, "m"));
    assert_unavailable(call(s, "GET /v1/models/m/rows/7", nullptr));
    get(s, "/healthz");
    const char *refusal = service_refusal(late);
    assert_contains(refusal, "Cannot reach PostgreSQL");

    control_cluster("start");
    assert_eventually(answers(s, "GET /readyz", 200, ""));
    ck_assert_str_eq(predict_point(s, "m").text, answer);
    assert_has(train(s, "m", "d", "'id': 'id'"), "{'version': 2}");
    assert_contains(service_log(s), "database_lost");
    assert_contains(service_log(s), "database_back");
    ck_assert(!strstr(service_log(s), "sesame") && !strstr(refusal, "sesame"));
}

START_TEST(a_job_and_the_news_outlast_a_restart)
{
    service *a = replica(nullptr, nullptr), *b = replica(a->db, LIST("--role", "api"));
    const char *job = start_slow_job(a, "m", 1);
    control_cluster("stop --mode fast");
    assert_eventually(strstr(service_log(b), "database_lost"));
    control_cluster("start");
    assert_has(await_job(b, job), "{'status': 'succeeded', 'version': 1}");
    get(b, "/v1/models/m/clusters/0");
    expect(200, call(a, "PATCH /v1/models/m/clusters/0", "{\"name\": \"Regulars\"}"));
    assert_spreads(answers(b, "GET /v1/models/m/clusters/0", 200, "Regulars"));
}

/* With `hostaddr`, even a misread address would look up no name and lead nowhere but to this cluster. */
START_TEST(a_mistyped_address_is_refused_without_its_password)
{
    const char *location = database_new(nullptr);
    const char *pinned =
        textf("%s&hostaddr=127.0.0.1&port=%s", location, database_text(location, "SHOW port"));
    const char *mistakes[] = {with_password(pinned, "open@sesame"), with_password(pinned, "sesame/open"),
                              with_password(pinned, "sesame%"),
                              textf("pg%s", strstr(with_password(pinned, "sesame"), "://"))};
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        const char *refusal = service_refusal(replica_new(mistakes[i], nullptr));
        assert_contains(refusal, "postgresql://");
        ck_assert_msg(!strstr(refusal, "sesame"), "%s", refusal);
    }
    replica(with_password(pinned, "open%40sesame"), nullptr);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, open_models_answer_until_they_are_too_stale);
    tcase_add_test(tests, a_job_and_the_news_outlast_a_restart);
    tcase_add_test(tests, a_mistyped_address_is_refused_without_its_password);
}
