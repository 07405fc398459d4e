/* Backups of SQLite's file, and serving them again. */
#include <stdlib.h>

#include "support/callers.h"

static void save_backup(service *s, const char *path)
{
    text_of_command(textf("curl -sSf --noproxy '*' %s/v1/backup -o '%s'", s->address, path));
}

/* A server, not yet started, whose database is a backup of `s`. */
static service *restored_from(service *s)
{
    service *copy = service_new();
    save_backup(s, copy->db);
    return copy;
}

static bool file_holds(const char *path, const char *words)
{
    return strtol(text_of_command(textf("grep -ac -e '%s' '%s' || true", words, path)), nullptr, 10) > 0;
}

START_TEST(a_backup_during_writes_gives_the_same_answers)
{
    service *s = serve();
    const char *rows = three_groups(3000);
    upload(s, "d", rows);
    upload(s, "growing", three_groups(30));
    train(s, "m", "d", "'params': {'k': 3}");
    train(s, "busy", "d", "'params': {'k': 3}");
    caller *writers[] = {keep_calling(s, "PUT /v1/datasets/d", rows),
                         keep_calling(s, "POST /v1/datasets/growing/rows", three_groups(30)),
                         keep_calling(s, "POST /v1/models/busy/retrain?wait=50", "{}")};
    service *copies[3];
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        copies[i] = restored_from(s);
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        stop_calling(writers[i], "200");

    const char *const *requests =
        LIST("GET /v1/datasets/d/rows?format=csv", "GET /v1/models/m/rows?format=csv");
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        service *copy = copies[i];
        ck_assert_str_eq(database_text(copy->db, "PRAGMA integrity_check"), "ok");
        ck_assert_str_eq(database_text(copy->db, "PRAGMA foreign_key_check"), "");
        service_start(copy);
        for (const char *const *request = requests; *request; request++)
            ck_assert(strcmp(call(copy, *request, nullptr).text, call(s, *request, nullptr).text) == 0);
        ck_assert(json_equal(expect(200, predict_point(copy, "m")), predict_point(s, "m").json));
        double appends = number_at(get(copy, "/v1/datasets/growing"), "version");
        assert_has(get(copy, "/v1/datasets/growing/rows?sort=x"), textf("{'total': %.0f}", 30 * appends));
        expect(200, call(copy, "POST /v1/models/busy/retrain?wait=50", nullptr));
    }
}
END_TEST

START_TEST(a_backup_holds_nothing_that_was_deleted)
{
    service *s = serve();
    upload(s, "kept", "who,x\nstaying-ann,1\nstaying-bo,2\n");
    upload(s, "deleted", "who,x\nleaving-cy,1\nleaving-di,2\nleaving-ed,9\n");
    upload(s, "replaced", "who,x\nleaving-flo,1\nleaving-gus,2\n");
    train(s, "m", "deleted", "'id': 'who', 'params': {'k': 2}");
    ck_assert(file_holds(restored_from(s)->db, "leaving-"));

    upload(s, "replaced", "x\n1\n");
    expect(204, call(s, "DELETE /v1/datasets/deleted", nullptr));
    expect(204, call(s, "DELETE /v1/models/m", nullptr));
    const char *copy = restored_from(s)->db;
    ck_assert(file_holds(copy, "staying-bo") && !file_holds(copy, "leaving-"));
}
END_TEST

START_TEST(a_backup_saved_beside_the_database_is_left_alone)
{
    service *s = serve();
    upload(s, "d", "who,x\nstaying-ann,1\n");
    const char *saved = textf("%s-backup", s->db);
    save_backup(s, saved);
    restored_from(s);
    service_stop(s);
    service_start(s);
    ck_assert(file_holds(saved, "staying-ann"));
}
END_TEST

void add_tests(TCase *tests)
{
    add_sqlite_test(tests, a_backup_during_writes_gives_the_same_answers);
    add_sqlite_test(tests, a_backup_holds_nothing_that_was_deleted);
    add_sqlite_test(tests, a_backup_saved_beside_the_database_is_left_alone);
}
