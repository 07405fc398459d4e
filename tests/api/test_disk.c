/* A disk that is full, and one that has damaged a model. */
#include <sys/stat.h>

#include "support/loopback.h"
#include "support/service.h"

static struct stat status_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status;
}

START_TEST(a_full_disk_refuses_growth_and_deleting_gives_space_back)
{
    service *s = serve();
    const char *rows = three_groups(300);
    upload(s, "large", three_groups(200000));
    upload(s, "d", rows);
    train(s, "m", "d", "");
    train(s, "old", "d", "");
    const char *before = call(s, "GET /v1/datasets/d/rows?format=csv", nullptr).text;
    service_stop(s);
    off_t full_size = status_of(s->db).st_size;
    s->flags = LIST("--disk-reserve", "100000T");
    service_start(s);

    assert_problem(call(s, "PUT /v1/datasets/d", three_groups(30)), 507, "--disk-reserve");
    assert_problem(call(s, "PUT /v1/datasets/new", rows), 507, "full");
    assert_problem(call(s, "POST /v1/datasets/d/rows", rows), 507, "full");
    assert_problem(call(s, "POST /v1/models/m/retrain", nullptr), 507, "full");
    assert_problem(call(s, "GET /v1/backup", nullptr), 507, "full");
    ck_assert_str_eq(call(s, "GET /v1/datasets/d/rows?format=csv", nullptr).text, before);
    assert_has(get(s, "/v1/datasets"), "{'total': 2}");
    assert_has(expect(200, call(s, "POST /v1/models/m/predict", rows)), "{'version': 1}");

    expect(204, call(s, "DELETE /v1/models/old", nullptr));
    expect(204, call(s, "DELETE /v1/datasets/large", nullptr));
    assert_eventually(status_of(s->db).st_size < full_size / 2);

    service_stop(s);
    s->flags = nullptr;
    service_start(s);
    assert_has(train(s, "m", "d", ""), "{'version': 2, 'dataset_version': 1}");
}
END_TEST

START_TEST(the_log_holds_room_that_other_programs_cannot_take)
{
    service *s = serve();
    ck_assert_int_ge(status_of(textf("%s-wal", s->db)).st_blocks * S_BLKSIZE, MIB(16));
}
END_TEST

START_TEST(a_damaged_model_fails_alone_until_it_is_trained_again)
{
    service *s = serve();
    upload(s, "d", three_groups(300));
    train(s, "sound", "d", "");
    train(s, "damaged", "d", "");
    service_stop(s);
    database_text(s->db, "UPDATE chunks SET data = substr(data, 1, 19) || 'oops' || substr(data, 24) "
                         "WHERE id = (SELECT max(id) FROM chunks)");
    service_start(s);
    assert_eventually(call(s, "GET /readyz", nullptr).status == 200);
    assert_contains(service_log(s), "model_not_opened model=\"damaged\"");

    assert_problem(predict_point(s, "damaged"), 500, "damaged");
    expect(200, predict_point(s, "sound"));
    assert_has(get(s, "/v1/models"), "{'total': 2}");
    expect(200, call(s, "POST /v1/models/damaged/retrain?wait=50", nullptr));
    assert_problem(call(s, "POST /v1/models/damaged@1/promote", nullptr), 500, "damaged");
    assert_has(expect(200, predict_point(s, "damaged")), "{'version': 2}");
    expect(204, call(s, "DELETE /v1/models/damaged@1", nullptr));
}
END_TEST

void add_tests(TCase *tests)
{
    add_sqlite_test(tests, a_full_disk_refuses_growth_and_deleting_gives_space_back);
    add_sqlite_test(tests, the_log_holds_room_that_other_programs_cannot_take);
    tcase_add_test(tests, a_damaged_model_fails_alone_until_it_is_trained_again);
}
