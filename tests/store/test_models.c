#include "support/stored.h"

static model_record train(store *s, const char *name, bool promote)
{
    dataset_record dataset = stored_dataset(s, "shop", 0, 10);
    job_request request = sample_request(name, &dataset);
    request.promote = promote;
    job_record job;
    assert_ok(store_job_submit(s, &request, test_arena, &job, &test_error));
    job = stored_claim(s);
    return stored_publish(s, &job);
}

static model_record get(store *s, const char *name, int64_t version)
{
    model_record model;
    assert_ok(store_model_get(s, name, version, test_arena, &model, &test_error));
    return model;
}

START_TEST(tables_come_back_in_order_even_before_they_are_published)
{
    store *s = stored_new();
    const char *names[] = {"rows", "empty", "centers"};
    const size_t rows[] = {300000, 0, 3};
    store_stage *stage;
    assert_ok(store_stage_new(s, test_arena, &stage, &test_error));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_ok(
            store_stage_table(stage, names[i], sample_table(test_arena, 9, rows[i]), nullptr, &test_error));
    int64_t bundle;
    assert_ok(store_stage_finish(stage, &bundle, &test_error));

    team *workers = team_new(2);
    stored_tables loaded;
    assert_ok(store_bundle_load(s, bundle, workers, test_arena, &loaded, &test_error));
    team_free(workers);
    ck_assert_uint_eq(loaded.count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ck_assert_str_eq(loaded.names[i], names[i]);
        assert_sample(loaded.tables[i], 9, rows[i]);
    }
}
END_TEST

START_TEST(a_bundle_may_hold_no_tables_or_hundreds)
{
    store *s = stored_new();
    size_t count = _i ? 300 : 0;
    store_stage *stage;
    assert_ok(store_stage_new(s, test_arena, &stage, &test_error));
    for (size_t i = 0; i < count; i++)
        assert_ok(
            store_stage_table(stage, "t", sample_table(test_arena, (int64_t)i, 2), nullptr, &test_error));
    int64_t bundle;
    stored_tables loaded;
    assert_ok(store_stage_finish(stage, &bundle, &test_error));
    assert_ok(store_bundle_load(s, bundle, nullptr, test_arena, &loaded, &test_error));
    ck_assert_uint_eq(loaded.count, count);
    for (size_t i = 0; i < count; i++)
        assert_sample(loaded.tables[i], (int64_t)i, 2);
}
END_TEST

START_TEST(a_model_outlives_its_dataset_and_a_restart)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    model_record published = train(s, "m", true);
    assert_ok(store_dataset_delete(s, "shop", &test_error));
    store_close(s);

    s = stored_open(path);
    model_record model = get(s, "m", 0);
    ck_assert(model.live && model.version == 1 && model.dataset_version == 1);
    ck_assert(model.bundle == published.bundle && model.created_at == published.created_at);
    ck_assert_str_eq(model.name, "m");
    ck_assert_str_eq(model.algorithm, "kmeans");
    ck_assert_str_eq(model.dataset, "shop");
    ck_assert_str_eq(model.spec, "{\"seed\":1}");
    ck_assert_str_eq(model.report, "{\"inertia\":2}");
    assert_bundle_holds(s, model.bundle, 0, 10);
    store_close(s);
}
END_TEST

START_TEST(a_version_goes_live_when_asked)
{
    store *s = stored_new();
    model_record model;
    ck_assert(!train(s, "m", false).live);
    assert_fails(store_model_get(s, "m", 0, test_arena, &model, &test_error), ERR_NOT_FOUND, "'m@1'");
    ck_assert(train(s, "m", true).live);
    ck_assert(!train(s, "m", false).live);
    ck_assert_int_eq(get(s, "m", 0).version, 2);

    assert_ok(store_model_promote(s, "m", 1, nullptr, &test_error));
    ck_assert(get(s, "m", 1).live && !get(s, "m", 2).live);
    assert_fails(store_model_promote(s, "m", 4, nullptr, &test_error), ERR_NOT_FOUND, "no version 4");
    assert_fails(store_model_promote(s, "x", 1, nullptr, &test_error), ERR_NOT_FOUND, "no model 'x'");
}
END_TEST

START_TEST(a_promotion_by_hand_overrules_earlier_jobs_only)
{
    store *s = stored_new();
    train(s, "m", true);
    dataset_record dataset = stored_dataset(s, "shop", 0, 10);
    stored_submit(s, "m", &dataset);
    stored_submit(s, "other", &dataset);
    assert_ok(store_model_promote(s, "m", 1, nullptr, &test_error));
    stored_submit(s, "m", &dataset);

    const bool goes_live[] = {false, true, true};
    for (size_t i = 0; i < COUNT_OF(goes_live); i++) {
        job_record job = stored_claim(s);
        ck_assert(stored_publish(s, &job).live == goes_live[i]);
    }
}
END_TEST

START_TEST(lists_show_history_and_each_models_current_version)
{
    store *s = stored_new();
    train(s, "b", true);
    train(s, "b", false);
    train(s, "a", false);
    train(s, "a", false);
    model_record *models;
    size_t count;
    assert_ok(store_model_list(s, nullptr, test_arena, &models, &count, &test_error));
    ck_assert_uint_eq(count, 2);
    ck_assert(strcmp(models[0].name, "a") == 0 && models[0].version == 2 && !models[0].live);
    ck_assert(strcmp(models[1].name, "b") == 0 && models[1].version == 1 && models[1].live);

    assert_ok(store_model_list(s, "b", test_arena, &models, &count, &test_error));
    ck_assert(count == 2 && models[0].version == 2 && models[1].version == 1);
    assert_fails(store_model_list(s, "c", test_arena, &models, &count, &test_error), ERR_NOT_FOUND, "'c'");
}
END_TEST

START_TEST(a_deleted_versions_number_is_not_reused)
{
    store *s = stored_new();
    train(s, "m", true);
    model_record second = train(s, "m", false);
    assert_fails(store_model_delete(s, "m", 1, &test_error), ERR_CONFLICT, "is live");
    assert_ok(store_model_delete(s, "m", 2, &test_error));
    assert_fails(store_model_delete(s, "m", 2, &test_error), ERR_NOT_FOUND, "no version 2");
    stored_tables loaded;
    assert_fails(store_bundle_load(s, second.bundle, nullptr, test_arena, &loaded, &test_error), ERR_CONFLICT,
                 "deleted");
    ck_assert_int_eq(train(s, "m", true).version, 3);
}
END_TEST

START_TEST(deleting_a_model_cancels_its_jobs)
{
    const char *path = stored_path();
    store *s = stored_open(path);
    model_record old = train(s, "m", true), model;
    dataset_record dataset = stored_dataset(s, "shop", 0, 10);
    stored_submit(s, "m", &dataset);
    job_record queued = stored_submit(s, "m", &dataset);
    job_record running = stored_claim(s);

    assert_ok(store_model_delete(s, "m", 0, &test_error));
    assert_fails(store_model_delete(s, "m", 0, &test_error), ERR_NOT_FOUND, "no model 'm'");
    ck_assert_int_eq(stored_job(s, queued.id).status, JOB_CANCELED);
    assert_fails(publish_sample(s, &running, 0, 1, test_arena, &model, &test_error), ERR_CANCELED,
                 "canceled");

    model = train(s, "m", true);
    ck_assert(model.version == 1 && model.bundle != old.bundle);
    store_close(s);
    assert_no_garbage(path);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, tables_come_back_in_order_even_before_they_are_published);
    tcase_add_loop_test(tests, a_bundle_may_hold_no_tables_or_hundreds, 0, 2);
    tcase_add_test(tests, a_model_outlives_its_dataset_and_a_restart);
    tcase_add_test(tests, a_version_goes_live_when_asked);
    tcase_add_test(tests, a_promotion_by_hand_overrules_earlier_jobs_only);
    tcase_add_test(tests, lists_show_history_and_each_models_current_version);
    tcase_add_test(tests, a_deleted_versions_number_is_not_reused);
    tcase_add_test(tests, deleting_a_model_cancels_its_jobs);
}
