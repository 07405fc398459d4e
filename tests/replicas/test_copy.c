/* `kindred copy`, from SQLite to PostgreSQL and back. */
#include "store/internal.h"
#include "support/inbox.h"
#include "support/replicas.h"

static const char admin_key[] = "the-admin-key-of-this-test";

/* Gives what it printed, and then its status. */
static const char *copy(const char *from, const char *to)
{
    return text_of_command(
        textf("'%s' copy --from '%s' --to '%s' 2>&1; echo status $?", KINDRED_BINARY, from, to));
}

static const char *new_file()
{
    return textf("%s/kindred.db", test_directory());
}

static service *serve_with_key(const char *location)
{
    service *s = replica_new(location, nullptr);
    s->key = admin_key;
    service_start(s);
    return s;
}

static reply call_as(const char *key, service *s, const char *request, const char *body)
{
    reply r = call_with(s, request, body, LIST(textf("Authorization: Bearer %s", key)));
    ck_assert_msg(r.status / 100 == 2, "%s: %s", request, r.text);
    return r;
}

/* Puts rows in every table, and gives a key that it made. */
static const char *fill(const char *location)
{
    service *s = replica(location, nullptr);
    const char *hook = textf("{'url': '%s', 'events': ['job.succeeded']}", inbox_closed().url);
    expect(201, call(s, "POST /v1/webhooks", quoted(hook)));
    upload(s, "d", three_groups(900));
    train(s, "m", "d", "'id': 'id'");
    expect(200, call_with(s, "POST /v1/datasets/d/rows", "id,x,y\n901,1,2\n", LIST("Idempotency-Key: once")));
    train(s, "m", "d", "'id': 'id'");
    expect(200, call(s, "PATCH /v1/models/m/clusters/0", "{\"name\": \"Café\"}"));
    service_stop(s);

    s = serve_with_key(location);
    reply made = call_as(admin_key, s, "POST /v1/keys", quoted("{'name': 'n', 'scope': 'admin'}"));
    service_stop(s);
    return text_at(made.json, "key");
}

static const char *all_answers(const char *location, const char *key)
{
    static const char *const paths[] = {
        "datasets", "datasets/d",        "datasets/d/rows?format=csv", "jobs", "keys", "models",
        "models/m", "models/m/clusters", "models/m@1/rows?format=csv",
    };
    service *s = serve_with_key(location);
    const char *all = call_as(key, s, "POST /v1/models/m/predict", "x,y\n1,2\n").text;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        all = textf("%s%s", all, call_as(key, s, textf("GET /v1/%s", paths[i]), nullptr).text);
    service_stop(s);
    return all;
}

static void assert_copies(const char *from, const char *to)
{
    assert_contains(copy(from, to), "status 0");
    for (const char *const *name = store_tables; *name; name++) {
        const char *count = textf("SELECT count(*) FROM %s", *name);
        ck_assert_msg(database_number(to, count) > 0, "%s is empty", *name);
        ck_assert_int_eq(database_number(to, count), database_number(from, count));
    }
}

START_TEST(there_and_back_gives_the_same_answers)
{
    const char *file = new_file(), *shared = database_new(nullptr), *back = new_file();
    const char *key = fill(file);
    const char *expected = all_answers(file, key);
    assert_copies(file, shared);
    ck_assert(strcmp(all_answers(shared, key), expected) == 0);
    assert_copies(shared, back);
    ck_assert(strcmp(all_answers(back, key), expected) == 0);

    reply job = call_as(key, serve_with_key(shared), "POST /v1/models/m/retrain?wait=50", "{}");
    assert_has(job.json, "{'status': 'succeeded', 'version': 3}");
}

START_TEST(a_used_target_and_an_empty_source_are_refused)
{
    service *file = replica(new_file(), nullptr), *shared = replica(nullptr, nullptr);
    upload(file, "here", "x\n1\n");
    upload(shared, "there", "x\n2\n");
    service_stop(file);
    assert_contains(copy(file->db, shared->db), "has been used. Name a new one.\nstatus 1");
    assert_contains(copy(shared->db, file->db), "has been used");
    assert_contains(copy(database_new(nullptr), new_file()), "nothing to copy");
    assert_contains(copy(new_file(), database_new(nullptr)), "neither a file");
    assert_has(get(shared, "/v1/datasets"), "{'rows': [{'name': 'there'}]}");
}

START_TEST(no_table_is_left_out)
{
    const char *listed = "'kindred_migrations'";
    for (const char *const *name = store_tables; *name; name++)
        listed = textf("%s, '%s'", listed, *name);
    const char *others =
        textf("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename NOT IN (%s)",
              listed);
    ck_assert_str_eq(database_text(replica(nullptr, nullptr)->db, others), "");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, there_and_back_gives_the_same_answers);
    tcase_add_test(tests, a_used_target_and_an_empty_source_are_refused);
    tcase_add_test(tests, no_table_is_left_out);
}
