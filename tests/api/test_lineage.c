/* Numbers and names that outlive retraining, rollback and restart. */
#include "support/service.h"

enum { GROUPS = 4 };

/* Group g lies at x = 100 g, and has the ids from 1000 g. `header` names the ids' column, or is null. */
static void upload_groups(service *s, const char *header, const size_t sizes[GROUPS])
{
    buffer csv = {};
    buffer_append_string(&csv, header ? textf("%s,x\n", header) : "x\n");
    for (size_t g = 0; g < GROUPS; g++) {
        for (size_t i = 0; i < sizes[g]; i++) {
            buffer_append_string(&csv, header ? textf("%zu,", 1000 * g + i) : "");
            buffer_append_string(&csv, textf("%zu.5\n", 100 * g + i % 3));
        }
    }
    upload(s, "d", text_of_buffer(&csv));
}

static service *serve_three(const char *header)
{
    service *s = serve();
    upload_groups(s, header, (size_t[]){30, 20, 10, 0});
    train(s, "m", "d", "'params': {'k': 3}");
    return s;
}

static int cluster_at(service *s, int x)
{
    const json_t *answer = expect(200, call(s, "POST /v1/models/m/predict", textf("{\"x\": %d}", x)));
    return (int)number_at(answer, "rows.0.cluster");
}

static reply rename_to(service *s, const char *row, const char *name)
{
    return call(s, textf("PATCH /v1/models/m/%s", row), textf("{\"name\": \"%s\"}", name));
}

START_TEST(clusters_keep_their_numbers_and_new_ones_get_unused_ones)
{
    const char *header = _i ? "id" : nullptr;
    service *s = serve_three(header);
    expect(404, call(s, "GET /v1/models/m/moves", nullptr));
    upload_groups(s, header, (size_t[]){10, 0, 30, 20});
    train(s, "m", "d", "'params': {'k': 3}, 'promote': false");
    assert_has(get(s, "/v1/models/m@2/clusters"), "{'rows': [{'cluster': 2, 'name': 'Cluster 2', 'size': 30},"
                                                  "{'cluster': 3, 'name': 'Cluster 3'}, {'cluster': 0}]}");
    expect(204, call(s, "DELETE /v1/models/m@2", nullptr));
    train(s, "m", "d", "'params': {'k': 3}");
    ck_assert_int_eq(cluster_at(s, 0), 0);
    ck_assert_int_eq(cluster_at(s, 200), 2);
    ck_assert_int_eq(cluster_at(s, 300), 4);
    assert_has(get(s, "/v1/models/m/rows?where.cluster=4"), "{'total': 20}");
    expect(header ? 200 : 404, call(s, "GET /v1/models/m/moves", nullptr));
}

START_TEST(moves_follow_ids_from_integers_to_text)
{
    service *s = serve();
    upload(s, "d", "id,x\n1,0\n2,0\n3,0\n4,0\n5,9\n6,9\n7,9\n");
    train(s, "m", "d", "'params': {'k': 2}");
    upload(s, "d", "id,x\n1,9\n2,9\n3,0\n5,0\n6,0\n7,0\nnew,0\n");
    train(s, "m", "d", "'params': {'k': 2}");
    assert_has(get(s, "/v1/models/m/moves"),
               "{'rows': [{'from': 0, 'to': 0, 'count': 2}, {'from': 0, 'to': 1, 'count': 1},"
               "{'from': 0, 'to': null, 'count': 1}, {'from': 1, 'to': 1, 'count': 3},"
               "{'from': null, 'to': 1, 'count': 1}]}");
}

START_TEST(centres_decide_when_no_id_is_shared)
{
    service *s = serve_three("id");
    upload(s, "d", "id,x,y\na,201,1\nb,202,1\nc,200,1\nd,101,2\ne,102,2\nf,1,3\n");
    train(s, "m", "d", "'params': {'k': 3}");
    assert_has(get(s, "/v1/models/m/clusters"), "{'rows': [{'cluster': 2}, {'cluster': 1}, {'cluster': 0}]}");
}

START_TEST(a_name_holds_in_every_version_until_the_model_is_deleted)
{
    service *s = serve_three("id");
    upload_groups(s, "id", (size_t[]){10, 20, 30, 0});
    train(s, "m", "d", "'params': {'k': 3}");
    assert_has(get(s, "/v1/models/m@1/clusters/2"), "{'name': 'Cluster 2'}");
    assert_has(expect(200, rename_to(s, "clusters/2", " Habitués ")),
               "{'version': 2, 'cluster': 2, 'name': 'Habitués', 'size': 30}");
    assert_has(get(s, "/v1/models/m@1/clusters/2"), "{'name': 'Habitués', 'size': 10}");
    train(s, "m", "d", "'params': {'k': 3}");
    assert_has(get(s, "/v1/models/m/clusters/2"), "{'version': 3, 'name': 'Habitués'}");
    expect(200, call(s, "POST /v1/models/m@1/promote", nullptr));
    service_kill(s);
    service_start(s);
    assert_has(get(s, "/v1/models/m/clusters/2"), "{'version': 1, 'name': 'Habitués'}");

    expect(204, call(s, "DELETE /v1/models/m", nullptr));
    train(s, "m", "d", "'params': {'k': 3}");
    assert_has(get(s, "/v1/models/m/clusters/2"), "{'name': 'Cluster 2', 'size': 10}");
}

START_TEST(a_given_name_wins_over_a_later_default)
{
    service *s = serve_three("id");
    expect(200, rename_to(s, "clusters/0", "Cluster 3"));
    upload_groups(s, "id", (size_t[]){30, 20, 10, 40});
    train(s, "m", "d", "'params': {'k': 4}");
    assert_has(get(s, "/v1/models/m/clusters/0"), "{'name': 'Cluster 3'}");
    assert_has(get(s, "/v1/models/m/clusters/3"), "{'name': 'Cluster 3 (3)'}");
}

static void train_by(service *s, const char *fields)
{
    const char *spec = quoted(textf("{'model': 'm', 'dataset': 'd', %s}", fields));
    assert_has(call(s, "POST /v1/jobs?wait=60", spec).json, "{'status': 'succeeded'}");
}

START_TEST(a_version_without_groups_retires_all_numbers)
{
    service *s = serve_three("id");
    train_by(s, "'algorithm': 'basket_rules', 'params': {'basket': 'x', 'item': 'id', 'min_support': 0.9}");
    assert_problem(rename_to(s, "rules/0", "a"), 422, "nothing to rename");
    train(s, "m", "d", "'params': {'k': 3}");
    ck_assert_int_eq(cluster_at(s, 0), 3);
}

START_TEST(customers_show_the_name_and_the_previous_segment)
{
    service *s = serve();
    upload_groups(s, "id", (size_t[]){30, 20, 10, 0});
    train_by(s, "'algorithm': 'segments', 'params': {'k': 3}");
    assert_has(get(s, "/v1/models/m/customers/2000"), "{'segment': 2, 'previous_segment': null}");
    const char *made_name = text_at(get(s, "/v1/models/m/segments/0"), "name");
    expect(200, rename_to(s, "segments/2", "Regulars"));

    upload_groups(s, "id", (size_t[]){10, 20, 30, 0});
    train_by(s, "'algorithm': 'segments', 'params': {'k': 3}");
    ck_assert_str_eq(text_at(get(s, "/v1/models/m/customers/0"), "name"), made_name);
    assert_has(get(s, "/v1/models/m/customers?where.name=Regulars"), "{'total': 30}");
    assert_has(get(s, "/v1/models/m/customers/2000/similar?limit=1"), "{'rows': [{'segment': 2}]}");
    assert_has(expect(200, call(s, "POST /v1/models/m/predict", "{\"x\": 201}")),
               "{'rows': [{'segment': 2, 'name': 'Regulars'}]}");
    const char *csv = call(s, "GET /v1/models/m/customers?format=csv", nullptr).text;
    assert_contains(csv, "id,segment,name,previous_segment,x");
    assert_contains(csv, "2009,2,Regulars,2,");
    assert_contains(csv, "2010,2,Regulars,,");
}

START_TEST(bad_renames_are_refused)
{
    service *s = serve_three("id");
    assert_problem(rename_to(s, "clusters/0", "  "), 422, "1 to 100");
    assert_problem(rename_to(s, "clusters/0", textf("%0101d", 0)), 422, "101");
    assert_problem(rename_to(s, "clusters/0", "a\\nb"), 422, "control");
    assert_problem(rename_to(s, "clusters/0", "a\\u0085b"), 422, "control");
    assert_problem(rename_to(s, "clusters/0", "CLUSTER 1"), 409, "already");
    assert_problem(rename_to(s, "clusters/7", "a"), 404, "'7'");
    assert_problem(rename_to(s, "segments/0", "a"), 404, "'clusters'");
    assert_problem(rename_to(s, "rows/0", "a"), 422, "'clusters'");
    assert_problem(call(s, "PATCH /v1/models/m/clusters/0", "{\"name\": 5}"), 422, "text");
    assert_problem(call(s, "PATCH /v1/models/m/clusters/0", "{\"nmae\": \"a\"}"), 422, "name");
    assert_has(get(s, "/v1/models/m/clusters/0"), "{'name': 'Cluster 0'}");
    expect(200, rename_to(s, "clusters/0", "CLUSTER 0"));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, clusters_keep_their_numbers_and_new_ones_get_unused_ones, 0, 2);
    tcase_add_test(tests, moves_follow_ids_from_integers_to_text);
    tcase_add_test(tests, centres_decide_when_no_id_is_shared);
    tcase_add_test(tests, a_name_holds_in_every_version_until_the_model_is_deleted);
    tcase_add_test(tests, a_given_name_wins_over_a_later_default);
    tcase_add_test(tests, a_version_without_groups_retires_all_numbers);
    tcase_add_test(tests, customers_show_the_name_and_the_previous_segment);
    tcase_add_test(tests, bad_renames_are_refused);
}
