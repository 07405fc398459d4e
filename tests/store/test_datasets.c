#include <unistd.h>

#include "support/stored.h"

START_TEST(a_dataset_outlives_a_restart)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    dataset_record put = stored_dataset(s, "shop", 7, 300000);
    store_close(s);

    s = stored_open(path);
    dataset_record found;
    assert_ok(store_dataset_find(s, "shop", test_arena, &found, &test_error));
    ck_assert_int_eq(found.id, put.id);
    ck_assert_int_eq(found.version, 1);
    ck_assert_int_eq(found.created_at, put.created_at);
    ck_assert_uint_eq(found.summary.rows, 300000);
    ck_assert(json_equal(found.summary.description, put.summary.description));

    team *workers = team_new(3);
    table *t;
    assert_ok(store_dataset_load(s, &found, found.summary.schema, workers, test_arena, &t, &test_error));
    assert_sample(t, 7, 300000);
    team_cancel(workers);
    ck_assert_int_eq(
        store_dataset_load(s, &found, found.summary.schema, workers, test_arena, &t, &test_error),
        ERR_CANCELED);
    team_free(workers);
    store_close(s);
}
END_TEST

START_TEST(only_the_wanted_columns_are_loaded)
{
    store *s = stored_new();
    dataset_record dataset = stored_dataset(s, "shop", 5, 25000);
    table *wanted = table_new(test_arena, 0), *t;
    table_add(wanted, "n", COLUMN_INTEGER);
    assert_ok(store_dataset_load(s, &dataset, wanted, nullptr, test_arena, &t, &test_error));
    ck_assert_uint_eq(t->column_count, 1);
    ck_assert_int_eq(t->columns[0]->integers[24999], 25004);
}
END_TEST

START_TEST(putting_again_makes_the_next_version)
{
    store *s = stored_new();
    for (int64_t version = 1; version <= 3; version++) {
        store_stage *stage;
        table_summary summary;
        dataset_record dataset;
        bool created;
        assert_ok(store_stage_new(s, test_arena, &stage, &test_error));
        assert_ok(stage_sample(stage, test_arena, version, 10, &summary, &test_error));
        assert_ok(store_dataset_put(s, "shop", stage, &summary, test_arena, &dataset, &created, &test_error));
        ck_assert(created == (version == 1));
        assert_ok(store_dataset_find(s, "shop", test_arena, &dataset, &test_error));
        ck_assert_int_eq(dataset.version, version);
        assert_dataset_holds(s, &dataset, version, 10);
    }
}
END_TEST

START_TEST(the_list_has_current_versions_by_name)
{
    store *s = stored_new();
    table *list;
    assert_ok(store_dataset_list(s, test_arena, &list, &test_error));
    ck_assert_uint_eq(list->rows, 0);

    dataset_record old = stored_dataset(s, "b", 0, 4);
    stored_submit(s, "keeps-old", &old);
    dataset_record b = stored_dataset(s, "b", 0, 5);
    stored_dataset(s, "a", 0, 6);
    stored_dataset(s, "gone", 0, 7);
    assert_ok(store_dataset_delete(s, "gone", &test_error));
    assert_fails(store_dataset_delete(s, "gone", &test_error), ERR_NOT_FOUND, "'gone'");
    assert_fails(store_dataset_find(s, "gone", test_arena, &old, &test_error), ERR_NOT_FOUND, "'gone'");

    assert_ok(store_dataset_list(s, test_arena, &list, &test_error));
    ck_assert_uint_eq(list->rows, 2);
    ck_assert(span_equal(column_text(table_find(list, "name"), 1), span_of("b")));
    ck_assert_int_eq(table_find(list, "version")->integers[1], 2);
    ck_assert_int_eq(table_find(list, "rows")->integers[1], 5);
    ck_assert_int_eq(table_find(list, "columns")->integers[1], 3);
    ck_assert_int_eq(table_find(list, "created_at")->integers[1], b.created_at);
}
END_TEST

START_TEST(a_source_fetches_any_row_even_once_its_version_is_replaced)
{
    store *s = stored_new();
    dataset_record dataset = stored_dataset(s, "shop", 100, 35000);
    table_source source;
    assert_ok(store_dataset_source(s, &dataset, test_arena, &source, &test_error));
    ck_assert_uint_eq(source.rows, 35000);

    const size_t rows[] = {34999, 0, 9999, 10000, 20001, 30000};
    const table *batch;
    size_t first;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_ok(
            source.fetch(source.context, rows[i], source.schema, test_arena, &batch, &first, &test_error));
        ck_assert(first <= rows[i] && rows[i] < first + batch->rows);
        assert_sample(batch, 100 + (int64_t)first, batch->rows);
    }
    stored_dataset(s, "shop", 0, 10);
    usleep(600000); /* Two rounds of the sweeper. */
    assert_ok(source.fetch(source.context, 34999, source.schema, test_arena, &batch, &first, &test_error));
    assert_sample(batch, 100 + (int64_t)first, batch->rows);
    assert_fails(store_dataset_source(s, &dataset, test_arena, &source, &test_error), ERR_CONFLICT,
                 "replaced or deleted");
}
END_TEST

START_TEST(a_restarted_stage_forgets_its_chunks)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    store_stage *stage;
    table_summary summary;
    assert_ok(store_stage_new(s, test_arena, &stage, &test_error));
    assert_ok(stage_sample(stage, test_arena, 1, 400000, &summary, &test_error));
    chunk_sink sink = store_stage_sink(stage);
    assert_ok(sink.restart(sink.context, &test_error));
    assert_ok(stage_sample(stage, test_arena, 2, 15000, &summary, &test_error));

    dataset_record dataset;
    bool created;
    assert_ok(store_dataset_put(s, "shop", stage, &summary, test_arena, &dataset, &created, &test_error));
    assert_dataset_holds(s, &dataset, 2, 15000);
    store_close(s);
    assert_no_garbage(path);
}
END_TEST

/* Each way in which a job can end, by `_i`. */
START_TEST(a_job_keeps_its_version_until_it_ends)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    dataset_record old = stored_dataset(s, "shop", 1, 20), kept;
    stored_submit(s, "model", &old);
    assert_ok(store_dataset_delete(s, "shop", &test_error));
    dataset_record namesake = stored_dataset(s, "shop", 2, 30);
    ck_assert_int_eq(namesake.version, old.version);
    store_close(s);

    s = stored_open(path);
    job_record job = stored_claim(s);
    assert_ok(store_dataset_get(s, job.dataset_id, test_arena, &kept, &test_error));
    assert_dataset_holds(s, &kept, 1, 20);
    if (_i == 0)
        stored_publish(s, &job);
    else if (_i == 1)
        assert_ok(store_job_fail(s, &job, "{}", nullptr, &test_error));
    else if (_i == 2)
        assert_ok(store_job_cancel(s, job.id, &test_error));
    else
        assert_ok(store_model_delete(s, "model", 0, &test_error));

    assert_fails(store_dataset_get(s, old.id, test_arena, &kept, &test_error), ERR_NOT_FOUND, "deleted");
    assert_dataset_holds(s, &namesake, 2, 30);
    store_close(s);
    assert_no_garbage(path);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_dataset_outlives_a_restart);
    tcase_add_test(tests, only_the_wanted_columns_are_loaded);
    tcase_add_test(tests, putting_again_makes_the_next_version);
    tcase_add_test(tests, the_list_has_current_versions_by_name);
    tcase_add_test(tests, a_source_fetches_any_row_even_once_its_version_is_replaced);
    tcase_add_test(tests, a_restarted_stage_forgets_its_chunks);
    tcase_add_loop_test(tests, a_job_keeps_its_version_until_it_ends, 0, 4);
}
