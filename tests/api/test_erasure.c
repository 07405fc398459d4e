/* An erasure reaches everything that holds the person, and nothing else. */
#include <unistd.h>

#include "support/service.h"

static const char *order_lines()
{
    buffer text = {};
    buffer_append_string(&text, "order_id,who,email,day,item,amount\n");
    for (int line = 0; line < 900; line++)
        buffer_printf(&text, "%d,person-%d-z,mail%d@shop.example,2024-%02d-%02d,item%d,%d\n", line, line % 90,
                      line % 90, 1 + line % 7, 1 + line % 23, line * 7 % 31, 5 + line * line % 97);
    return text_of_buffer(&text);
}

static reply run_job(service *s, const char *fields)
{
    return call(s, "POST /v1/jobs?wait=60", quoted(textf("{'dataset':'d',%s}", fields)));
}

static reply erase(service *s, const char *column_name, const char *id)
{
    return call(s, "POST /v1/erasures",
                quoted(textf("{'dataset':'d','column':'%s','ids':['%s']}", column_name, id)));
}

/* On PostgreSQL, erased chunks go a lease after they were last read. */
static const char *dump_command(service *s)
{
    while (database_number(s->db, "SELECT count(*) FROM bundles WHERE state <> 'published'"))
        usleep(10000);
    return textf("pg_dump --schema %s '%s%%20-cbytea_output%%3Descape'",
                 database_text(s->db, "SELECT current_schema()"), s->db);
}

static bool backup_holds(service *s, const char *words)
{
    const char *backup =
        on_postgres() ? dump_command(s) : textf("curl -sS --noproxy '*' %s/v1/backup", s->address);
    const char *count = text_of_command(textf("%s | grep -ac -e '%s' || true", backup, words));
    return count[0] != '0';
}

static const char segments_job[] = "'model':'shop','algorithm':'segments','params':{'customer':'who','date':'"
                                   "day','amount':'amount','item':'item'}";

START_TEST(no_version_event_or_backup_holds_an_erased_person)
{
    service *s = serve_with(LIST("--webhook-allow", "127.0.0.1/32", "--lease", "1"));
    upload(s, "d", order_lines());
    const char *refusing =
        textf("{'url':'http://%s/nowhere','events':['anomaly.detected','job.failed']}", s->address);
    expect(201, call(s, "POST /v1/webhooks", quoted(refusing)));
    expect(200, run_job(s, segments_job));
    expect(200, run_job(s, segments_job));
    expect(200,
           run_job(s, "'model':'fraud','algorithm':'anomaly','features':['amount','who'],'keep':['email']"));
    assert_problem(run_job(s, "'model':'bad','algorithm':'kmeans','id':'who'"), 422, "person-0-z");
    expect(200, call(s, "POST /v1/models/fraud/predict?notify=true&alert_rate=1",
                     "order_id,amount,who\n90,999,person-0-z\n1,999,person-1-z\n"));
    const char *similar = call(s, "GET /v1/models/shop/customers/person-5-z/recommendations", nullptr).text;
    ck_assert(backup_holds(s, "person-0-z"));

    assert_has(expect(200, erase(s, "who", "person-0-z")),
               "{'version':2,'rows':10,'model_versions':3,'deliveries':2,'warnings':[]}");
    ck_assert(!backup_holds(s, "person-0-z") && !backup_holds(s, "mail0@") && backup_holds(s, "person-1-z"));
    assert_problem(call(s, "GET /v1/models/shop@1/customers/person-0-z", nullptr), 404, "no row");
    assert_has(get(s, "/v1/models/fraud/rows"), "{'total':890}");
    assert_has(get(s, "/v1/datasets/d"), "{'rows':890}");
    ck_assert_str_eq(call(s, "GET /v1/models/shop/customers/person-5-z/recommendations", nullptr).text,
                     similar);
    assert_has(expect(200, erase(s, "who", "person-0-z")), "{'version':2,'rows':0,'model_versions':0}");
}

START_TEST(another_column_or_a_deleted_dataset_still_leads_to_the_models)
{
    service *s = serve();
    upload(s, "d", order_lines());
    expect(200, run_job(s, segments_job));
    expect(200, erase(s, "Email", "mail3@shop.example"));
    expect(404, call(s, "GET /v1/models/shop/customers/person-3-z", nullptr));
    expect(204, call(s, "DELETE /v1/datasets/d", nullptr));
    assert_has(expect(200, erase(s, "who", "person-4-z")), "{'version':null,'model_versions':1}");
    assert_has(get(s, "/v1/models/shop/customers"), "{'total':88}");
}

START_TEST(numbered_rows_are_found_after_erasures_and_appends)
{
    service *s = serve();
    upload(s, "d", "town,x\nA,1\nB,2\nA,3\nC,9\nD,8\nE,7\nB,6\nF,5\n");
    expect(200, run_job(s, "'model':'m','algorithm':'kmeans','features':['x'],'params':{'k':2}"));
    expect(200, erase(s, "town", "A"));
    expect(200, call(s, "POST /v1/datasets/d/rows", "town,x\nG,4\nB,4\n"));
    expect(200, erase(s, "town", "D"));
    assert_has(expect(200, erase(s, "town", "B")), "{'rows':3,'warnings':[]}");
    assert_has(get(s, "/v1/models/m/rows"), "{'total':3,'rows':[{'id':'4'},{'id':'6'},{'id':'8'}]}");

    expect(200, call(s, "POST /v1/datasets/d/rows?replace_by=town", "town,x\nC,1\n"));
    assert_contains(erase(s, "town", "E").text, "m@1");
    assert_has(get(s, "/v1/models/m/rows"), "{'total':3}");
    assert_problem(erase(s, "twn", "B"), 422, "town");
    assert_problem(erase(s, "town", " "), 422, "empty");
}

/* Person 7 alone has their agent, and a remark for a phone number. */
static const char *visits(int first, int end)
{
    buffer text = {};
    buffer_append_string(&text, "who,email,phone,agent,amount\n");
    for (int line = first; line < end; line++) {
        int who = line % 30;
        buffer_printf(&text, "p%d,mail%d@shop.example,%s,%s,%d\n", who, who,
                      line == 7 ? "ask-her-brother-who-lives-next-door-at-number-nine" : "5551234",
                      who == 7  ? "her-agent"
                      : who % 2 ? "odd"
                                : "even",
                      who == 7 ? 900 + line : line % 17);
    }
    return text_of_buffer(&text);
}

START_TEST(their_other_values_go_too)
{
    service *s = serve_with(LIST("--lease", "1"));
    upload(s, "d", visits(0, 290));
    expect(200, call(s, "POST /v1/datasets/d/rows", visits(290, 300)));
    expect(200, run_job(s, "'model':'groups','algorithm':'kmeans','keep':['phone'],'params':{'k':2}"));
    expect(200, run_job(s, "'model':'odd','algorithm':'anomaly'"));
    expect(
        200,
        run_job(
            s, "'model':'agents','algorithm':'logistic','target':'agent','params':{'positive':'her-agent'}"));
    expect(200, run_job(s, "'model':'spend','algorithm':'linear','target':'amount'"));
    const char *other = "who,email,agent\np8,mail8@shop.example,even\n";
    const char *before = call(s, "POST /v1/models/spend/predict", other).text;

    assert_has(expect(200, erase(s, "who", "p7")), "{'rows':10,'model_versions':4,'warnings':[]}");
    ck_assert(!backup_holds(s, "mail7@") && !backup_holds(s, "ask-her") && backup_holds(s, "mail8@"));
    ck_assert_ptr_null(strstr(call(s, "GET /v1/models/agents", nullptr).text, "her-agent"));
    ck_assert_ptr_null(strstr(call(s, "GET /v1/models/agents/rows", nullptr).text, "her-agent"));
    ck_assert_str_eq(call(s, "POST /v1/models/spend/predict", other).text, before);
}

START_TEST(a_version_of_replaced_rows_loses_what_names_them_but_no_category)
{
    service *s = serve_with(LIST("--lease", "1"));
    upload(s, "d", visits(0, 300));
    expect(
        200,
        run_job(s,
                "'model':'m','algorithm':'linear','target':'amount','features':['agent'],'keep':['email']"));
    upload(s, "d", visits(0, 30));
    assert_contains(erase(s, "who", "p7").text, "m@1");
    ck_assert(!backup_holds(s, "mail7@"));
    assert_has(get(s, "/v1/models/m/rows"), "{'total':290}");
    assert_contains(call(s, "GET /v1/models/m/coefficients", nullptr).text, "her-agent");
}

START_TEST(a_segment_of_one_loses_their_value_in_its_name_and_rule)
{
    service *s = serve_with(LIST("--lease", "1"));
    buffer text = {};
    buffer_append_string(&text, "id,firm\n0,Solo O'Neil\n");
    for (int id = 1; id < 60; id++)
        buffer_printf(&text, "%d,firm %d\n", id, id % 2);
    upload(s, "d", text_of_buffer(&text));
    expect(200, run_job(s, "'model':'m','algorithm':'segments','params':{'k':3}"));
    assert_contains(call(s, "GET /v1/models/m/segments", nullptr).text, "O''Neil");
    expect(200, erase(s, "id", "0"));
    ck_assert(!backup_holds(s, "Neil"));
    assert_has(get(s, "/v1/models/m/segments"), "{'total':3}");
}

START_TEST(a_map_no_longer_reaches_to_their_home)
{
    service *s = serve();
    upload(s, "d", "id,lat,lon\n1,50,8\n2,51,9\n3,64,-21\n");
    expect(200, run_job(s, "'model':'m','algorithm':'map'"));
    expect(200, erase(s, "id", "3"));
    assert_has(get(s, "/v1/models/m"), "{'metrics':{'points':2,'bounds':[8,50,9,51]}}");
}

START_TEST(an_id_is_found_as_the_file_spelled_it_and_namesakes_are_told_of)
{
    service *s = serve();
    upload(s, "d", "who,email\n17850.0,a@x.example\n12.0,Bo@x.example\n13.0,bo@x.example\n");
    assert_has(expect(200, erase(s, "who", "17850.0")), "{'rows':1,'warnings':[]}");
    assert_contains(erase(s, "email", "bo@x.example").text, "another case");
    assert_has(expect(200, erase(s, "email", "Bo@x.example")), "{'rows':1,'warnings':[]}");
}

/* Row 8 is the first of person 7, but the alert with that id is about someone else. */
START_TEST(alerts_of_a_numbered_model_go_by_the_callers_ids_and_their_values)
{
    service *s = serve_with(LIST("--webhook-allow", "127.0.0.1/32", "--lease", "1"));
    upload(s, "d", visits(0, 300));
    expect(201, call(s, "POST /v1/webhooks",
                     quoted(textf("{'url':'http://%s/nowhere','events':['anomaly.detected']}", s->address))));
    expect(200, run_job(s, "'model':'m','algorithm':'anomaly','features':['amount','email']"));
    const char *alert = "POST /v1/models/m/predict?notify=true&alert_rate=1";
    expect(200, call(s, alert, "id,amount,email\np7,1,new@shop.example\n"));
    assert_contains(call(s, alert, "id,amount,email\nx,1,mail7@shop.example\n").text, "mail7@");
    expect(200, call(s, alert, "id,amount,email\n8,1,stranger@shop.example\n"));
    assert_contains(call(s, alert, "id,amount,email\ny,1000,big@shop.example\n").text, "mail7@");

    assert_has(expect(200, erase(s, "who", "p7")), "{'deliveries':3}");
    ck_assert(!backup_holds(s, "mail7@") && !backup_holds(s, "new@shop"));
    ck_assert(backup_holds(s, "stranger@") && backup_holds(s, "big@"));
}

START_TEST(a_job_that_waits_trains_on_what_is_left)
{
    service *s = serve();
    upload(s, "d", three_groups(30));
    const char *blocker = start_long_job(s, "m"), *waiting = submit(s, "m", "d", "");
    expect(200, erase(s, "id", "7"));
    cancel(s, blocker);
    assert_has(await_job(s, waiting), "{'status':'succeeded','dataset_version':2}");
    assert_has(get(s, "/v1/models/m/rows"), "{'total':29}");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, no_version_event_or_backup_holds_an_erased_person);
    tcase_add_test(tests, another_column_or_a_deleted_dataset_still_leads_to_the_models);
    tcase_add_test(tests, numbered_rows_are_found_after_erasures_and_appends);
    tcase_add_test(tests, their_other_values_go_too);
    tcase_add_test(tests, a_version_of_replaced_rows_loses_what_names_them_but_no_category);
    tcase_add_test(tests, a_segment_of_one_loses_their_value_in_its_name_and_rule);
    tcase_add_test(tests, a_map_no_longer_reaches_to_their_home);
    tcase_add_test(tests, an_id_is_found_as_the_file_spelled_it_and_namesakes_are_told_of);
    tcase_add_test(tests, alerts_of_a_numbered_model_go_by_the_callers_ids_and_their_values);
    tcase_add_test(tests, a_job_that_waits_trains_on_what_is_left);
}
