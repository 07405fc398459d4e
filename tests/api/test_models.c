/* Versions, and which of them is live. */
#include "support/service.h"

static service *serve_model()
{
    service *s = serve();
    upload(s, "d", three_groups(90));
    train(s, "m", "d", "");
    return s;
}

/* Asks in each way, since predictions and lookups come from a cache. */
static void assert_live(service *s, int version)
{
    const char *pattern = textf("{'version': %d}", version);
    assert_has(get(s, "/v1/models/m"), pattern);
    assert_has(get(s, "/v1/models/m/rows/1"), pattern);
    assert_has(expect(200, call(s, "POST /v1/models/m/predict", "x,y\n1,2\n")), pattern);
}

START_TEST(a_model_reports_what_it_used_and_found)
{
    service *s = serve_model();
    json_t *model = get(s, "/v1/models/m");
    assert_has(model, "{'name': 'm', 'version': 1, 'live': true, 'algorithm': 'kmeans', 'dataset': 'd',"
                      " 'params': {'k': 3}, 'features': ['x', 'y'], 'ignored': [{'column': 'id'}],"
                      " 'metrics': {'clusters': 3}, 'warnings': []}");
    ck_assert_double_gt(number_at(model, "metrics.between_ratio"), 0.99);
    ck_assert(json_equal(value_at(get(s, "/v1/models"), "rows.0"), model));
    assert_has(get(s, "/v1/models/m/clusters"), "{'rows': [{'size': 30}, {'size': 30}, {'size': 30}]}");
}
END_TEST

START_TEST(versions_are_promoted_and_rolled_back)
{
    service *s = serve_model();
    assert_live(s, 1);
    train(s, "m", "d", "'params': {'k': 2}");
    assert_live(s, 2);
    train(s, "m", "d", "'promote': false");
    assert_live(s, 2);
    assert_has(get(s, "/v1/models/m@3/rows/1"), "{'version': 3}");
    assert_has(get(s, "/v1/models/m/versions"),
               "{'rows': [{'version': 3, 'live': false}, {'version': 2, 'live': true}, {'version': 1}]}");

    assert_has(expect(200, call(s, "POST /v1/models/m@1/promote", nullptr)), "{'version': 1, 'live': true}");
    assert_problem(call(s, "POST /v1/models/m@9/promote", nullptr), 404, "9");
    assert_problem(call(s, "POST /v1/models/m/promote", nullptr), 422, "version");
    assert_live(s, 1);
    service_kill(s);
    service_start(s);
    assert_live(s, 1);
}
END_TEST

START_TEST(a_promotion_by_hand_outranks_earlier_jobs)
{
    service *s = serve_model();
    const char *blocker = start_long_job(s, "m");
    const char *job = submit(s, "m", "d", "");
    expect(200, call(s, "POST /v1/models/m@1/promote", nullptr));
    cancel(s, blocker);
    assert_has(await_job(s, job), "{'version': 2}");
    assert_live(s, 1);
    train(s, "m", "d", "");
    assert_live(s, 3);
}
END_TEST

START_TEST(retraining_takes_the_submitted_spec_to_the_newest_data)
{
    service *s = serve_model();
    upload(s, "d", "id,x,y\n1,0,0\n2,1,0\n3,0,1\n4,1,1\n5,90,90\n6,91,90\n7,90,91\n8,91,91\n");
    assert_has(expect(200, call(s, "POST /v1/models/m/retrain?wait=50", nullptr)), "{'dataset_version': 2}");
    assert_has(get(s, "/v1/models/m"), "{'version': 2, 'params': {'k': 2}}");

    expect(200, call(s, "POST /v1/models/m/retrain?wait=50", quoted("{'promote': false}")));
    assert_live(s, 2);
    assert_problem(call(s, "POST /v1/models/m/retrain", quoted("{'promot': false}")), 422, "'promote'");
    assert_problem(call(s, "POST /v1/models/none/retrain", nullptr), 404, "none");
}
END_TEST

START_TEST(a_version_can_be_deleted_unless_it_is_live)
{
    service *s = serve_model();
    train(s, "m", "d", "'promote': false");
    get(s, "/v1/models/m@2/rows/1");
    assert_problem(call(s, "DELETE /v1/models/m@1", nullptr), 409, "live");
    expect(204, call(s, "DELETE /v1/models/m@2", nullptr));
    assert_problem(call(s, "GET /v1/models/m@2/rows/1", nullptr), 404, "2");
    assert_has(train(s, "m", "d", ""), "{'version': 3}");
}
END_TEST

START_TEST(deleting_a_model_cancels_its_jobs_and_forgets_it)
{
    service *s = serve_model();
    assert_live(s, 1);
    const char *running = start_long_job(s, "m");
    const char *queued = submit(s, "m", "d", "");
    expect(204, call(s, "DELETE /v1/models/m", nullptr));
    assert_has(get(s, running), "{'status': 'canceled'}");
    assert_has(get(s, queued), "{'status': 'canceled'}");
    assert_problem(call(s, "POST /v1/models/m/predict", "x,y\n1,2\n"), 404, "'m'");

    train(s, "m", "d", "'params': {'k': 2}");
    assert_has(get(s, "/v1/models/m@1/clusters"), "{'total': 2}");
}
END_TEST

START_TEST(a_model_outlives_its_dataset)
{
    service *s = serve_model();
    expect(204, call(s, "DELETE /v1/datasets/d", nullptr));
    service_stop(s);
    service_start(s);
    assert_live(s, 1);
    assert_problem(call(s, "POST /v1/models/m/retrain", nullptr), 422, "'d'");
}
END_TEST

START_TEST(a_projection_keeps_the_groups_apart_and_names_its_rows)
{
    service *s = serve();
    buffer rows = {};
    buffer_append_string(&rows, "id,a,b,c,d\n");
    for (int id = 1; id <= 3000; id++)
        buffer_printf(&rows, "%d,%d,%d,%d,%d\n", id, id % 2 * 90 + id % 7, id % 11, id % 2 * 90 + id % 5,
                      id % 13);
    upload(s, "d", text_of_buffer(&rows));
    train(s, "m", "d", "'params':{'k':2},'scale':'none'");
    assert_has(get(s, "/v1/models/m/projection"), "{'total':2000}");
    const json_t *left = get(s, "/v1/models/m/projection?where.x.lt=-55&limit=1");
    const json_t *right = get(s, "/v1/models/m/projection?where.x.gt=55&limit=1");
    ck_assert(number_at(left, "total") + number_at(right, "total") == 2000);
    const char *same_side =
        textf("/v1/models/m/projection?where.cluster=%g", number_at(left, "rows.0.cluster"));
    ck_assert(number_at(get(s, same_side), "total") == number_at(left, "total"));
    const json_t *own = get(s, textf("/v1/models/m/rows/%s", text_at(left, "rows.0.id")));
    ck_assert(number_at(own, "cluster") == number_at(left, "rows.0.cluster"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_projection_keeps_the_groups_apart_and_names_its_rows);
    tcase_add_test(tests, a_model_reports_what_it_used_and_found);
    tcase_add_test(tests, versions_are_promoted_and_rolled_back);
    tcase_add_test(tests, a_promotion_by_hand_outranks_earlier_jobs);
    tcase_add_test(tests, retraining_takes_the_submitted_spec_to_the_newest_data);
    tcase_add_test(tests, a_version_can_be_deleted_unless_it_is_live);
    tcase_add_test(tests, deleting_a_model_cancels_its_jobs_and_forgets_it);
    tcase_add_test(tests, a_model_outlives_its_dataset);
}
