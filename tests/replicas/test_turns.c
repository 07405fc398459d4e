/* The lock under which writes take turns. The test's own process plays a replica that stalls with it. */
#include <pthread.h>

#include "store/internal.h"
#include "support/replicas.h"
#include "support/stored.h"

enum { WRITERS = 16 };

static void *write_nothing(void *d)
{
    err_info err;
    transaction *tx;
    bool is_done = db_begin(d, DB_WRITE, &tx, &err) == ERR_OK && db_end(tx, ERR_OK, &err) == ERR_OK;
    return is_done ? d : nullptr;
}

START_TEST(a_stalled_writer_loses_its_turn_and_its_change)
{
    service *s = replica(nullptr, nullptr);
    store *stalled;
    assert_ok(store_open(s->db, &stalled, &test_error));
    transaction *tx;
    assert_ok(db_begin(stalled->db, DB_WRITE, &tx, &test_error));
    assert_ok(db_run(tx, "UPDATE catalog SET generation = -1", nullptr, &test_error));

    double start = monotonic_seconds();
    upload(s, "d", "x\n1\n");
    ck_assert_double_lt(monotonic_seconds() - start, 15);
    assert_fails(db_end(tx, ERR_OK, &test_error), ERR_UNAVAILABLE, "Try again");
    ck_assert_int_gt(database_number(s->db, "SELECT generation FROM catalog"), 0);
    ck_assert_ptr_nonnull(write_nothing(stalled->db));
    store_close(stalled);
}

START_TEST(writers_that_wait_leave_connections_for_reads)
{
    const char *location = stored_path();
    store *s = stored_open(location);
    transaction *tx;
    pthread_t writers[WRITERS];
    assert_ok(db_begin(s->db, DB_WRITE, &tx, &test_error));
    for (size_t i = 0; i < WRITERS; i++)
        ck_assert_int_eq(pthread_create(&writers[i], nullptr, write_nothing, s->db), 0);
    database_text(location, "SELECT pg_sleep(0.5)");

    table *datasets;
    assert_ok(store_dataset_list(s, test_arena, &datasets, &test_error));
    assert_ok(db_end(tx, ERR_OK, &test_error));
    for (size_t i = 0; i < WRITERS; i++) {
        void *outcome;
        ck_assert(pthread_join(writers[i], &outcome) == 0 && outcome);
    }
    store_close(s);
}

START_TEST(a_commit_after_a_failed_statement_fails)
{
    store *s = stored_new();
    transaction *tx;
    assert_ok(db_begin(s->db, DB_WRITE, &tx, &test_error));
    assert_fails(db_run(tx, "UPDATE catalog SET generation = NULL", nullptr, &test_error), ERR_INTERNAL,
                 "null");
    assert_fails(db_end(tx, ERR_OK, &test_error), ERR_INTERNAL, "none was made");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_stalled_writer_loses_its_turn_and_its_change);
    tcase_add_test(tests, writers_that_wait_leave_connections_for_reads);
    tcase_add_test(tests, a_commit_after_a_failed_statement_fails);
}
