/* Basket rules over HTTP: from an upload to a cart's recommendations, across a restart. */
#include "support/service.h"

static const char lines[] = "order,product\n1,tea\n1,milk\n2,tea\n2,milk\n3,tea\n3,jam\n4,bread\n";

static void train_rules(service *s)
{
    upload(s, "orders", lines);
    const char *job = quoted("{'model':'m','dataset':'orders','algorithm':'basket_rules','params':"
                             "{'basket':'order','item':'product','min_support':0.25,'min_confidence':0.6}}");
    reply submitted = call(s, "POST /v1/jobs", job);
    expect(202, submitted);
    assert_has(await_job(s, header_of(submitted, "Location")), "{'status':'succeeded'}");
}

static reply ask(service *s, const char *cart)
{
    return call(s, "POST /v1/models/m/recommendations?limit=2", quoted(cart));
}

START_TEST(rules_and_recommendations_outlast_a_restart)
{
    service *s = serve();
    train_rules(s);
    service_stop(s);
    service_start(s);
    assert_has(get(s, "/v1/models/m/rules?limit=1"),
               "{'total':3,'rows':[{'if':['milk'],'then':'tea','support':0.5,'confidence':1,'count':2}]}");
    assert_has(expect(200, ask(s, "{'items':['Jam']}")),
               "{'rows':[{'item':'tea','name':'tea','score':1,'because':'Often bought with "
               "jam'},{'item':'milk','because':'A best seller'}]}");
    assert_has(expect(200, ask(s, "{'items':[]}")), "{'rows':[{'item':'tea','score':0.75},{'item':'milk'}]}");
    assert_problem(ask(s, "{'item':[]}"), 422, "items");
}

START_TEST(the_servers_limit_raises_the_support)
{
    service *s = serve_with(LIST("--max-rules", "2"));
    train_rules(s);
    assert_has(get(s, "/v1/models/m/rules"), "{'total':2}");
    assert_contains(call(s, "GET /v1/models/m", nullptr).text, "min_support was raised from 0.25 to 0.5");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, rules_and_recommendations_outlast_a_restart);
    tcase_add_test(tests, the_servers_limit_raises_the_support);
}
